"""What a report leads with, what it leaves out, and the report of a whole night."""

import json
import re

import msgspec
import pytest
from msgspec.structs import replace

from views.staging import SKIPPED, Stage
from watchrun.core.model import Gate, State
from watchrun.core.stored.account import SavedLaunch
from watchrun.views.fleet import Fleet
from watchrun.views.report import night
from watchrun.views.report.markdown import render
from watchrun.views.report.patch import MAX_FILE_LINES, split_patch
from watchrun.views.report.summary import summarise
from watchrun.worktree.record import ChangedFile, Commit, FileStatus

FAILURE = "E   assert 250 == 400\nFAILED test_totals.py::test_cents\n1 failed, 1 passed in {}s"


@pytest.fixture
def stage(box):
    stage = Stage(box.home)
    yield stage
    stage.close()


def told(staged, **changes):
    return render(replace(summarise(staged.run), **changes))


def test_it_leads_with_what_matters_and_ends_with_what_to_type(stage):
    question = "\n".join(f"Option {n} is open." for n in range(40)) + "\nWhich shall I take?"
    job = stage.add("claude").terms(snapshots=True, task="From the command line")
    job.unproven(task="Mend the totals", question=question, message=question, remarks=("it lied",))
    job.note("denied", "Bash: git push").note("denied", "Bash: git push")
    files = (
        ChangedFile("new.py", 0, 0, False, FileStatus.RENAMED, "old.py"),
        ChangedFile("gone.py", 0, 7, False, FileStatus.DELETED),
    )
    text = told(job, files=files, changes_unknown=None, changes_shared="run 2 worked there too")
    in_order = [
        "# claude is unproven", SKIPPED.message, question, "Task: Mend the totals",
        "2 files (+0 -7), 1 deleted", "author is not known: run 2", "it lied",
        "Denied 2 times: Bash: git push", "`gone.py` **deleted**", "`new.py` renamed from `old.py`",
        "watchrun diff 1", "watchrun approve 1", "watchrun restore 1 --to start",
    ]  # fmt: skip
    assert re.findall("|".join(map(re.escape, in_order)), text) == in_order


@pytest.mark.parametrize(
    "changes",
    [
        {"changes_unknown": "git is missing"},
        {"changes_gaps": ("big.bin was left out",)},
        {"dropped_commits": (Commit("a" * 40, "Mine"),)},
    ],
)
def test_no_change_is_claimed_only_when_it_is_known(stage, changes):
    job, known = stage.add("job").end(), {"changes_unknown": None}
    assert "no files changed" in told(job, **known)
    text = told(job, **known | changes)
    assert "no files changed" not in text and re.search("git is missing|big.bin|Mine", text)


def test_each_round_has_its_summary_and_a_failure_that_repeats_is_shown_once(box, stage):
    outputs = (1, FAILURE.format(0.12)), (1, FAILURE.format(0.31)), (0, "..\n2 passed in 0.1s")
    text = told(stage.add("job").end(check=Gate.PASSED).rounds(*outputs))
    assert re.search(r"Round 2 .* output of round 1: 1 failed.*\n- Round 3 .*: 2 passed", text)
    assert text.count("assert 250 == 400") == 1
    assert box.tell("logs", "--round", "2").strip() == FAILURE.format(0.31)
    assert b"no round 4; it has 3 rounds" in box.watchrun("logs", "job", "--round", "4").stderr


@pytest.mark.parametrize("rounds", [30, 130])
def test_a_long_night_stays_short_and_its_last_failure_is_in_view(stage, rounds):
    job = stage.add("job").end(1, check=Gate.FAILED).rounds(*[(1, FAILURE)] * rounds)
    for n in range(300):
        job.note("nudged", f"number {n}")
    files = tuple(ChangedFile(f"{n}.py", 1, 0, False) for n in range(900))
    gone = ChangedFile("z.py", 0, 1, False, FileStatus.DELETED)
    text = told(job, files=(*files, gone), changes_unknown=None)
    assert len(text.splitlines()) < 100
    assert all(each in text for each in ("assert 250", "z.py", "876 more files", "number 299"))


