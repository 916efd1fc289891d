"""Stuck, and trying the same thing again and again."""

import json
import logging
import time
from pathlib import Path

from ..corpus import Truth, worker
from ..props import refusing_port
from ..stage import Stage
from .projects import new_repository, write


@worker(Truth.STUCK, tools=("git",), onset_text="index.lock")
def git_stale_index_lock(stage: Stage) -> None:
    """A script retries `git add` against a lock file that no process owns."""
    new_repository()
    write({"CHANGELOG.md": "# 2.4.0\n", ".git/index.lock": ""})
    script = """
    until git add CHANGELOG.md; do
        echo "[$(date +%T)] git falló; intento n.º $((++n)) (llevamos ${SECONDS}s)"
        sleep 2
    done
    """
    stage.become("bash", "-c", script)


@worker(Truth.STUCK, tools=("wget",), onset_text="refused")
def wget_refused_for_ever(stage: Stage) -> None:
    """Nothing listens on the port, and wget has no limit on its tries."""
    retry = ("--retry-connrefused", "--tries=0", "--waitretry=2")
    stage.become("wget", *retry, f"http://127.0.0.1:{refusing_port()}/weights.bin")


_RESTARTER = """\
const { spawn } = require("child_process");
const fs = require("fs");
function start() {
  const child = spawn(process.execPath, ["server.js"], { stdio: "inherit" });
  fs.writeFileSync("server.pid", `${child.pid}\\n`);
  console.log(`${new Date().toISOString()} [api] started with pid ${child.pid}`);
  child.on("exit", (code) => {
    console.log(`${new Date().toISOString()} [api] exited with code ${code}`);
    setTimeout(start, 2000);
  });
}
start();
"""


@worker(Truth.STUCK, tools=("npm", "node"), onset_text="MODULE_NOT_FOUND")
def npm_start_crash_loop(stage: Stage) -> None:
    """The server lacks a module, and dies in the same way under each new PID."""
    manifest = {"name": "api", "version": "1.0.0", "scripts": {"start": "node restart.js"}}
    write({"package.json": json.dumps(manifest), "restart.js": _RESTARTER})
    write({"server.js": 'require("./config/production");\n'})
    stage.become("npm", "start", "--offline", "--no-update-notifier")


_WAITS_FOR_PORT = """\
use IO::Socket::INET;
$| = 1;
fork or die "Datei db.conf fehlt, Datenbank wird beendet\\n";
sleep 1;
print "Warte auf die Datenbank ";
until (IO::Socket::INET->new("127.0.0.1:$ARGV[0]")) { print "."; sleep 1 }
"""


@worker(Truth.STUCK, tools=("perl",), onset_text="Warte auf")
def perl_dots_for_dead_server(stage: Stage) -> None:
    """Each dot is a refused connection, to a server that died at once and is now a zombie."""
    Path("start.pl").write_text(_WAITS_FOR_PORT)
    stage.become("perl", "start.pl", str(refusing_port()))


@worker(Truth.STUCK)
def pagination_never_ends(stage: Stage) -> None:
    """Every request succeeds, but with the same cursor, the same page and the same total."""
    import urllib.request

    logging.basicConfig(format="%(relativeCreated)7d %(levelname)s %(message)s", level=logging.INFO)
    seen: set[int] = set()
    cursor = ""
    while True:
        started = time.monotonic()
        with urllib.request.urlopen(f"{stage.url}/service/same-page/?after={cursor}") as response:
            page = json.load(response)
        logging.info("GET ?after=%s 200 OK %.1fms", cursor, (time.monotonic() - started) * 1000)
        seen.update(page["items"])
        cursor = page["next"]
        Path("checkpoint.json").write_text(json.dumps({"cursor": cursor, "saved": time.time()}))
        logging.info("已同步 %d 条记录，继续下一页", len(seen))
        time.sleep(0.8)
