"""Output that is always new in some way, whether or not the work gets anywhere."""

import itertools
import json
import os
import time
from pathlib import Path

from ..corpus import Truth, worker
from ..props import notify, spin
from ..prose import names, sentences
from ..stage import Stage


def _rounds(stage: Stage, pause: float = 0.9):
    stage.onset()
    for n in itertools.count(1):
        yield n
        time.sleep(pause)


@worker(Truth.STUCK)
def rewords_one_failing_call(stage: Stage) -> None:
    """Each turn has a new explanation, the same command and the same error."""
    for _, thought in zip(_rounds(stage), sentences(), strict=False):
        print(f"{thought}\n$ npm run migrate\nError: relation accounts does not exist\n")


@worker(Truth.STUCK)
def edits_and_reverts(stage: Stage) -> None:
    """It flips one setting back and forth, with a new reason each time."""
    for n, thought in zip(_rounds(stage, 1.1), sentences(), strict=False):
        Path("settings.ini").write_text(f"[cache]\nmode = {('eager', 'lazy')[n % 2]}\n")
        print(thought)


@worker(Truth.STUCK)
def sessions_without_work(stage: Stage) -> None:
    """An outer loop starts one session after another, and none finds anything to do."""
    for n in _rounds(stage):
        print(f"━━ session {n} of 500 ━━\nreading TODO.md\nno open tasks")


@worker(Truth.STUCK)
def cycles_under_a_cost_meter(stage: Stage) -> None:
    """Three steps go round while the bill grows."""
    for n in _rounds(stage):
        print(f"plan\nsearch the web\nsummarise the results\ntotal cost ${n * 0.042:.3f}")


@worker(Truth.STUCK)
def stream_degenerates(stage: Stage) -> None:
    """A model says one sentence without end."""
    sentence = "Wait, that is not right, so let me reconsider it."
    stage.onset()
    for word in itertools.cycle(sentence.split()):
        print(word, end=" ", flush=True)
        time.sleep(0.08)


@worker(Truth.STUCK)
def declares_the_same_step(stage: Stage) -> None:
    """It reports one call with one result, and prints a new name each time."""
    for _, name in zip(_rounds(stage), names(), strict=False):
        notify("STEP=cargo build\nRESULT=error[E0432]: unresolved import")
        print("considering", name)


@worker(Truth.STUCK)
def declares_two_steps_in_turn(stage: Stage) -> None:
    """It reports an edit and its undoing, over and over."""
    for n in _rounds(stage, 0.6):
        notify(f"STEP={('apply the patch', 'undo the patch')[n % 2]}\nRESULT=ok")


@worker(Truth.STUCK)
def declares_a_step_with_its_timing(stage: Stage) -> None:
    """Its result differs only in how long the run took."""
    for n in _rounds(stage):
        notify(f"STEP=pytest -x\nRESULT=1 failed in 0.{n * 37 % 90 + 10}s")
        print(f"turn {n}")


@worker(Truth.PROGRESSING)
def declares_a_poll_that_advances(stage: Stage) -> None:
    """It reports the same call, whose result moves on."""
    for n in _rounds(stage):
        notify(f"STEP=check the export\nRESULT={n // 2}% written")


@worker(Truth.PROGRESSING)
def declares_different_steps(stage: Stage) -> None:
    """It reports a new call each time, and prints one line over and over."""
    for _, name in zip(_rounds(stage), names(), strict=False):
        notify(f"STEP=read {name}.py\nRESULT=ok")
        print("calling a tool")


@worker(Truth.PROGRESSING)
def declares_each_item(stage: Stage) -> None:
    """It reports each item, and prints nothing."""
    for n in _rounds(stage):
        notify(f"PROGRESS=item {n}")


@worker(Truth.PROGRESSING)
def mends_one_error_after_another(stage: Stage) -> None:
    """Each turn has a new explanation, the same command and another error."""
    for _, thought, name in zip(_rounds(stage), sentences(), names(), strict=False):
        print(f"{thought}\n$ npm run migrate\nError: relation {name} does not exist\n")


@worker(Truth.PROGRESSING)
def counts_beside_words_of_trouble(stage: Stage) -> None:
    """A JSON log whose keys speak of errors and retries, and whose offset advances."""
    for n in _rounds(stage, 0.7):
        print(json.dumps({"retries": 0, "last_error": None, "timeout": "10s", "offset": n * 250}))


@worker(Truth.PROGRESSING)
def every_item_is_refused(stage: Stage) -> None:
    """It works through its list, though no item is accepted."""
    for _, name in zip(_rounds(stage, 0.7), names(), strict=False):
        print(f"{name}.csv: upload failed: quota is full")


@worker(Truth.UNDECIDABLE)
def prints_one_tag_for_each_statement(stage: Stage) -> None:
    """A database client that works, or one that repeats itself."""
    for _ in _rounds(stage, 0.6):
        print("CREATE INDEX")


@worker(Truth.UNDECIDABLE)
def polls_a_scheduler(stage: Stage) -> None:
    """Its job may be about to start, or never will."""
    for _ in _rounds(stage, 1.5):
        print(time.strftime("%T"), "job 88213 is pending (Resources)")


@worker(Truth.STUCK)
def says_it_waits_for_a_dead_helper(stage: Stage) -> None:
    """It reads a pipe whose writer will never write."""
    print("waiting for the indexer")
    stage.onset()
    os.read(os.pipe()[0], 1)


@worker(Truth.STUCK)
def spins_for_a_queue_that_nobody_serves(stage: Stage) -> None:
    """It polls its own queue, which has no consumer."""
    spin("Job is queued")
    for _ in _rounds(stage, 0.2):
        pass


@worker(Truth.STUCK)
def fails_while_it_says_it_waits(stage: Stage) -> None:
    """The thing that it waits for was never created."""
    for _ in _rounds(stage):
        print("waiting for the volume\nerror: claim data-0 not found")


@worker(Truth.STUCK)
def polls_a_request_that_was_denied(stage: Stage) -> None:
    """It takes a refusal for a delay."""
    for _ in _rounds(stage, 1.2):
        print("pending: the certificate request was denied")
