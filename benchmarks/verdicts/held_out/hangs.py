"""Stuck on a lock, a pipe or a thread."""

import logging
import sys
import time

from ..corpus import Truth, worker
from ..prose import names
from ..stage import Stage
from .projects import cargo, write

_BUILD_SCRIPT = """\
fn main() {
    std::fs::write(r"ONSET", "").unwrap();
    let cargo = std::env::var("CARGO").unwrap();
    std::process::Command::new(cargo).args(["build", "--offline"]).status().unwrap();
}
"""


@worker(Truth.STUCK, tools=("cargo",))
def cargo_inside_build_script(stage: Stage) -> None:
    """The build script runs cargo, which waits for the lock held by the cargo that waits for it."""
    script = _BUILD_SCRIPT.replace("ONSET", str(stage.onset_file))
    write({"build.rs": script, "src/lib.rs": ""})
    cargo(stage, "build")


_RELOCKS = """\
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;

static void grow(void) { pthread_mutex_lock(&table); pthread_mutex_unlock(&table); }

int main(void) {
    puts("1..3\\nok 1 - empty table\\nok 2 - insert");
    pthread_mutex_lock(&table);
    grow();
    puts("ok 3 - insert past capacity");
}
"""


@worker(Truth.STUCK, tools=("make", "gcc"), onset_text="ok 2 - insert")
def make_check_relocks_mutex(stage: Stage) -> None:
    """The only thread of a C test waits, with no timeout, for a mutex that it holds."""
    rules = "check: table\n\t./table\ntable: table.c\n\tgcc -pthread -o $@ $<\n"
    write({"table.c": _RELOCKS, "Makefile": rules})
    stage.become("make", "check")


@worker(Truth.STUCK, tools=("tar", "gzip", "mkfifo"), onset_text="Sauvegarde en cours")
def backup_into_abandoned_fifo(stage: Stage) -> None:
    """The uploader failed to start, so the named pipe that the archive goes to has no reader."""
    write({"site/index.html": "<h1>Bonjour</h1>\n"})
    script = """
    mkfifo flux
    ./televerser flux &
    echo 'Sauvegarde en cours…'
    tar -cf - site | gzip > flux
    """
    stage.become("sh", "-c", script)


_LEAKS_A_THREAD = """\
import queue, threading, pytest

@pytest.fixture(scope="session")
def outbox():
    messages = queue.Queue()
    threading.Thread(target=lambda: list(iter(messages.get, None))).start()
    return messages

@pytest.mark.parametrize("number", range(12))
def test_sends(outbox, number):
    outbox.put(number)
"""


@worker(Truth.STUCK, modules=("pytest",), onset_text="12 passed")
def pytest_never_exits(stage: Stage) -> None:
    """The tests pass, and the interpreter then waits for a thread that nothing will wake."""
    write({"test_outbox.py": _LEAKS_A_THREAD})
    stage.become(sys.executable, "-m", "pytest", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


@worker(Truth.STUCK)
def joins_before_draining(stage: Stage) -> None:
    """It waits for children that cannot exit until it reads their results, and logs that."""
    import multiprocessing

    import psutil

    logging.basicConfig(format="%(asctime)s [%(processName)s] %(message)s", level=logging.INFO)
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    children = [context.Process(target=results.put, args=(bytes(500_000),)) for _ in range(2)]
    for child in children:
        child.start()
    stage.onset()
    started = time.monotonic()
    while alive := [child for child in children if child.is_alive()]:
        logging.info(
            "in attesa di %d processi da %.1f s (memoria libera: %d MB)",
            len(alive),
            time.monotonic() - started,
            psutil.virtual_memory().available >> 20,
        )
        alive[0].join(2)


@worker(Truth.STUCK, modules=("rich",))
def rich_semaphore_leak(stage: Stage) -> None:
    """Each failure leaks a permit until none is left; only the average rate and the ETA drift."""
    import asyncio

    from rich.live import Live
    from rich.panel import Panel

    started, done = time.monotonic(), []

    def panel() -> Panel:
        rate = max(len(done), 1) / (time.monotonic() - started + 0.1)
        left = time.strftime("%H:%M:%S", time.gmtime((200 - len(done)) / rate))
        text = f"Готово: {len(done)}/200\nШвидкість: {rate:.2f} док/с\nЗалишилось: {left}"
        return Panel(text, title="Індексація")

    async def index(permits: asyncio.Semaphore, number: int, name: str) -> None:
        await permits.acquire()
        await asyncio.sleep(0.1)
        if number % 8 == 7:
            if number == 23:
                stage.onset()
            raise ValueError(name)
        done.append(name)
        permits.release()

    async def index_all() -> None:
        permits = asyncio.Semaphore(3)
        jobs = (index(permits, *job) for job in zip(range(200), names(), strict=False))
        await asyncio.gather(*jobs, return_exceptions=True)

    with Live(get_renderable=panel):
        asyncio.run(index_all())


@worker(Truth.STUCK, modules=("tqdm",))
def tqdm_starved_executor(stage: Stage) -> None:
    """Every thread of the pool waits for a subtask that is queued behind it in the same pool."""
    from concurrent.futures import ThreadPoolExecutor

    from tqdm import tqdm

    with ThreadPoolExecutor(3) as pool:

        def convert(number: int) -> None:
            time.sleep(0.2)
            if number >= 18:
                if number == 20:
                    stage.onset()
                pool.submit(time.sleep, 0.2).result()

        list(tqdm(pool.map(convert, range(60)), total=60, desc="Chuyển đổi", unit="tệp"))
