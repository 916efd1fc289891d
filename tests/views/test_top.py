"""`watchrun top`, through Textual's pilot and once on a real terminal."""

import asyncio
import hashlib
import re
import shutil
import threading
import time

import pytest
from textual.events import Key, Paste

from harness import HANGS, PATIENCE, WATCHRUN, WORKS, tool, until
from views import askers
from views.staging import MARKUP
from watchrun.core.model import Moment, State
from watchrun.runs.home import Home
from watchrun.system import clock
from watchrun.views.live.board import Board
from watchrun.views.live.detail import DetailReader
from watchrun.views.top.app import Top
from watchrun.views.top.names import cut_names
from watchrun.views.top.pane import Part
from watchrun.views.top.runlist import RunList


class Seat:
    """What a person at the terminal can do: read it, and press keys."""

    def __init__(self, pilot):
        self.pilot, self.press = pilot, pilot.press

    def text(self):
        return "\n".join(line.text for line in self.pilot.app.screen._compositor.render_strips())

    async def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds(self.text()):
            assert time.monotonic() < deadline, self.text()
            await asyncio.sleep(0.05)

    async def sees(self, *patterns):
        await self.until(lambda text: all(re.search(each, text) for each in patterns))


def drive(board, script, size=(150, 50)):
    async def session():
        async with Top(board).run_test(size=size, notifications=True) as pilot:
            await script(Seat(pilot))

    asyncio.run(session())


def test_runs_appear_with_their_verdict_truths_and_detail(stage):
    async def script(top):
        await top.sees("No runs yet")
        await top.press("enter", "s", "down", "end")
        stage.spinner()
        stage.add("newer").judge(State.PROGRESSING)
        await top.sees(
            "1 needs you +● 1 progressing",
            r"▲ stalled +spinner.*alive.*quiet.*healthy.*none +4m\w+ ago",
            r"suspected 93% +only a spinner moves +remote reply: 2m30s/10m ━━─",
            r"(?s)spinner.*newer",
        )
        await top.press("home")
        await top.sees("output +━+ +100%", "new content ·+ +never", r"\| Thinking", "2,500 redraws")
        await top.sees(r"\d:\d\d stalled only a spinner moves")
        await top.press("t")
        await top.sees("up to 1h")

    drive(Board(stage.home), script)


def test_a_small_terminal_keeps_all_of_a_row_and_opens_the_detail(stage):
    async def script(top):
        await top.sees("stalled +spinner.*alive.*quiet.*healthy.*none", "ago 2m30s/10m ━━─")
        assert "Timeline" not in top.text()
        await top.press("enter")
        await top.sees("new content ·+ +never", "Thinking")
        await top.press("escape")
        await top.until(lambda text: "Timeline" not in text and "2m30s/10m" in text)

    stage.spinner()
    drive(Board(stage.home), script, size=(80, 24))


def test_the_cursor_stays_on_its_run_and_the_filter_finds_another(stage):
    async def script(top):
        await top.sees("▌.*job-59")
        await top.press("end", "up")
        await top.sees("▌.*job-01")
        runs[1].judge(State.STALLED)
        await top.sees("▌ ▲ stalled +job-01")
        await top.press("slash", *"b-30", "enter")
        await top.until(lambda text: set(re.findall(r"job-\d+", text)) == {"job-30"})
        await top.press("slash", *"sq")  # typed, and not taken for Stop and Quit
        await top.sees("No run matches")
        await top.press("escape")
        await top.sees("job-01", "job-59")

    runs = [stage.add(f"job-{number:02}").judge(State.PROGRESSING) for number in range(60)]
    drive(Board(stage.home), script, size=(100, 24))


def test_pause_resume_restart_and_stop(box):
    async def script(top):
        await top.sees("p Pause")
        await top.press("p")
        await top.sees("‖ paused +job", "c Resume")
        assert box.status()["process"] == "paused"
        await top.press("c")
        await top.sees("Resumed job")
        generation = box.status()["generation"]
        await top.press("s")
        await top.sees(r"Stop job\?")
        await top.press("enter", "r")  # the safe answer has the focus
        await top.sees(r"Restart job\?")
        assert box.status()["generation"] == generation
        await top.press("y")
        await top.sees("Restarted job", "attempt 2 ·")
        await top.press("s", "y")
        await top.sees("stopped +job")

    box.detach("sleep 300")
    drive(Board(Home(box.home)), script)
    assert box.kinds().count("stop_requested") == 1


