"""How the live views respond with many runs: `python benchmarks/views.py [LIVE FINISHED]`.

The runs are directories written by this script, and each live one gets a new verdict every second.
So the figures are the views' own, without the cost of fifty workers beside them.
"""

import contextlib
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

sys.path.pop(0)  # or this file would be taken for tests/views
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from harness import PATIENCE, WATCHRUN, Box
from views.staging import Stage
from views.tools import Dashboard, chromium, find_browser
from watchrun.core.model import Evidence, Source, State, Timeout
from watchrun.core.stored.files import Mark

PRESSES = 40
WORDY = "and a reason that is too long for one row " * 4
REST = 20  # seconds over which CPU is measured
GAP = 0.13  # between presses, so that they fall on every part of the one-second refresh
HIDDEN = 'Object.defineProperty(document, "hidden", { value: true })'  # Playwright hides no tab
KEY_TO_FRAME = """() => {
  window.delays = [];
  addEventListener("keydown", ({ timeStamp }) => requestAnimationFrame(() =>
    setTimeout(() => delays.push((performance.now() - timeStamp) / 1000))));
}"""


@contextlib.contextmanager
def fleet(home, live, finished):
    with contextlib.closing(Stage(home)) as stage:
        for number in range(finished):
            stage.add(f"old-{number}").end(ago=7200)
        now, active = time.time(), (Source.OUTPUT, Source.SCREEN)
        marks = [Mark(now - ago, State.PROGRESSING, active[: ago % 3]) for ago in range(300, 0, -1)]
        output = "".join(f"line {number} of the output\r\n" for number in range(500))
        runs = [stage.add(f"live-{number}").mark(*marks).write(output) for number in range(live)]
        stop = threading.Event()

        def judge(turn):
            evidence = tuple(Evidence(source, True, f"{turn} changes") for source in Source)
            found = {"progress_age": 1.0, "timeout": Timeout("remote", turn, 600)}
            for run in runs:
                run.judge(State.PROGRESSING, f"step {turn}: {WORDY}", evidence=evidence, **found)

        def keep_judging():
            while not stop.wait(1):
                judge(int(time.time() - now))

        judge(0)
        thread = threading.Thread(target=keep_judging)
        thread.start()
        try:
            yield runs
        finally:
            stop.set()
            thread.join()


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def show(what, seconds):
    worst = f", worst {max(seconds) * 1000:.0f} ms" if len(seconds) > 1 else ""
    print(f"{what:34}{statistics.median(seconds) * 1000:6.0f} ms{worst}")


def show_cpu(what, pid):
    print(f"{what:34}{psutil.Process(pid).cpu_percent(REST):6.1f} % of a core")


def measure_top(box, runs):
    def wait_for(run, since):
        deadline = time.monotonic() + PATIENCE
        while f"run {run.id} ·".encode() not in terminal.output[since:]:
            assert time.monotonic() < deadline, terminal.output[-2000:]
            time.sleep(0.001)

    started = time.perf_counter()
    terminal = box.terminal(WATCHRUN, "top", size=(50, 160))
    wait_for(runs[-1], 0)
    show("top: start to the first run", [time.perf_counter() - started])
    delays = []
    for run in runs[-2::-1][:PRESSES]:
        time.sleep(GAP)
        since, started = len(terminal.output), time.perf_counter()
        terminal.type("j")
        wait_for(run, since)
        delays.append(time.perf_counter() - started)
    show("top: key to the next run", delays)
    show_cpu("top: at rest", terminal.pid)
    terminal.type("q")
    terminal.wait()


def measure_dashboard(dashboard, browser):
    window = browser.new_context(viewport={"width": 1440, "height": 900})
    page = window.new_page()
    first_row = page.locator(".row").first
    show(
        "page: load to the first run",
        [timed(lambda: (page.goto(dashboard.url), first_row.wait_for()))],
    )
    page.locator(".lane").first.wait_for()
    show_cpu("server: with a page open", dashboard.process.pid)
    page.evaluate(KEY_TO_FRAME)
    for _ in range(PRESSES):
        page.keyboard.press("j")
        page.wait_for_timeout(GAP * 1000)
    show("page: key to the next run", page.evaluate("() => delays.splice(0)"))
    page.keyboard.type("/old-123", delay=GAP * 1000)
    show("page: key to the filtered list", page.evaluate("() => delays.splice(0)"))
    for _ in range(9):
        tab = window.new_page()
        tab.add_init_script(HIDDEN)
        tab.goto(dashboard.url)
    show_cpu("server: and nine hidden tabs", dashboard.process.pid)
    for path in ("/api/runs", "/metrics"):
        show(f"GET {path}", [timed(lambda path=path: dashboard.ask(path)) for _ in range(10)])


def main(live=50, finished=1000):
    executable = find_browser() or sys.exit("Chromium is not on PATH")
    print(f"{live} live and {finished} finished runs; medians")
    with (
        tempfile.TemporaryDirectory() as root,
        contextlib.closing(Box(Path(root))) as box,
        fleet(box.home, live, finished) as runs,
    ):
        measure_top(box, runs)
        with contextlib.closing(Dashboard(box.env)) as dashboard, chromium(executable) as browser:
            measure_dashboard(dashboard, browser)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
