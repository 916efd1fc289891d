"""Progressing, and showing it on the screen."""

import itertools
import logging
import sys
import time
from pathlib import Path

from ..corpus import Truth, worker
from ..prose import names
from ..stage import Stage


@worker(Truth.PROGRESSING, modules=("tqdm",))
def tqdm_slow_steps(stage: Stage) -> None:
    """One step every 3.5 s."""
    from tqdm import trange

    stage.onset()
    for _ in trange(40, desc="训练", unit="epoch"):
        time.sleep(3.5)


@worker(Truth.PROGRESSING, modules=("rich",))
def rich_progress_one_bar_moves(stage: Stage) -> None:
    """One bar is done, one has not begun, and one advances."""
    from rich.progress import Progress

    with Progress() as progress:
        progress.add_task("Extract", total=100, completed=100)
        transform = progress.add_task("Transform", total=100)
        progress.add_task("Load", total=100)
        stage.onset()
        for delay in itertools.cycle((0.6, 1.9, 1.2)):
            progress.advance(transform)
            time.sleep(delay)


@worker(Truth.PROGRESSING, modules=("rich",))
def rich_live_queue_drains(stage: Stage) -> None:
    """A full-screen table in which the only news is a backlog that shrinks."""
    import queue

    from rich.live import Live
    from rich.table import Table

    backlog: queue.Queue[float] = queue.Queue()
    for number in range(900):
        backlog.put(0.1 + number % 7 / 10)

    def table() -> Table:
        view = Table("kolejka", "pozostało", "godzina")
        view.add_row("faktury", str(backlog.qsize()), time.strftime("%X"))
        return view

    with Live(get_renderable=table, screen=True):
        stage.onset()
        while True:
            time.sleep(backlog.get())


@worker(Truth.PROGRESSING)
def hindi_record_counter(stage: Stage) -> None:
    """The same log line every second, but for the number of records saved."""
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)
    stage.onset()
    for saved in itertools.accumulate(itertools.cycle((212, 187, 240))):
        logging.info("%d रिकॉर्ड सहेजे गए", saved)
        time.sleep(1)


@worker(Truth.PROGRESSING)
def retries_that_succeed(stage: Stage) -> None:
    """Every upload fails twice, then goes through."""
    stage.onset()
    for name in names():
        for attempt in (1, 2):
            print(f"ERROR: connection reset, retrying (attempt {attempt}/5)")
            time.sleep(1.2)
        print(f"uploaded {name}.parquet")


@worker(Truth.PROGRESSING)
def different_things_fail(stage: Stage) -> None:
    """A link checker, which finds every link broken."""
    stage.onset()
    for name in names():
        print(f"{time.strftime('%FT%TZ')} ERROR 404 Not Found: /docs/{name}.html")
        time.sleep(1.4)


_SLOW_TESTS = """\
import time, pytest

@pytest.mark.parametrize("number", range(60))
def test_slow(number):
    time.sleep(2)
"""


@worker(Truth.PROGRESSING, modules=("pytest",), onset_text="test_slow.py")
def pytest_dots(stage: Stage) -> None:
    """One more dot every 2 s."""
    Path("test_slow.py").write_text(_SLOW_TESTS)
    stage.become(sys.executable, "-m", "pytest", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


@worker(Truth.PROGRESSING, tools=("wget",))
def wget_downloading(stage: Stage) -> None:
    """A steady download, with a bar."""
    stage.become("wget", "-O", "image.iso", f"{stage.url}/files/steady")


@worker(Truth.PROGRESSING, tools=("git",))
def git_cloning(stage: Stage) -> None:
    """A slow clone over HTTP."""
    stage.become("git", "clone", f"{stage.url}/git/slow", "assets")
