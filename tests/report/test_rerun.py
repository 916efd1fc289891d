import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from harness import HANGS, WATCHRUN, alive, until
from watchrun.cli.options import OPTIONS
from watchrun.cli.rerunning import restored
from watchrun.core.errors import UserError
from watchrun.core.policy import Launch
from watchrun.runs.home import Home

EXAMPLES = {
    "KINDS": "weakened",
    "DUR": "90s", "SIZE": "2M", "N": "3", "WHEN": "on-stall", "KEYS": "go<Enter>", "CODES": "64,78",
    "URL": "https://box.example", "REGEX=KEYS": "^Sure=y<Enter>", "DUR|HH:MM": "07:30",
}  # fmt: skip
ENDS_OR_STAYS = (
    'test -e stay || exit 0; trap "" HUP;'
    ' exec env -i WATCHRUN_TEST_BOX="$WATCHRUN_TEST_BOX" sh -c "echo >stay; exec sleep 999"'
)


@pytest.mark.parametrize("option", OPTIONS.values(), ids=OPTIONS)
def test_every_setting_comes_back_as_it_was(option):
    value = option.parse(EXAMPLES.get(option.metavar, "word")) if option.parse else True
    value = (value, value) if option.repeats else value
    back = restored(option.key, msgspec.json.decode(msgspec.json.encode(value)))
    assert (back, type(back)) == (value, type(value))


def test_it_runs_in_its_folder_with_its_arguments_and_a_config_that_is_gone(box):
    (config := box.work / "night.toml").write_text(
        'gate = "echo gate >>log"\ntimeouts.remote = "1h"\nrules.noise = ["^x"]'
    )
    odd = os.fsdecode(b"caf\xe9")
    box.watchrun("--config", config, "--", "sh", "-c", 'echo "$0" $PWD >>log', odd)
    config.unlink()
    result = box.run("sh", "-c", "cd /; watchrun rerun sh")
    assert (result.returncode, result.stdout) == (0, b"")
    assert (box.work / "log").read_bytes() == b"caf\xe9 %s\ngate\n" % bytes(box.work.resolve()) * 2
    first, second = (msgspec.json.decode(p.read_bytes()) for p in box.home.glob("runs/*/run.json"))
    assert first["policy"] == second["policy"]


def test_flags_win_and_are_kept_for_the_next(box):
    assert box.finish("true", "--gate", "exit 7").returncode == 7
    statuses = [
        box.watchrun("rerun", "job", *more).returncode for more in (["--gate", "exit 8"], [])
    ]
    assert statuses == [8, 8]


def test_secrets_are_not_stored_and_it_says_which_are_missing(box):
    box.finish("true", "--gate", "false", "--on-alert", "echo s3cret >>alerts")
    box.until_lines("alerts")
    assert b"s3cret" not in box.stored()
    assert b"never stored: --on-alert" in box.watchrun("rerun", "job").stderr
    assert b"never stored" not in box.watchrun("rerun", "job", "--on-alert", "true").stderr


def test_a_secret_from_a_config_is_read_again(box):
    (box.work / "night.toml").write_text('[profiles.n]\non-alert = "echo s3cret >>alerts"')
    box.finish("true", "--gate", "false", "--config", "night.toml", "--profile", "n")
    assert b"never stored" not in box.run("sh", "-c", "cd /; watchrun rerun job").stderr
    assert box.until_lines("alerts", 2) and b"s3cret" not in box.stored()


def test_it_resumes_unless_asked_to_start_afresh(box):
    box.finish("echo fresh", "--restart-command", "echo resumed")
    again, afresh = box.watchrun("rerun", "job"), box.watchrun("rerun", "job", "--fresh")
    assert (again.stdout, afresh.stdout) == (b"resumed\n", b"fresh\n")
    assert b"restart command" in again.stderr and b"from the beginning" in afresh.stderr


def test_an_agent_goes_on_with_its_own_conversation(box):
    (agent := box.work / "claude").write_text(
        "#!/bin/sh\n"
        'test "$1" = --version && echo "2.1.358 (Claude Code)" && exit\n'
        'echo "$@" >>calls; watchrun session talk-1; watchrun turn-done "All *done*"\n'
    )
    agent.chmod(0o755)
    box.watchrun("--name", "job", "--agent", "auto", "--", "./claude", "-p", "Split billing")
    told = json.loads(box.tell("report", "--json"))
    assert told["last_message"] == "All *done*" and "--resume talk-1" in told["resume_command"]
    assert b"resuming its conversation" in box.watchrun("rerun", "job").stderr
    box.watchrun("rerun", "job", "--fresh")
    calls = [("--resume talk-1" in call, "Split billing" in call) for call in box.lines("calls")]
    assert calls == [(False, True), (True, False), (False, True)]


