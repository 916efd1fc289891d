"""`top` does not mislead: held text, gates and pruned runs."""

import re
import shutil

from textual.selection import SELECT_ALL

from views.test_top import drive
from watchrun.core.model import Gate, Phase, State
from watchrun.core.outcome import Outcome
from watchrun.views.live.board import Board

PASSES = "test_raises_ValueError PASSED"


def test_top_marks_a_held_screen(stage):
    async def script(top):
        await top.sees("working")
        screen = top.pilot.app.screen
        screen.selections = {screen.query_one("#screen"): SELECT_ALL}
        job.write("\r\ndisk is full").end(3)
        await top.sees("failed", "The selected text is held")
        assert "disk is full" not in top.text()
        screen.clear_selection()
        await top.sees("disk is full", "1 ended")

    job = stage.add("job").write("working").judge(State.PROGRESSING)
    drive(Board(stage.home), script)


def test_top_and_the_report_show_the_cause_of_a_failure_that_was_handed_back(box, stage):
    async def script(top):
        await top.sees("on line 2", "FAILED early 2", "All 602 lines: watchrun logs 1 --gate")

    rest = f"{PASSES}\n" * 599 + "1 failed, 599 passed in 2s"
    rounds = [(1, f"start\nFAILED early {n}\n{rest}") for n in (1, 2)]
    stage.add("job").end(124, outcome=Outcome.GAVE_UP, check=Gate.PENDING).rounds(*rounds)
    drive(Board(stage.home), script)
    assert re.findall(r"^FAILED early (\d)", box.tell("report"), re.MULTILINE) == ["1", "2"]


def test_top_has_room_for_the_gates_word_in_80_columns(stage):
    async def script(top):
        await top.sees("crashed.*never ran", "reviewed.*● passed")

    stage.add("crashed").end(3, check=Gate.PENDING)
    waiting = {"phase": Phase.REVIEWING, "check": Gate.PASSED, "review": Gate.PENDING}
    stage.add("reviewed").judge(State.IDLE).amend(exit_code=0, **waiting)
    for _ in range(12):  # a scroll bar takes a column
        stage.add("older").end(ago=60)
    drive(Board(stage.home), script, size=(80, 24))


def test_top_starts_afresh_once_every_run_is_pruned(stage):
    async def script(top):
        await top.sees("▌.*old")
        shutil.rmtree(old.run.path)
        await top.sees("No runs yet")
        stage.add("next").end()
        await top.sees("▌.*next")
        assert "gone" not in top.text()

    old = stage.add("old").end()
    drive(Board(stage.home), script)
