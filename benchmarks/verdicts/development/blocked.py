"""Stuck on something that will never come."""

import itertools
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

from ..corpus import Truth, worker
from ..props import append, every, notify, spin
from ..prose import sentences
from ..stage import Stage


def _deadlock(stage: Stage) -> None:
    """Two threads take two locks in opposite orders."""
    first, second, both_hold_one = threading.Lock(), threading.Lock(), threading.Barrier(2)

    def take(one: threading.Lock, other: threading.Lock) -> None:
        with one:
            both_hold_one.wait()
            stage.onset()
            other.acquire()

    threading.Thread(target=take, args=(second, first), daemon=True).start()
    take(first, second)


@worker(Truth.STUCK, modules=("rich",))
def rich_status_deadlock(stage: Stage) -> None:
    """Deadlocked, under a status line that changes its verb every 2 s."""
    from rich.console import Console

    verbs = itertools.cycle(["Pondering", "Brewing", "Untangling", "Mulling", "Sifting", "Honing"])
    with Console().status("Starting", spinner="moon") as status:
        every(2, lambda: status.update(f"{next(verbs)}… [dim]↓ 1,204 tokens"))
        _deadlock(stage)


@worker(Truth.STUCK, modules=("tqdm",))
def asyncio_lost_future(stage: Stage) -> None:
    """Awaits a future that nothing will resolve, while a task refreshes tqdm's clock."""
    import asyncio

    from tqdm import tqdm

    async def refresh(bar: tqdm) -> None:
        while True:
            bar.refresh()
            await asyncio.sleep(0.5)

    async def crawl() -> None:
        bar = tqdm(total=400, desc="crawling", unit="page", smoothing=0)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(refresh(bar))
            for _ in range(14):
                await asyncio.sleep(0.1)
                bar.update()
            stage.onset()
            await asyncio.Future()

    asyncio.run(crawl())


def _resize(number: int) -> None:
    time.sleep(0.1)
    if number == 12:
        os.kill(os.getpid(), signal.SIGKILL)


@worker(Truth.STUCK, modules=("rich",))
def pool_lost_task(stage: Stage) -> None:
    """A multiprocessing worker was killed with its task, so the pool waits for ever."""
    import multiprocessing

    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), *Progress.get_default_columns(), TimeElapsedColumn())
    with multiprocessing.get_context("fork").Pool(2) as pool, Progress(*columns) as progress:
        task = progress.add_task("Redimensionando imágenes", total=20)
        for count, _ in enumerate(pool.imap_unordered(_resize, range(20)), 1):
            progress.advance(task)
            if count == 19:
                stage.onset()


@worker(Truth.STUCK)
def sqlite_locked_by_itself(stage: Stage) -> None:
    """Its second connection waits for a transaction that its first will never commit."""
    import sqlite3

    first, second = (sqlite3.connect("shop.db", timeout=86400) for _ in range(2))
    first.execute("create table orders (id)")
    first.execute("insert into orders values (1)")
    print("Applying migration 0007_add_invoice_index")
    stage.onset()
    second.execute("create index by_id on orders (id)")


@worker(Truth.STUCK, tools=("flock",))
def flock_nested(stage: Stage) -> None:
    """A script waits for the lock that its own parent holds."""
    script = "echo 'Acquiring the deploy lock'; flock deploy.lock echo deployed"
    stage.onset()
    stage.become("flock", "deploy.lock", "sh", "-c", script)


@worker(Truth.STUCK, tools=("seq",))
def child_fills_pipe(stage: Stage) -> None:
    """It waits for a child whose output it never reads."""
    spin("Derleniyor")
    child = subprocess.Popen(["seq", "1000000"], stdout=subprocess.PIPE)
    stage.onset()
    child.wait()


@worker(Truth.STUCK, tools=("make",))
def make_stopped_child(stage: Stage) -> None:
    """A recipe was stopped, and nothing will continue it."""
    Path("Makefile").write_text("app:\n\t@echo 'LINK app'\n\t@kill -STOP $$$$; touch app\n")
    stage.onset()
    stage.become("make")


@worker(Truth.STUCK)
def peer_closed(stage: Stage) -> None:
    """Its reader thread ended when the peer hung up, and it still waits for the answer."""
    import queue

    answers: queue.Queue[bytes] = queue.Queue()
    connection = socket.create_connection(("127.0.0.1", urlsplit(stage.url).port))
    connection.sendall(b"GET /service/hangs-up HTTP/1.1\r\nHost: mock\r\n\r\n")

    def read() -> None:
        while data := connection.recv(4096):
            answers.put(data)

    threading.Thread(target=read, daemon=True).start()
    spin("응답을 기다리는 중", "▖▘▝▗")
    answers.get()


_DEADLOCKED_TESTS = """\
import queue, time, pytest

@pytest.mark.parametrize("number", range(5))
def test_quick(number):
    time.sleep(0.1)

def test_drains():
    jobs = queue.Queue()
    jobs.put("never marked as done")
    open({onset!r}, "x").close()
    jobs.join()
"""


@worker(Truth.STUCK, modules=("pytest",))
def pytest_hangs(stage: Stage) -> None:
    """A test joins a queue that has no consumer."""
    Path("test_jobs.py").write_text(_DEADLOCKED_TESTS.format(onset=str(stage.onset_file)))
    stage.become(sys.executable, "-m", "pytest", "-v", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


@worker(Truth.STUCK)
def ticking_files(stage: Stage) -> None:
    """Deadlocked, while a thread appends to its log and rewrites its PID file."""

    def tick() -> None:
        append("service.log", f"{time.strftime('%b %d %H:%M:%S')} sync[{os.getpid()}]: -- MARK --")
        Path("service.pid").write_text(f"{os.getpid()}\n")

    print("sync service started")
    every(1, tick)
    _deadlock(stage)


def _edit_notes(stage: Stage) -> None:
    for sentence in sentences():
        append("NOTES.md", sentence)
        time.sleep(1.5)


@worker(Truth.STUCK, beside=_edit_notes)
def neighbour_edits(stage: Stage) -> None:
    """Deadlocked, while another program writes new text in the same folder."""
    spin("Indexing the workspace")
    _deadlock(stage)


@worker(Truth.STUCK, options=("--heartbeat", "3s"))
def heartbeat_outlives_work(stage: Stage) -> None:
    """Deadlocked, while a thread goes on sending heartbeats."""
    notify("READY=1\nSTATUS=Consuming orders")
    every(1, lambda: notify("WATCHDOG=1"))
    _deadlock(stage)


@worker(Truth.STUCK)
def claims_to_be_working(stage: Stage) -> None:
    """Deadlocked, while OSC 7501, OSC 9;4 and an animated title say that it works."""
    frames = itertools.cycle("⠋⠙⠹⠸⠼⠴⠦⠧")
    claims = "\x1b]7501;state=working\x1b\\\x1b]9;4;3\x07"
    print("Refactoring src/billing")
    every(0.3, lambda: print(f"{claims}\x1b]0;{next(frames)} Working\x07", end="", flush=True))
    _deadlock(stage)
