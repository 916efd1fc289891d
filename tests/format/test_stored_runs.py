"""Runs stored in each format open whole. Never make the files here again: add a folder instead.

In format 1, `import` stalled, was restarted and passed its gate, and `rows` printed a lot and was
rejected. In format 2, `totals` had its gate handed back once, and reported steps and a cost. In
format 3 it had a prompt answered and its gate handed back, and then met a dead end.
"""

import json
import shutil
from pathlib import Path

import pytest

from watchrun.core.stored.files import Keyframe
from watchrun.runs.home import Home
from watchrun.views.live.detail import DetailReader

STORED = Path(__file__).parent / "1"


@pytest.fixture(autouse=True)
def stored(box):
    shutil.copytree(STORED, box.home / "runs", ignore=shutil.ignore_patterns("*.cast", "status.*"))


def covers(found, kept):
    """Whether everything that was kept is found. A later release may add fields."""
    if isinstance(kept, dict):
        return all(key in found and covers(found[key], value) for key, value in kept.items())
    if isinstance(kept, list):
        return len(found) == len(kept) and all(map(covers, found, kept))
    return found == kept


def test_status(box):
    found = json.loads(box.watchrun("status", "--json").stdout)
    kept = json.loads((STORED / "status.json").read_bytes())
    for run in kept:
        del run["attention"]  # it lapses with time
    assert covers(found, kept), found
    assert [box.watchrun("wait", name).returncode for name in ("import", "rows")] == [0, 1]


def test_output_with_its_times_and_the_gates(box):
    lines = box.tell("logs", "--timestamps", name="import").splitlines()
    assert lines[0] == "2026-12-25T19:39:37.305+00:00 copied users"
    assert [line.partition(" ")[2] for line in lines[3:]] == [
        "copied refunds", "\x1b[1mwaiting for ไทย\x1b[0m", "second attempt",
    ]  # fmt: skip
    assert box.tell("logs", "--gate", name="import") == "4 done.txt\n"
    rows = [f"row {n}" for n in range(1, 4001)]
    assert box.tell("logs", name="rows").splitlines() == [*rows, "last"]


@pytest.mark.parametrize("folder", ["1-import", "2-rows"])
def test_events(box, folder):
    kept = (STORED / folder / "events.jsonl").read_bytes().splitlines()
    found = box.tell("events", "--json", name=folder.partition("-")[2]).splitlines()
    assert covers([*map(json.loads, found)], [*map(json.loads, kept)])


def test_the_evidence_from_before_the_kill(box):
    told = box.tell("why", name="import")
    assert "4166 cat fifo: waits on an empty pipe" in told and "| waiting for ไทย" in told


def test_policy_screen_and_timeline(box):
    restarted, rejected = Home(box.home).runs()
    assert restarted.meta().policy.timeouts["backup"] == 7200
    assert {"progressing", "stalled"} <= {mark.state for mark in restarted.marks()}
    assert rejected.load(Keyframe)
    inspector = DetailReader(rejected)
    screen = inspector.read(300, 60).screen
    inspector.close()
    lines = ["".join(span.text for span in row).strip() for row in screen]
    assert [line for line in lines if line][-2:] == ["row 4000", "last"]


@pytest.mark.parametrize("source", ["import", str(STORED / "import.cast")])
def test_the_samples_replay(box, source):
    lines = box.tell("replay", name=source).splitlines()
    assert "progressing" in lines[0]
    assert any("stalled" in line and "cat (pid 4166)" in line for line in lines)


@pytest.mark.parametrize("command", ["status", "why", "logs", "events", "replay"])
def test_a_newer_format_says_to_upgrade(box, command):
    meta = box.home / "runs" / "1-import" / "run.json"
    meta.write_text('{"format": 99, "id": "of another shape"}')
    result = box.watchrun(command, "import")
    assert result.returncode != 0 and not result.stdout
    assert b"format 99" in result.stderr and b"upgrade watchrun" in result.stderr


def test_a_report_of_a_run_from_before_there_were_reports(box):
    report = json.loads(box.tell("report", "--json", name="import"))
    assert report["outcome"] == "passed" and report["interventions"]
    assert report["seconds"]["stalled"] > 0


def test_each_way_in_which_a_run_of_format_2_ended(box):
    """Each is named after its outcome."""
    shutil.rmtree(box.home / "runs")
    shutil.copytree(STORED.with_name("2") / "endings", box.home / "runs")
    found = json.loads(box.watchrun("status", "--json").stdout)
    assert len(found) == 9 and [run["outcome"] for run in found] == [run["name"] for run in found]
    box.tell("approve", name="needs_review")
    assert box.status("needs_review")["outcome"] == "passed"


@pytest.mark.parametrize(("number", "shown"), [("2", "rounded the totals"), ("3", "looked again")])
def test_a_night(box, number, shown):
    stored = STORED.with_name(number)
    shutil.rmtree(box.home / "runs")
    shutil.copytree(stored / "1-totals", box.home / "runs" / "1-totals")
    status, report = (json.loads((stored / f"{n}.json").read_bytes()) for n in ("status", "report"))
    del status[0]["attention"]  # it lapses with time
    for key in ("commits", "files", "changes_unknown"):
        del report[key]  # not stored: git is asked, in the folder in which the run was recorded
    assert covers(found := json.loads(box.watchrun("status", "--json").stdout), status), found
    assert covers(found := json.loads(box.tell("report", "--json", name="totals")), report), found
    assert shown in box.tell("logs", name="totals")
    assert "The totals are right." in box.tell("replay", name="totals")


def test_snapshots_rounds_and_changes_need_neither_the_folder_nor_its_repository(box):
    """An agent of format 3 deleted the test that failed."""
    stored = STORED.with_name("3")
    shutil.rmtree(box.home / "runs")
    (box.home / "runs").mkdir()
    box.bash(f"tar -xzf '{stored}/unproven.tar.gz' -C '{box.home}/runs'")
    found = json.loads(box.tell("report", "--json", name="totals"))
    assert covers(found, json.loads((stored / "unproven.json").read_bytes())), found
    assert "+# cents" in box.tell("diff", "--to", "1", name="totals")
    assert "-class T" in box.tell("diff", "--from", "1", name="totals")
    assert box.tell("logs", "--round", "2", name="totals") == "OK\n"
