import sys
import time

from watchrun.core.model import Gate
from watchrun.runs import retention
from watchrun.runs.retention import Retention

DAY = 86400.0


def surplus(home, now=0.0, **limits):
    return sorted(run.id for run, _ in retention.surplus(home, Retention(**limits), now))


def test_runs_go_by_age_by_number_and_by_size(home, make):
    for day in range(4):
        (make(ended=day * DAY).path / "output.000001.log").write_bytes(bytes(100_000))
    assert surplus(home, 13 * DAY) == []
    assert surplus(home, 15.5 * DAY) == [1, 2]
    assert surplus(home, runs=3) == [1]
    assert surplus(home, size=250_000) == [1, 2]
    assert surplus(home, size=1) == [1, 2, 3]


def test_a_live_run_an_open_review_and_a_newer_format_stay(home, make):
    make(), make(ended=0, review=Gate.PENDING), make(ended=0, review=Gate.PASSED)
    (make(ended=0).path / "run.json").write_text('{"format": 99}')
    assert surplus(home, 999 * DAY, runs=0, size=0) == [3]


def test_a_launch_prunes_at_most_once_an_hour(box, home, make):
    make("old", ended=0), make("recent", ended=time.time())
    box.finish("true")
    make("old-too", ended=0)
    box.finish("true")
    assert sorted(home.names()) == ["job", "old-too", "recent"]


def test_pruning_finished_runs_does_not_load_psutil(box, home, make):
    make(ended=0)
    source = (
        "import sys; from watchrun.runs import home, retention;"
        "print(len(retention.surplus(home.Home(), retention.Retention(runs=0), 0)),"
        " 'psutil' in sys.modules)"
    )
    assert box.run(sys.executable, "-c", source).stdout == b"1 False\n"


def test_a_run_never_prunes_itself(home, make):
    make("old", ended=0)
    retention.prune_if_due(home, ending=make("looks-old", ended=0))
    assert home.names() == ["looks-old"]


def test_prune_takes_what_it_is_told_to_and_never_a_live_run(box, home, make):
    box.detach("read line", name="live")
    for name, age in (("a", 9), ("b", 5), ("c", 1), ("d", 0)):
        make(name, ended=time.time() - age * DAY)
    for flags, left in (
        (["--dry-run"], "abcd"),
        (["--older-than", "1w"], "bcd"),
        (["--keep", "2"], "cd"),
        ([], ""),
    ):
        assert box.watchrun("prune", *flags).returncode == 0
        assert sorted(home.names()) == [*left, "live"]
    assert box.status("live")["process"] == "alive"
    assert make().id == 6
