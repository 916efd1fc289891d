"""Output that advances is never a stall, whatever words it holds."""

import json
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scene import Scene, word

LINES = [
    "Backed up {n}/800 files",
    "warmed up {m} caches",
    "load {m} rows",
    "load: {m}",
    "{m} rows copied, no errors",
    "{m} checked, 0 failed, 0 retries",
    "checked {m} links (3 errors)",
    "step {n} errors=0 retries=0",
    "step={n} status=ok err=nil",
    "step {n} error_rate=0.01",
    "step {n}: no failures",
    "step {n} (timeout=30s)",
    "step {n} timeout: 30",
    "iteration {n}: error 0.25",
    "iteration {n} max_retries=3",
    "Iteration {n}, error = {falling}",
    "round {n}: 12 passed, 0 failed",
    "batch {n} written (timeout=30s)",
    "batch {n} failed validation",
    "record {n}: timeout, will retry later",
    "[{n}] could not parse the date",
    "scanning error logs: {n}/900",
    "retrying {n}/800 failed uploads",
    "retried {m} messages",
    "polled {m} records",
    "ping {n} of 254 hosts",
    "moved {m} rows to error_log",
    "wrote errors/{n}.json",
    "test {n}: expected failure",
    "waiting: {down} jobs in the queue",
    "still copying, {n}%",
    "heartbeat: {m} rows so far",
    "pending={down} done={m}",
    "freed {m} pages",
    "rate limited: sent {m} mails",
    "memory test: {n}% tested",
    "cost centre {n} closed",
    "embedded {m} tokens",
    "session {n} exported",
    "thread {n} archived",
    "attempt 1: {m} rows",
    "restart file {n} written",
    "Schritt {n}, Fehler: 0",
    "Schritt {n}, keine Fehler",
    "{m} Zeilen geladen, Fehler bei 2",
    "paso {n}: sin errores",
    "étape {n} : aucune erreur",
    "шаг {n}, ошибок: 0",
    "第 {n} 步，无错误",
    "{m} 件処理、エラーなし",
    "| {n} | {m} | timeout | 0 |",
    "{n}\t{m}\tERROR\t0",
    json.dumps({"step": "N", "error": None}).replace('"N"', "{n}").join("{}"),
    json.dumps({"step": "N", "failed": False, "errors": []}).replace('"N"', "{n}").join("{}"),
    json.dumps({"level": "error", "offset": "N"}).replace('"N"', "{m}").join("{}"),
    "level=warn msg=slow page={n} timeout=5s",
]


def numbers(n):
    return {"n": n, "m": n * 40, "down": 9000 - n * 7, "falling": f"{0.9**n:.6f}"}


@pytest.mark.parametrize("end", ["\n", "\r"], ids=["listed", "redrawn"])
@pytest.mark.parametrize("line", LINES)
def test_a_counter_beside_any_words(line, end):
    scene = Scene().play(lambda n: line.format(**numbers(n)) + end, 30)
    assert scene.states(since=3) == {"progressing"}, scene.verdict.reason


BETWEEN = {
    "a warning": lambda n: f"copying {word(n)}.dat\ncp: failed to preserve ownership\n",
    "a warning after a step": lambda n: f"step {n}\nWARNING: failed to log metrics\n",
    "an error after a record": lambda n: f"record {n}\nerror: no thumbnail\n",
    "a command": lambda n: f"$ make -C lib\nmake: nothing to be done\nlinked {word(n)}\n",
    "sentences": lambda n: f"The {word(n)} report has been sent.\nerror: no signature\n",
    "a story": lambda n: f"I went to {word(n)} and met {word(-n)} there.\nPOST /chat 200 OK\n",
    "an announced pause": lambda n: f"fetched {word(n)}\nsleeping 0.5s\n",
    "the data's own time": lambda n: f"replayed up to 2021-03-01 {n // 8:02}:{n % 8 * 7:02}:00\n",
    "simulated time": lambda n: f"Time = {n * 0.005:.3f}s\nsolver failed to converge\n",
    "new ids": lambda n: f"copied blob {uuid.UUID(int=n * 7**40)}\n",
}


@pytest.mark.parametrize("name", BETWEEN)
def test_the_same_line_between_new_ones(name):
    scene = Scene().play(BETWEEN[name], 40)
    assert scene.states(since=3) == {"progressing"}, scene.verdict.reason


@pytest.mark.parametrize(
    "frame",
    [
        lambda n: f"upload of {word(n)}.png failed: 403 Forbidden\n",
        lambda n: f"upload {word(n)}.jpg: 403 Forbidden\n",
        lambda n: f"record {n}: error: 403 Forbidden\n",
        lambda n: f"sending {word(n)}\nerror: 403 Forbidden\n",
    ],
)
def test_items_that_all_fail_alike_are_said_to(frame):
    verdict = Scene().play(frame, 20).verdict
    assert verdict.state == "progressing" and verdict.confidence < 0.8
    assert "every item fails alike" in verdict.reason and "403 Forbidden" in verdict.reason


@pytest.mark.parametrize(
    "frame",
    [
        lambda n: f"record {n}: {'saved' if n % 3 else 'error: 403'}\n",
        lambda n: f"Retrying failed upload {n} of 400: ok\n",
        lambda n: f"エラー0件 処理済み{n * 7}件\n",
        lambda n: f"ERROR count 3; scanned {n * 25} hosts\n",
    ],
)
def test_items_that_do_not_all_fail_are_not(frame):
    assert "alike" not in Scene().play(frame, 20).verdict.reason


PIECES = [
    *("#", "#%", "#/9", "[#]", "#.#", "1e#", "0x#", "#s", "# MB", "#:#", "²", "٣", "9" * 400, " "),
    *("a1b2c3d4e5f6", "retrying in ", "resets ", "until ", "#pm", "(UTC)", "/", "\n", "\r", "."),
    *("step ", "error: ", "waiting ", "Jan # ", "+#", "I ", "$", "1e99", "\x1b[A", "?", "❯ "),
]


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(PIECES), max_size=12),
    st.lists(st.sampled_from([0, 1, 7, 99, 10**18, "f3a9c1d2"])),
)
def test_no_line_crashes_the_judge(pieces, values):
    scene = Scene()
    for value in values[:8]:
        scene.write("".join(pieces).replace("#", str(value))).wait(1)
    assert scene.wait(3).verdict.reason
