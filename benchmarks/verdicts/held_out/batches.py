"""Progressing: scripts that work through data."""

import itertools
import logging
import random
import time
from pathlib import Path

from ..corpus import Truth, worker
from ..prose import names
from ..stage import Stage


@worker(Truth.PROGRESSING, modules=("rich",))
def sqlite_backfills_in_place(stage: Stage) -> None:
    """Under a spinner, it commits an update every 1.5 s to a database that never grows."""
    import sqlite3

    from rich.console import Console

    database = sqlite3.connect("accounts.db")
    with database:
        database.execute("create table accounts (id integer primary key, token)")
        database.executemany("insert into accounts values (?, zeroblob(16))", zip(range(20_000)))
    rotate = "update accounts set token = randomblob(16) where id between ? and ?"
    with Console().status("Päivitetään tunnisteita"):
        stage.onset()
        for first in range(0, 20_000, 200):
            with database:
                database.execute(rotate, (first, first + 199))
            time.sleep(1.5)


_MAILER = """\
$| = 1;
for my $sent (1 .. 480) {
    printf "\\rEnviando boletim: %d de 480", $sent;
    sleep 1;
}
"""


@worker(Truth.PROGRESSING, tools=("perl",), onset_text="Enviando")
def perl_one_item_a_second(stage: Stage) -> None:
    """A rate limit keeps its count in step with the clock, but it counts items toward a total."""
    stage.become("perl", "-e", _MAILER)


@worker(Truth.PROGRESSING, modules=("tqdm",))
def tqdm_nested_training(stage: Stage) -> None:
    """The inner bar fills and starts over every 8 s, and then the outer one takes a step."""
    from tqdm import trange

    stage.onset()
    for epoch in trange(30, desc="Epoch"):
        batches = trange(20, desc="Batch", leave=False)
        for _ in batches:
            time.sleep(0.4)
            batches.set_postfix(loss=2 / (epoch + 1) + random.uniform(0, 0.2), lr=3e-4)


@worker(Truth.PROGRESSING)
def news_among_debug_lines(stage: Stage) -> None:
    """A different job is finished every 3 s, and debug lines scroll it away within a second."""
    import asyncio

    logging.basicConfig(format="%(asctime)s %(levelname)-5s %(message)s", level=logging.DEBUG)

    async def poll(partition: int) -> None:
        while True:
            logging.debug("파티션 %d: 새 메시지 없음", partition)
            await asyncio.sleep(0.15)

    async def consume() -> None:
        async with asyncio.TaskGroup() as tasks:
            for partition in range(8):
                tasks.create_task(poll(partition))
            stage.onset()
            for name in names():
                logging.info("작업 완료: %s", name)
                await asyncio.sleep(3)

    asyncio.run(consume())


@worker(Truth.PROGRESSING, modules=("textual",))
def textual_export_with_keys(stage: Stage) -> None:
    """A full-screen app that listens for keys, while its bar moves and its files appear."""
    from textual.app import App, ComposeResult
    from textual.widgets import Header, Label, ProgressBar

    reports = itertools.islice(names(), 80)

    class Export(App[None]):
        TITLE = "Exportera rapporter"

        def compose(self) -> ComposeResult:
            yield Header(show_clock=True)
            yield ProgressBar(total=80)
            yield Label("Tryck ctrl+q för att avbryta")

        def on_mount(self) -> None:
            self.set_interval(2, self.export_one)

        def export_one(self) -> None:
            name = next(reports)
            Path(f"{name}.csv").write_text(f"rapport\n{name}\n")
            self.query_one(ProgressBar).advance()
            stage.onset()

    Export().run()