def test_a_lost_run_starts_again_but_never_beside_its_own_worker(box):
    box.detach(f"trap '' HUP TERM; echo >>starts; {HANGS}")
    box.until_lines("starts")
    assert b"still running" in box.watchrun("rerun", "job").stderr
    pids = box.status()["pids"]
    for part in ("relay", "keeper"):
        os.kill(pids[part], signal.SIGKILL)
    box.until(lambda run: run["process"] == "lost")
    assert b"removed 0 runs" in box.watchrun("prune").stdout
    assert f"as pid {pids['worker']}".encode() in box.watchrun("rerun", "job").stderr
    box.release()
    until(lambda: not alive(pids["worker"]))
    assert b"1  job" in box.watchrun("prune", "--dry-run").stdout
    assert box.watchrun("rerun", "job").stdout == b"job\n"
    assert box.until_lines("starts", 2) and box.status()["detached"]


@pytest.fixture
def ended(box):
    """Run 1, `sh`, has ended. The same command lives on once there is a file `stay`."""
    box.watchrun("--detach", "--", "sh", "-c", ENDS_OR_STAYS)
    box.tell("wait", name="1")
    return box


def refusal(box, *words):
    result = box.watchrun("rerun", *words)
    assert result.returncode == 1 and b"starting" not in result.stderr, result.stderr
    return result.stderr.decode()


def test_no_run_of_a_series_starts_while_another_lives(ended):
    ended.tell("rerun", "--name", "second", name="1")
    ended.tell("wait", name="2")
    (ended.work / "stay").touch()
    ended.tell("rerun", "--name", "third", name="2")
    for words in (["1"], ["sh"], ["2"], ["3"], ["1", "--name", "other"], ["second", "--fresh"]):
        assert '"third" (run 3) is still running' in refusal(ended, *words)
    ended.tell("stop", name="3")
    assert ended.tell("rerun", name="1") == "sh\n"


def test_of_reruns_at_once_one_starts(ended):
    (ended.work / "stay").touch()
    each = [["1"], ["sh"], ["1", "--name", "a"], ["1", "--name", "b"]]
    with ThreadPoolExecutor(len(each)) as pool:
        results = list(pool.map(lambda words: ended.watchrun("rerun", *words), each))
    assert sorted(result.returncode for result in results) == [0, 1, 1, 1]
    assert sum(b"(run 2) is still running" in result.stderr for result in results) == 3


def test_the_lock_that_gives_ids_also_keeps_a_second_rerun_out(box):
    again = Launch(("true",), "job", rerun_of=7)
    _, lock = Home(box.home).create(again, "/")
    with open(lock), pytest.raises(UserError, match=r"\(run 1\) is still running"):
        Home(box.home).create(msgspec.structs.replace(again, name="other"), "/")


def test_the_same_launch_typed_again_is_a_copy_unless_the_names_differ(ended):
    (ended.work / "stay").touch()
    ended.watchrun("--detach", "--", "sh", "-c", ENDS_OR_STAYS)
    assert '"sh" (run 2) is still running' in refusal(ended, "1")
    assert ended.tell("rerun", "--name", "twin", name="1") == "twin\n"


def test_a_lost_reruns_worker_keeps_the_series_from_starting(ended):
    (ended.work / "stay").touch()
    ended.tell("rerun", "--name", "other", name="1")
    ended.until_lines("stay")
    pids = ended.until(lambda run: run["pids"]["worker"], "2")["pids"]
    for part in ("relay", "keeper"):
        os.kill(pids[part], signal.SIGKILL)
    ended.until(lambda run: run["process"] == "lost", "2")
    assert f'"other" (run 2) is still running, as pid {pids["worker"]}' in refusal(ended, "1")
    os.kill(pids["worker"], signal.SIGKILL)
    until(lambda: not alive(pids["worker"]))
    assert ended.tell("rerun", name="1") == "sh\n"


def test_what_cannot_be_started_again_says_why(box):
    (folder := box.work / "gone").mkdir()
    box.run("sh", "-c", f"cd gone; {WATCHRUN} --name job -- true")
    folder.rmdir()
    assert b"cannot enter the run's folder" in box.watchrun("rerun", "job").stderr
    (box.home / "runs/1-job/launch.json").unlink()
    result = box.watchrun("rerun", "job")
    assert (result.returncode, b"are not stored" in result.stderr) == (1, True)
