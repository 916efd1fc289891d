"""Output alone: what is motion and what is content, by the verdict that 40 s of it get."""

import base64
import hashlib
import random
import tracemalloc
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene import Scene, word
from watchrun.core.policy import Meaning, Rule
from watchrun.sensors.content.novelty import Novelty
from watchrun.sensors.content.slots import News

REDRAW = "\r\x1b[K"
VERBS = ["Pondering", "Musing", "Brewing", "Noodling", "Churning", "Mulling", "Scheming"] + [
    f"{stem}ing" for stem in ("Forg", "Spark", "Hatch", "Weav", "Stew", "Simmer", "Tinker", "Cook")
]
MOONS = "🌑🌒🌓🌔🌕🌖🌗🌘"


def digest(n, length=12):
    return hashlib.sha1(b"%d" % n).hexdigest()[:length]


def clock(n):
    return f"14:{n // 120:02}:{n // 2 % 60:02}"


def noise(n, low, high):
    return random.Random(n).uniform(low, high)


def walk(n):
    return sum(random.Random(step).choice((-9, -4, 3, 11)) for step in range(n))


def bounce(n):
    at = abs(n % 16 - 8)
    return f"[{' ' * at}==={' ' * (8 - at)}]"


MOTION = {
    "ascii spinner": lambda n: f"\r{'|/-*'[n % 4]} Loading",
    "emoji spinner": lambda n: f"{REDRAW}{MOONS[n % 8]} กำลังคิด",
    "backspace spinner": lambda n: "\b" + "|/-\\"[n % 4],
    "growing ellipsis": lambda n: f"{REDRAW}Connecting{'.' * (n % 4)}",
    "bouncing bar": lambda n: f"{REDRAW}{bounce(n)} indexing",
    "rotating verbs": lambda n: f"{REDRAW}{'✻✽✶'[n % 3]} {VERBS[n // 6]}… ({n // 2}s)",
    "timer beside a fixed count": lambda n: f"{REDRAW}Thinking ({n // 2}s · 1,204 tokens)",
    "timer in minutes": lambda n: f"{REDRAW}Deploying {(n + 90) // 120}m {(n + 90) // 2 % 60}s",
    "timer in japanese": lambda n: f"{REDRAW}処理中 {n // 2}秒",
    "timer with no unit": lambda n: f"{REDRAW}bezig {n / 2:.1f}",
    "timer in an unknown unit": lambda n: f"{REDRAW}{'⠋⠙⠹'[n % 3]} Memuat {n // 2} dtk",
    "a wandering number": lambda n: f"waiting, 2 left ({9000 + walk(n)} MB to spare)\n",
    "frozen bar with an eta": lambda n: f"{REDRAW}41%|████  | 41/100 [00:{n // 2:02}<{n}:10]",
    "frozen bar with a rate": lambda n: f"{REDRAW}12.0 MB of 80 MB, {900 / n:.1f} kB/s",
    "iso stamps": lambda n: f"2026-03-01T{clock(n)}.{n * 37 % 1000:03}Z INFO lease renewed\n",
    "syslog stamps": lambda n: f"Mar  1 {clock(n)} host app[812]: lease renewed\n",
    "apache stamps": lambda n: f'::1 - - [01/Mar/2026:{clock(n)} +0000] "GET /health" 200 2\n',
    "glog stamps": lambda n: f"I0301 {clock(n)}.{n * 7919 % 10**6:06} 1 leader.go:88] renewed\n",
    "epoch stamps": lambda n: f'{{"ts":{1772373600 + n / 2},"msg":"lease renewed"}}\n',
    "kernel stamps": lambda n: f"[{100 + n / 2:12.6f}] link is down\n",
    "stamps in milliseconds": lambda n: f"{n * 500 + n // 3:7} INFO page fetched\n",
    "uptime": lambda n: f"alive, uptime={n // 2}\n",
    "gauges": lambda n: f"cpu {noise(n, 0, 3):.1f}% mem {noise(-n, 410, 420):.0f} MB\n",
    "attempt counter": lambda n: f"Connection refused (attempt {n})\n",
    "attempts that start over": lambda n: f"Reconnecting... {n % 5 + 1}/5\n",
    "attempts in german": lambda n: f"Verbindung fehlgeschlagen, Versuch {n}\n",
    "poll counter": lambda n: f"poll #{n}: job is queued\n",
    "request ids": lambda n: f"ERROR 503 request_id={uuid.UUID(digest(n, 32))}\n",
    "base62 request ids": lambda n: (
        f"overloaded, req_{base64.b32encode(bytes.fromhex(digest(n, 30))).decode()}\n"
    ),
    "request ids with dashes": lambda n: f"error 500 (request {word(n, 'aB-')}_7{word(-n)}Xk)\n",
    "attempts in finnish": lambda n: f"Yhteys epäonnistui, yritys {n}\n",
    "attempts in thai": lambda n: f"เชื่อมต่อไม่ได้ ครั้งที่ {n}\n",
    "a count of repeats": lambda n: f"{REDRAW}lock is busy (x{n})",
    "tokens spent on one failure": lambda n: f"read_file: not found (tokens: {n * 812})\n",
    "an agent's rounds": lambda n: f"Iteration {n}: I will run the tests again.\nFAILED test_x\n",
    "an estimate that runs away": lambda n: f"indexing, about {n}m left\n",
    "buffered stamps": lambda n: (
        "".join(f"{clock(m)} lease renewed\n" for m in range(n - 12, n)) * (n % 12 == 0 or n == 1)
    ),
    "repeated line": lambda n: "Let me check that file again.\n",
    "cycle of lines": lambda n: ["Reading a.py\n", "Editing a.py\n", "Undoing that\n"][n % 3],
    "numbered cycle": lambda n: f"[{n}] {['run the tests', 'edit the file'][n % 2]}\n",
    "numbered rounds that fail": lambda n: f"== Round {n} ==\nbuilding\nerror: no rule\n",
    "crash loop": lambda n: f"[{4000 + n * 3}] Booting\n[{4000 + n * 3}] ImportError: no x\n",
    "full repaint": lambda n: f"\x1b[2J\x1b[HJobs\n  build  running\n  lint   done\n{clock(n)}",
    "colours alone": lambda n: f"\r\x1b[3{n % 8}mWorking\x1b[m",
    "title alone": lambda n: f"\x1b]0;{'◐◓◑◒'[n % 4]} agent\x07",
    "blank lines": lambda n: "\n",
}
CONTENT = {
    "new words": lambda n: f"{word(n)} {word(-n)}\n",
    "streamed words": lambda n: f"{word(n)} ",
    "streamed thai": lambda n: word(n, "กขคงจฉชซญดตถทนบปผพฟมยรลวสหอ"),
    "streamed chinese": lambda n: word(n, "的一是在不了有和人这中大为上个国我以要他")[:3],
    "counter": lambda n: f"imported {n * 130} rows\n",
    "a thousand a second": lambda n: f"{n * 500} rows written\n",
    "counter in place": lambda n: f"{REDRAW}{n * 3}/900 files",
    "counter once a second": lambda n: f"{REDRAW}migrated {n // 2} of 500 tables",
    "counter that falls": lambda n: f"{REDRAW}{900 - n * 3} items left",
    "percentage": lambda n: f"{REDRAW}{'⠋⠙⠹'[n % 3]} Uploading {n}%",
    "percentage that falls": lambda n: f"{REDRAW}disk used: {99 - n}%",
    "tokens beside a timer": lambda n: f"{REDRAW}Thinking ({n // 2}s · {n * 41:,} tokens)",
    "size": lambda n: f"{REDRAW}{n * 0.4:.1f} MB  0.8 MB/s",
    "dots": lambda n: ".",
    "bar with no number": lambda n: f"{REDRAW}[{'#' * n}{' ' * (80 - n)}]",
    "the data's own hours": lambda n: f"backfilled 2001-09-09 {n // 4:02}:{n % 4 * 15:02}\n",
    "the data's own stamps": lambda n: f"Migrating 2024{1 + n // 28:02}{1 + n % 28:02}101500\n",
    "simulated time": lambda n: f"simulated {n * 20} s\n",
    "numbered names": lambda n: f"ok test_case_{n}\n",
    "files under a spinner": lambda n: f"{REDRAW}{'⠋⠙⠹'[n % 3]} Compiling src/{word(n)}.rs",
    "training": lambda n: f"{clock(n)} epoch 1 step {n * 50} loss {noise(n, 0.2, 0.9):.4f}\n",
    "different things failing": lambda n: f"FAILED tests/test_{word(n)}.py - AssertionError\n",
    "retries that succeed": lambda n: (
        f"saved {word(n)}\n" if n % 6 == 0 else f"timeout, retry {n % 6}\n"
    ),
    "successes after retries": lambda n: f"message {n + 900} delivered on attempt {n % 3 + 1}\n",
    "finished ids": lambda n: f"processed order {uuid.UUID(digest(n, 32))}\n",
    "offset": lambda n: f"{REDRAW}Writing at 0x{n * 0x4000:08x}",
    "numbered rounds that pass": lambda n: f"Round {n * 2}\n12 passed, 0 failed\n",
    "work with a tally of errors": lambda n: f"{REDRAW}{n * 7} done, 3 errors",
    "one new line in a flood": lambda n: "tick\n" * 40 + f"{word(n)}\n" + "tick\n" * 40,
    "steps that start over in each epoch": lambda n: f"epoch {n // 25} iter {n % 25 * 50}\n",
    "progress by osc 9;4": lambda n: f"\x1b]9;4;1;{n}\x07",
}