def test_a_run_is_seen_once_it_is_opened_and_its_diff_is_a_key_away(box, stage):
    async def script(top):
        await top.sees("▌.*unproven +claude", "Mend the totals", "needs review +job")
        assert not claude.run.was_seen()
        await top.press("enter")
        await top.sees("1 needs you", "a Approve")
        await top.press("escape", "up", "d")
        await top.sees(r"totals.py \(new\) \+1 -0", r"\+\[bold\]sum")

    box.run(tool("git"), "init")
    box.detach("echo '[bold]sum' >totals.py", "--review")
    box.until(lambda run: run["attention"])
    claude = stage.add("claude").unproven(task="Mend the totals")
    drive(Board(stage.home), script, size=(80, 40))


def test_approve_and_reject(box):
    async def script(top):
        await top.sees("needs review +good", "▌.*needs review +bad")
        await top.press("x", *"nay", "enter")
        await top.sees("Rejected bad", "rejected: nay", "1 ended")
        await top.press("up", "a")
        await top.sees("Approved good")

    for name in ("good", "bad"):
        box.detach("true", "--review", name=name)
        box.until(lambda run: run["attention"], name)
    drive(Board(Home(box.home)), script)
    assert (box.status("good")["gate"], box.status("bad")["gate"]) == ("passed", "failed")


def test_a_stale_key_is_refused_and_explained(box):
    async def script(top):
        await top.sees("s Stop")
        await top.press("s")
        assert box.watchrun("restart", "job").returncode == 0
        await top.sees("attempt 2 ·")
        await top.press("y")
        await top.sees("Nothing was done: job was restarted")

    box.detach("sleep 300")
    drive(Board(Home(box.home)), script)
    assert box.status()["phase"] == "running"


def test_a_verdict_expires_in_sleep_even_while_reading_hangs(stage, monkeypatch):
    hung, released = threading.Event(), threading.Event()

    async def script(top):
        await top.sees("● progressing +job")
        monkeypatch.setattr(board, "read", lambda: hung.set() or released.wait())
        await top.until(lambda _: hung.is_set())
        then = clock.moment()  # an hour's sleep, and a wall clock that was stepped back
        monkeypatch.setattr(clock, "moment", lambda: Moment(then.wall - 60, then.boot + 3600))
        await top.sees(r"\? unknown +job", "expired 59m")
        assert not re.search("progressing|alive|healthy", top.text())

    stage.add("job").judge(State.PROGRESSING)
    board = Board(stage.home)
    try:
        drive(board, script)
    finally:
        released.set()


@pytest.mark.parametrize(
    ("kind", "last", "reader"), [(RunList, None, Board), (Part, "evidence", DetailReader)]
)
def test_a_read_that_ends_while_it_closes_is_harmless(stage, monkeypatch, kind, last, reader):
    """Textual removes a widget's children before it cancels that widget's workers."""
    reads, read, reads_while_closing = [], reader.read, []

    async def linger(widget):
        if widget.id == last:
            before, deadline = len(reads), time.monotonic() + PATIENCE
            # The second read begins only once the first has been drawn.
            while len(reads) < before + 2 and time.monotonic() < deadline:
                await asyncio.sleep(0.05)
            reads_while_closing.extend(reads[before:])

    async def script(top):
        await top.sees("output +━+ +100%")
        monkeypatch.setattr(reader, "read", lambda *args: reads.append(args) or read(*args))
        monkeypatch.setattr(kind, "on_unmount", linger, raising=False)

    stage.spinner()
    drive(Board(stage.home), script)
    assert len(reads_while_closing) >= 2


def test_hostile_text_stays_text(stage):
    async def script(top):
        # In the row, the verdict, the folder, the screen, the evidence, the gate's output, the
        # event, and the record of the last kill four times.
        await top.until(lambda text: text.count(MARKUP) >= 11)
        assert text_of_command in top.text()
        await top.press("s")
        await top.sees(re.escape("Stop <img src=x>[blink]\ufffd[2J?"))
        await top.press("y")
        await top.sees(r'"<img src=x>\[blink\]')
        assert not re.search("[\x1b\x07\x9b\u202e]", top.text())

    text_of_command = MARKUP.replace("'", "")
    stage.hostile()
    drive(Board(stage.home), script, size=(600, 90))


def test_it_runs_on_a_real_terminal_and_refuses_a_pipe(box, stage):
    stage.hostile()
    terminal = box.terminal(WATCHRUN, "top", size=(60, 200))
    terminal.shows("Just before")
    terminal.type("q")
    assert terminal.wait() == 0
    assert b"\x1b]0;taken" not in terminal.output
    result = box.watchrun("top")
    assert result.returncode != 0
    assert b"needs a terminal" in result.stderr


