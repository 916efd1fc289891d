"""Loops behind new words, and the same shapes when they get somewhere."""

import json
import random

import pytest

from scene import Scene, spinner, word
from watchrun.core.model import Source
from watchrun.core.stored.samples import Change, Grade, On


def thought(n):
    opening = ("Let me look at", "I should check", "Perhaps it is", "Now for")[n % 4]
    return f"{opening} the {word(n)} and its {word(-n)}."


def statement(n):
    return f"The {word(n)} module depends on the {word(-n)} one."


def stream(text, width=None):
    """One word a frame, wrapped by the program if it has a width."""
    column = 0

    def frame(n):
        nonlocal column
        piece = text.split()[n % len(text.split())] + " "
        wraps = width and column + len(piece) > width
        column = len(piece) + (0 if wraps else column)
        return "\n" * bool(wraps) + piece

    return frame


def repainted(rounds):
    """The last rounds, drawn from the top of the screen, above an input box."""

    def frame(n):
        rows = "".join(map(rounds, range(n + 1))).splitlines()[-18:]
        return "\x1b[H" + "".join(f"{row}\x1b[K\n" for row in [*rows, "> ", "? for shortcuts"])

    return frame


LOOPS = {
    "a failing call under prose": (
        lambda n: f"{thought(n)}\nRun(pytest)\n  FAILED test_sum in 0.{n % 89 + 10}s\n",
        "FAILED test_sum",
    ),
    "a call that works, under prose": (
        lambda n: f"{statement(n)}\nRead(src/app.py)\n  Read 120 lines\n",
        "Read(src/app.py)",
    ),
    "a log of steps": (
        lambda n: f'INFO Step {n}\nINFO Goal: {statement(n)}\nINFO Action 1/1: {{"click": 0}}\n',
        "click",
    ),
    "a shell command": (lambda n: f"{statement(n)}\n$ make\nmake: *** No rule\n", "$ make"),
    "prose in another language": (
        lambda n: f"Ich prüfe nun {word(n)} erneut.\nAktion: lies(a.txt)\nFehler: nicht da\n",
        "Fehler: nicht da",
    ),
    "two calls in turn": (
        lambda n: f"{thought(n)}\nEdit({'ab'[n % 2]}.py)\n  updated {'ab'[n % 2]}.py\n",
        ".py",
    ),
    "other arguments, one failure": (
        lambda n: f"{thought(n)}\nRun(npm test --{word(n)})\n  Error: no package.json\n",
        "no package.json",
    ),
    "wrapped prose": (
        lambda n: (
            f"I wonder whether the {word(n)} is the\ncause {word(-n)}.\nRun(ls x)\nnot found\n"
        ),
        "not found",
    ),
    "a repainted screen": (
        repainted(lambda n: f"● {statement(n)}\n  Ran make deploy (exit 2)\n"),
        "make deploy",
    ),
    "sessions that fail": (lambda n: f"== Session {n} ==\nlogin expired\n", "login expired"),
    "sessions of a total": (lambda n: f"Iteration {n}/500\nError: no key\n", "no key"),
    "sessions that do nothing": (
        lambda n: f"Starting session #{n}\nNothing to do.\nSession {n} ended\n",
        "Nothing to do",
    ),
    "sessions that say the same": (
        lambda n: f"--- run {n} ---\nI have read the plan and the work is complete.\n",
        "read the plan",
    ),
    "a token meter": (
        lambda n: f"Read(a.py)\nEdit(a.py)\n[{n * 1812:,} tokens]\n",
        "(a.py)",
    ),
    "a cost meter": (
        lambda n: f"patch does not apply, failed\nTokens: {n * 2.1:.1f}k. Cost: ${n * 0.03:.2f}\n",
        "does not apply",
    ),
    "a meter on each line of a cycle": (
        lambda n: f"{('planning', 'searching', 'reviewing')[n % 3]} (${n * 0.07:.2f} spent)\n",
        "spent",
    ),
    "a meter under a cycle": (
        lambda n: f"planning the change\nreading the notes\nwriting the plan\ncost=${n / 9:.2f}\n",
        "ing the",
    ),
    "a meter of tokens sent and received": (
        lambda n: f"> ls build/\nno entries\nTokens: {n * 1.3:.1f}k sent, {n * 87} received.\n",
        "ls build",
    ),
    "lines of json": (
        lambda n: (
            f'{{"text": "{thought(n)}"}}\n{{"id": "call_{n * 7**20:x}", "tool": "make"}}\n'
            '{"result": "error: no rule to make it"}\n'
        ),
        "no rule",
    ),
    "a heartbeat": (
        lambda n: json.dumps({"msg": "heartbeat", "seq": n, "uptime_s": n / 2}) + "\n",
        "heartbeat",
    ),
    "a heartbeat with an unknown word for uptime": (
        lambda n: f"alive, in funzione da {n // 2}\n",
        "alive",
    ),
}


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_is_caught_quoted_and_counted(name):
    frame, quoted = LOOPS[name]
    scene = Scene().blocked_on(On.SLEEP).play(frame, 40)
    assert scene.states(since=20) == {"stalled"}, scene.verdict.reason
    assert scene.verdict.activity == "looping"
    assert quoted in scene.verdict.reason and " times" in scene.verdict.reason
    assert quoted in scene.verdict.repeats and not scene.kills()