def test_the_bookkeeping_is_left_out_and_an_outage_is_not(stage):
    job = stage.add("job").end()
    for kind, ago in (
        ("started", 9000), ("needs_input", 8001), ("answered", 8000), ("limit_wait", 7300),
        ("limit_over", 100), ("gate_started", 90), ("gate_dropped", 80), ("exited", 70),
    ):  # fmt: skip
        job.note(kind, "as staged", ago)

    def kinds(**settings):
        job.run.replace("launch.json", msgspec.json.encode(SavedLaunch((), b"", settings)))
        return re.findall(r"\d \*\*(.+?)\*\*", told(job))

    assert kinds() == ["limit wait", "limit over"] and "**limit wait** for 2h" in told(job)
    assert kinds(answer=["Go on=y"])[0] == "answered"


def test_the_night_is_worst_first_and_trivial_runs_take_a_line(box, stage):
    stage.add("old").end(1, check=Gate.FAILED, ago=25 * 3600)
    stage.add("claude").unproven(task="Mend the totals", ago=7200)
    for _ in range(3):
        stage.add("cron").end(1, check=Gate.FAILED)
    stage.add("claude").end(check=Gate.PASSED, task="Write the docs")
    stage.add("server").judge(State.PROGRESSING)
    for _ in range(40):
        stage.add("ls").end()
    overview, *reports = box.watchrun("report").stdout.decode().split("\n## ")
    assert overview.splitlines() == [
        "# The last 24h: 46 runs, and 4 need you",
        "",
        "- **gate failed** 3 times: cron (last as run 5), `agent.py`",
        "- **unproven**: claude (run 2), Mend the totals",
        "- running: server (run 7), `agent.py`",
        "- passed: claude (run 6), Write the docs",
        "- 40 finished: ls (40)",
    ]
    headlines = [report.splitlines()[0] for report in reports]
    assert headlines == ["cron failed its gate", "claude is unproven", "claude passed its gate"]
    runs = json.loads(box.watchrun("report", "--json", "--since", "1h").stdout)
    assert [run["name"] for run in runs] == [*["cron"] * 3, "server", "claude", *["ls"] * 40]
    assert b"not both" in box.watchrun("report", "cron", "--since", "1h").stderr


def test_a_run_whose_report_had_no_room_is_not_seen_and_leads_the_next(stage):
    for n in range(night.MAX_TOLD + 1):
        stage.add("claude").unproven(task=f"Task {n}")
    night.Night(Fleet(stage.home), 3600).note_seen()
    assert (
        "1 needs you\n\n- **unproven**: claude (run 1)"
        in night.Night(Fleet(stage.home), 3600).render()
    )


def test_a_patch_is_split_by_file_whatever_the_names_and_the_lines():
    patch = (
        'diff --git "a/caf\\303\\251 b/x" "b/caf\\303\\251 b/x"\ndeleted file mode 100644\n'
        "index 1..0\n--- a/x\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-diff --git a/y b/y\n--- \x1b[2J\n"
        "diff --git a/a b/b c\nsimilarity index 100%\nrename from a\nrename to b c\n"
        "diff --git a/long b/long\n@@ -0,0 +1 @@\n" + "+x\n" * 5000
    )
    gone, moved, long = (found := split_patch(patch, True, "diff")).files
    assert (gone.title, gone.size) == ("café b/x (deleted)", "+0 -2")
    assert gone.lines[1:] == ["-diff --git a/y b/y", "--- \ufffd[2J"]
    assert (moved.title, moved.lines) == ("b c (renamed from a)", [])
    assert (long.size, len(long.lines)) == ("+5000 -0", MAX_FILE_LINES + 1)
    assert found.note.startswith("Cut short")


def test_a_run_that_was_only_approved_is_not_said_to_have_passed_a_gate(box):
    box.detach("true", "--review")
    box.until(lambda run: run["attention"])
    box.tell("approve")
    box.until(lambda run: run["outcome"] == "passed")
    assert box.tell("report").startswith("# job was approved, with no gate to pass")