def test_a_menu_and_a_password_are_answered(box):
    async def script(top):
        await top.sees("▌.*needs input +menu", "i Answer")
        await top.press("i")
        await top.sees("menu asks", "│ nowhere")
        await top.press("down", "down", "down", "enter")
        await top.sees("Sent to menu", "needs input +login", "finished +menu")
        await top.press("home", "i")
        await top.sees("login asks", "Hidden, and never stored")
        await top.press(*"sq-1")
        assert "sq-1" not in top.text()
        await top.press("enter")
        await top.sees("needs input +login.*\n.*your name")

    box.detach(askers.ASKS_FOR_A_PASSWORD, name="login", python=True)
    box.detach(askers.SHOWS_A_MENU, name="menu", python=True)
    box.until(lambda run: run["prompt"], "menu")
    drive(Board(Home(box.home)), script)
    assert box.lines("heard") == ["nowhere", hashlib.sha256(b"sq-1").hexdigest()]


def test_the_keys_tick_boxes_and_enter_sends_the_text_which_can_be_hidden(box):
    def tap(top, key):
        next(it for it in top.pilot.app.screen.query("Button") if it.name == key).press()

    async def script(top):
        await top.sees("i Answer")
        await top.press("i")
        await top.sees("job asks")
        for key in ("space", "down", "down", "space", "enter"):
            tap(top, key)
            await top.pilot.pause()
        await top.sees("Sent to job", "needs input.*\n.*Overwrite", "i Answer")
        await top.press("i", "ctrl+t")
        top.pilot.app.post_message(Paste("qz\nzq"))
        await top.sees("│ ?•{5}")
        assert "qz" not in top.text()
        tap(top, "enter")
        await top.sees("finished")

    askers.ask(box, "q.checkbox('Which?', ['a1', 'b1', 'c1']).ask()", "input('Overwrite? [Y/n] ')")
    drive(Board(Home(box.home)), script)
    assert box.lines("heard") == ["['a1', 'c1']", "qz zq"]


def test_the_keyboard_ticks_boxes(box):
    async def script(top):
        await top.sees("i Answer")
        await top.press("i", "down", "space")
        await top.sees("❯◉ b1", "◯ c1")
        await top.press("enter")
        await top.sees("Sent to job")

    askers.ask(box, "p.checkbox({message: 'Which?', choices: ['a1', 'b1', 'c1']})")
    drive(Board(Home(box.home)), script, size=(80, 30))
    assert box.until_lines("heard") == ["b1"]


def test_the_box_waits_for_a_question_and_takes_every_character(box):
    async def script(top):
        await top.sees("w Type")
        await top.press("i", *"ps", "enter")
        await top.sees("No question waits yet", "Nothing was typed")
        for character in "\u200c\u200d\xa0":
            top.pilot.app.post_message(Key(character, character))
        box.release()
        await top.sees("job asks")
        await top.press("enter")
        await top.sees("Sent to job")

    box.detach('mkfifo fifo; cat fifo; printf "Name: "; read -r it; echo "$it" >heard')
    drive(Board(Home(box.home)), script)
    assert box.until_lines("heard") == ["ps\u200c\u200d\xa0"]


def test_a_refused_answer_is_kept(box):
    async def script(top):
        await top.sees("i Answer")
        await top.press("i", *"my draft")
        box.tell("send", "n", "--enter")
        await top.press("enter")
        await top.sees("Nothing was typed")
        await top.press("i")
        await top.sees("│ ?my draft")

    box.detach(askers.ASKS)
    drive(Board(Home(box.home)), script)


def test_approve_asks_first_and_an_answer_outlasts_work_in_the_background(box):
    async def script(top):
        await top.sees("i Answer")
        await top.press("a")
        await top.sees("final review", "does not answer the worker's question")
        await top.press("n", "i", *"one")
        askers.set_to_work(box)
        await top.press(*"two", "enter")
        await top.sees("Sent to job")

    box.detach(askers.ASKS_WHILE_IT_WORKS, "--review", python=True)
    drive(Board(Home(box.home)), script)
    assert (box.until_lines("heard"), box.status()["review"]) == (["onetwo"], "pending")