@pytest.mark.parametrize("name", MOTION)
def test_motion_is_no_progress(name):
    scene = Scene().play(MOTION[name], 40)
    assert scene.states(since=20) == {"stalled"}, scene.verdict.reason


@pytest.mark.parametrize("name", CONTENT)
def test_content_is_progress(name):
    scene = Scene().play(CONTENT[name], 40)
    assert scene.states(since=3) == {"progressing"}, scene.verdict.reason


@pytest.mark.parametrize("name", CONTENT)
def test_content_that_stops_under_a_spinner_is_a_stall(name):
    scene = Scene().play(CONTENT[name], 20).write("\n").play(MOTION["ascii spinner"], 15)
    assert scene.verdict.state == "stalled"


def test_a_bar_that_starts_over_is_progress_only_if_something_else_has_moved():
    def bars(n, epoch):
        return f"\x1b[Hepoch {epoch}/30\x1b[K\nbatch {n % 50}/50\x1b[K"

    assert Scene().play(lambda n: bars(n, n // 50), 100).states(since=3) == {"progressing"}
    assert "progressing" not in Scene().play(lambda n: bars(n, 0), 100).states(since=40)


def test_the_first_step_of_a_slow_bar_counts_though_its_words_change():
    scene = Scene().write("0%| | 0/30 [00:00<?, ?it/s]").wait(8)
    assert scene.write("\r3%|█| 1/30 [00:08<03:55, 8.1s/it]").wait(8).states() == {"progressing"}


def test_a_loop_is_quoted_and_counted():
    verdict = Scene().play(lambda n: "Error: port 80 is in use\n", 20, every=1).verdict
    assert verdict.activity == "looping"
    assert '"Error: port 80 is in use" 20 times' in verdict.reason


def test_the_echo_of_typing_is_not_progress():
    scene = Scene().write("working\n").wait(12)
    scene.play(lambda n: scene.key() and word(n)[0], 12)
    assert scene.states(since=12) == {"stalled"}


def test_a_passing_state_of_a_failing_loop_is_not_progress():
    scene = Scene().play(lambda n: "read a.txt: no such file\n", 15, every=1)
    scene.write("opening the file now").wait(0.3).write(f"{REDRAW}read a.txt: no such file\n")
    assert scene.wait(2).states(since=12) == {"stalled"}
    assert scene.write("found it elsewhere\n").wait(2).verdict.state == "progressing"


def test_rules_overrule_the_guess_both_ways():
    chatter = Scene(rules=(Rule("^debug ", Meaning.NOISE),))
    assert chatter.play(lambda n: f"debug {word(n)}\n", 20).verdict.state == "stalled"
    steady = Scene(rules=(Rule("^ack$", Meaning.PROGRESS),))
    assert steady.play(lambda n: "ack\n", 20).verdict.state == "progressing"


def test_memory_stays_flat(monkeypatch):
    for limit in ("SHAPES", "RECURRING", "ROWS"):
        monkeypatch.setattr(f"watchrun.sensors.content.novelty.{limit}", 100)
    novelty = Novelty()

    def feed(numbers):
        for n in numbers:
            novelty.judge(f"{word(n // 2)} wrote {n} rows", n, n)
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        full, later = feed(range(500)), feed(range(500, 2000))
    finally:
        tracemalloc.stop()
    assert later < full * 1.5


@given(st.text(max_size=200))
def test_no_line_is_news_twice(text):
    novelty = Novelty()
    novelty.judge(text, 0, 0)
    assert novelty.judge(text, 1, 1).news is News.NONE


@pytest.mark.parametrize(
    "frame",
    [lambda n: f"port {n + 1000}: closed\n", lambda n: f"{REDRAW}time={clock(n * 14)} speed=14x"],
    ids=["ports in order", "a position in a recording"],
)
def test_a_gauge_or_a_clock_that_acts_like_work_is_no_stall(frame):
    assert Scene().play(frame, 40).states(since=15) == {"unknown"}