@pytest.mark.parametrize("width", [None, 70])
@pytest.mark.parametrize(
    "text", ["I will now fix the file and test it.", "我 需要 再次 检查 文件 。"]
)
def test_a_sentence_that_streams_for_ever(text, width):
    scene = Scene().play(stream(text, width), 60, every=0.1)
    assert scene.states(since=25) == {"stalled"} and scene.verdict.activity == "looping"
    assert text.split()[2] in scene.verdict.reason
    assert int(scene.verdict.reason.split(" times")[0].split()[-1]) <= 600 // len(text.split())


GETS_SOMEWHERE = {
    "another test fails": lambda n: f"{thought(n)}\nRun(pytest)\n  FAILED test_{word(n)}\n",
    "fewer tests fail": lambda n: f"{thought(n)}\nRun(pytest)\n  {200 - n} failed, {n} passed\n",
    "another file is read": lambda n: f"{thought(n)}\nRead({word(n)}.py)\n  Read 9 lines\n",
    "a poll whose job advances": lambda n: f"{thought(n)}\nRun(status)\n  running, {n}%\n",
    "sessions that commit": lambda n: f"== Session {n} ==\nlint failed\ncommit: {word(n)}\n",
    "a meter alone": lambda n: f"\rThinking ({n * 41} tokens, ${n / 50:.2f})",
    "a meter beside work": lambda n: f"Edit({word(n)}.py)\n  done\ncost ${n / 9:.2f}\n",
    "prose alone": lambda n: f"{thought(n)}\n",
    "prose above a footer": repainted(lambda n: f"● {statement(n)}\n"),
    "collapsed calls that work": repainted(lambda n: f"● {statement(n)}\n  Ran 1 shell command\n"),
    "a long paragraph": lambda n: " ".join(word(n * 9 + k) for k in range(9)) + " ",
}


@pytest.mark.parametrize("name", GETS_SOMEWHERE)
def test_the_same_shape_that_gets_somewhere(name):
    scene = Scene().play(GETS_SOMEWHERE[name], 40)
    assert scene.states(since=3) == {"progressing"}, scene.verdict.reason


def test_a_models_stream_does_not_hide_the_loop_that_it_feeds():
    scene, frame = Scene().blocked_on(On.POLL), LOOPS["a failing call under prose"][0]

    def turn(n):
        scene.send(30_000) if n % 3 == 1 else scene.receive(3000 + n, 20)
        return frame(n) if n % 3 == 0 else ""

    assert scene.play(turn, 60, every=1).states(since=30) == {"stalled"}


def test_a_loop_on_the_screen_does_not_hide_work_in_files():
    scene, frame = Scene(), LOOPS["a failing call under prose"][0]
    edit = Change(Source.FILE_CHANGE, Grade.CONTENT, "new content in app.py")
    scene.play(lambda n: scene.changes.append(edit) or frame(n), 40)
    assert scene.states(since=3) == {"progressing"}


def test_a_file_that_is_edited_and_reverted_under_prose():
    scene = Scene()

    def turn(n):
        detail = "an edit of app.py that brings back what it held before"
        scene.changes.append(Change(Source.FILE_CHANGE, Grade.MOTION, detail, returns=n))
        return f"{thought(n)}\n"

    assert scene.play(turn, 30, every=1).states(since=15) == {"stalled"}
    assert "app.py" in scene.verdict.reason and "30 times" in scene.verdict.reason


def test_a_stray_line_amid_a_long_loop_is_no_confident_green():
    scene = Scene().play(lambda n: "connection refused\n", 60)
    scene.write("rotated the log\nopened a new one\n").play(lambda n: "connection refused\n", 30)
    assert not any(v.state == "progressing" and v.confidence >= 0.8 for v in scene.verdicts)
    assert scene.verdict.state == "stalled"


def test_work_that_goes_on_after_a_loop_earns_confidence_back():
    scene = Scene().play(lambda n: "connection refused\n", 30).play(lambda n: f"{word(n)}\n", 30)
    assert scene.verdict.state == "progressing" and scene.verdict.confidence >= 0.8


def stepping(result, seconds=30):
    scene = Scene()
    return scene.play(
        lambda n: scene.say(f"STEP=run tests\nRESULT={result(n)}") and f"{word(n)}\n", seconds
    )


@pytest.mark.parametrize(
    "result",
    [lambda n: "1 failed", lambda n: f"1 failed in {random.random():.2f}s", lambda n: n % 2],
)
def test_steps_that_come_round_are_proof_whatever_is_printed(result):
    verdict = stepping(result).verdict
    assert (verdict.activity, verdict.actionable) == ("looping", True)
    assert "run tests" in verdict.repeats


def test_steps_that_poll_a_job_which_advances_are_progress():
    assert stepping(lambda n: f"{n // 8}% done").states(since=1) == {"progressing"}


def test_steps_that_poll_a_queue_are_spared_until_the_remote_timeout():
    assert not stepping(lambda n: "queued", 590).kills()
    assert stepping(lambda n: "queued", 620).verdict.actionable


def test_a_new_step_ends_the_loop():
    scene = stepping(lambda n: "1 failed").say("STEP=read the log\nRESULT=ok").play(spinner, 2)
    assert scene.verdict.state == "progressing"


def test_one_new_line_after_going_in_circles_is_no_confident_green():
    scene = Scene().play(LOOPS["a failing call under prose"][0], 30).write("patched app.py\n")
    assert scene.wait(2).verdict.state == "progressing" and scene.verdict.confidence < 0.8