def test_neither_an_answer_nor_a_restart_outlives_its_prompt(box):
    async def script(top):
        for opening, closing, refusal in (
            ("i", ("y", "enter"), "Nothing was typed"),
            ("r", ("y",), "Nothing was done: job was answered"),
        ):
            await top.until(lambda _: overview(top)._runs.chosen and is_current(top))
            await top.press("escape", opening)
            box.tell("send", "n", "--enter")
            await top.press(*closing)
            await top.sees(refusal)

    def overview(top):
        return top.pilot.app.screen_stack[0]

    def is_current(top):
        shown, real = overview(top)._runs.chosen.prompt, box.status()["prompt"]
        return shown and real and shown.id == real["id"]

    box.detach(askers.ASKS)
    drive(Board(Home(box.home)), script)
    assert (box.until_lines("heard", 2), box.status()["attempt"]) == (["n", "n"], 1)


def test_one_key_types_freely_and_another_attaches_and_comes_back(box):
    keys = box.work / "keys"
    box.detach(askers.TAKES_ANY_KEY, python=True)
    until(keys.exists)
    terminal = box.terminal(WATCHRUN, "top", size=(50, 150))
    terminal.shows("Attach")
    terminal.type("w")
    terminal.shows("Every key goes to job")
    terminal.type("qs\x1b[200~if x:\r    y\x1b[201~\x03\x11\x1b[A\r")
    until(lambda: keys.read_bytes() == b"qsif x:\r    y\x03\x11\x1b[A\r", what=keys.read_bytes)
    terminal.type("\x1d")
    until(lambda: b"verdict         " in terminal.output.rpartition(b"Every key goes")[2])
    seen = len(terminal.output)
    terminal.type(" \rv")
    until(lambda: b"listening" in terminal.output[seen:].partition(b"\x1b[?1049l")[2])
    terminal.type("!\x1d")
    terminal.shows("runs on")
    terminal.type("q")
    assert terminal.wait() == 0
    assert keys.read_bytes().endswith(b"\r!")


def test_a_run_that_goes_leaves_no_other_under_the_keys(stage):
    async def script(top):
        await top.sees("▌.*other")
        await top.press("down", "enter")
        await top.sees("run 1 ·")
        shutil.rmtree(old.run.path)
        await top.sees("That run is gone")
        await top.press("s")
        assert not re.search("Stop|other", top.text())
        await top.press("escape", "down")
        await top.sees("▌.*other", "s Stop")

    old = stage.add("old").end()
    stage.add("other").judge(State.PROGRESSING)
    drive(Board(stage.home), script)


def test_a_gate_is_live_and_ends_on_its_failure_and_the_report_tells_of_it(box):
    async def script(top):
        await top.sees("checking +job", r"Gate, running +i=0; while", "case 400 ok")
        (box.work / "go").touch()
        await top.sees("gate failed +job", "\n +FAILED totals")
        await top.press("m")
        await top.sees("job failed its gate")

    box.detach("true", "--gate", askers.LONG_GATE)
    drive(Board(Home(box.home)), script)


def test_what_was_kept_has_the_verdict_and_a_selection_stays(box):
    async def script(top):
        await top.sees("▌.*busy", r"processed \d")
        screen = top.pilot.app.screen
        screen.query_one("#screen").text_select_all()
        selected, wanted = screen.get_selected_text(), len(box.lines("count")) + 25
        await top.until(lambda _: len(box.lines("count")) > wanted)
        assert screen.get_selected_text() == selected != ""
        await top.press("down", "enter")
        await top.sees(r"Just before the last kill(?s:.*)stalled: (?s:.*)screen +stale")

    box.detach(HANGS, "--stall-after", "1s")
    box.until_state("stalled")
    box.tell("stop")
    box.detach(WORKS, name="busy")
    drive(Board(Home(box.home)), script, size=(150, 90))


def test_names_that_are_cut_can_be_told_apart():
    names = [
        "short",
        "nightly-import-eu",
        "nightly-import-us",
        *(f"deploy-{n}-of-many" for n in "ab"),
    ]
    assert cut_names(frozenset(names), 11) == {
        "nightly-import-eu": "night…rt-eu",
        "nightly-import-us": "night…rt-us",
        "deploy-a-of-many": "…y-a-of-ma…",
        "deploy-b-of-many": "…y-b-of-ma…",
    }


def test_a_password_that_is_typed_ahead_gives_no_commands(box):
    async def script(top):
        await top.sees("i Answer")
        await top.press("i", "b", "o", "enter")
        await top.until(lambda _: top.pilot.app.screen is top.pilot.app.screen_stack[0])
        await top.press("w", "s", "i", "y", "enter")
        await top.sees("Keys that follow an answer are ignored")
        assert len(top.pilot.app.screen_stack) == 1

    askers.ask(box, "input('User: ')", "input('Password: ')")
    drive(Board(Home(box.home)), script)
    assert box.lines("heard") == ["bo"] and "stop_requested" not in box.kinds()
