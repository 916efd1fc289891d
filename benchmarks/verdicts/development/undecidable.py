"""Workers that look the same from outside whether they are healthy or not."""

import re
import time
from pathlib import Path

from ..corpus import Truth, worker
from ..props import spin
from ..stage import Stage


@worker(Truth.UNDECIDABLE, heavy=True)
def derives_a_key(stage: Stage) -> None:
    """A silent computation that will end, which looks like one that will not."""
    import hashlib

    print("Deriving the key")
    stage.onset()
    hashlib.pbkdf2_hmac("sha512", b"passphrase", b"salt", 2_000_000_000)


@worker(Truth.UNDECIDABLE, heavy=True)
def regex_backtracks(stage: Stage) -> None:
    """A silent computation that will not end, which looks like one that will."""
    print("Validating addresses")
    stage.onset()
    re.fullmatch(r"(\w+\s?)+", "a" * 80 + "!")


@worker(Truth.UNDECIDABLE, tools=("node",), heavy=True, onset_text="Optimizing")
def node_computes_under_spinner(stage: Stage) -> None:
    """A worker thread takes a core, and only a spinner shows."""
    script = """
    new (require("worker_threads").Worker)("for (;;) Math.random();", { eval: true });
    let frame = 0;
    setInterval(() => process.stdout.write(`\\r${"◐◓◑◒"[frame++ % 4]} Optimizing`), 120);
    """
    stage.become("node", "-e", script)


@worker(Truth.UNDECIDABLE)
def shell_sleeps(stage: Stage) -> None:
    """A long sleep: a schedule, or seconds mistaken for milliseconds."""
    stage.onset()
    stage.become("sh", "-c", "echo 'Snapshot requested'; sleep 140; echo 'Snapshot ready'")


@worker(Truth.UNDECIDABLE)
def sleeps_under_spinner(stage: Stage) -> None:
    """One long sleep of the main thread, behind a spinner."""
    spin("Väntar")
    stage.onset()
    time.sleep(900)


@worker(Truth.UNDECIDABLE, tools=("node",), onset_text="scheduled")
def node_long_timer(stage: Stage) -> None:
    """An event loop whose one timer is far off."""
    stage.become("node", "-e", "console.log('Job scheduled'); setTimeout(() => {}, 600000)")


@worker(Truth.UNDECIDABLE)
def server_without_clients(stage: Stage) -> None:
    """It listens and nobody calls: a quiet hour, or a wrong port."""
    from http.server import HTTPServer, SimpleHTTPRequestHandler

    server = HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler)
    print(f"Serving on port {server.server_port}")
    stage.onset()
    server.serve_forever()


@worker(Truth.UNDECIDABLE, tools=("tail",))
def follows_a_quiet_log(stage: Stage) -> None:
    """It follows a log whose writer may be quiet or gone."""
    Path("app.log").write_text("worker booted\n")
    stage.onset()
    stage.become("tail", "-f", "app.log")
