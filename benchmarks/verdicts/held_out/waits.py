"""Waiting for a person or a reply, well within the timeout."""

import itertools
import sys
from urllib.parse import urlsplit

from ..corpus import Truth, worker
from ..prose import sentences
from ..stage import Stage
from .projects import git, new_repository, write


@worker(Truth.IDLE, tools=("git", "less"), onset_text="diff --git")
def git_diff_in_less(stage: Stage) -> None:
    """git is blocked on a full pipe, but only because its pager waits for a key."""
    new_repository()
    write({"MANUAL.md": "\n".join(itertools.islice(sentences(), 8000))})
    git("add", "MANUAL.md")
    stage.become("git", "diff", "--cached", GIT_PAGER="less")


@worker(Truth.IDLE, tools=("make", "bash"), onset_text="Devam edilsin mi")
def make_asks_beside_a_log(stage: Stage) -> None:
    """A recipe reads an answer from the terminal, while another job prints keep-alives over it."""
    rules = (
        "SHELL = bash\n"
        "release: confirm tunnel\n"
        "confirm:\n\t@read -p 'Canlı ortama dağıtılacak. Devam edilsin mi? (e/h) ' < /dev/tty\n"
        'tunnel:\n\t@while sleep 3; do echo "$$(date +%T) tünel açık"; done\n'
    )
    write({"Makefile": rules})
    stage.become("make", "-j2", "release")


@worker(Truth.IDLE, modules=("pytest",), onset_text="(Pdb)")
def pytest_drops_into_pdb(stage: Stage) -> None:
    """A test failed, and the debugger waits for a command."""
    write({"test_tax.py": "def test_rounds_half_up():\n    assert round(2.675, 2) == 2.68\n"})
    stage.become(sys.executable, "-m", "pytest", "--pdb", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


@worker(Truth.IDLE, modules=("prompt_toolkit",), onset_text="Επιλέξτε")
def prompt_toolkit_checklist(stage: Stage) -> None:
    """A full-screen dialog waits for keys, with no question mark and no prompt sign."""
    from prompt_toolkit.shortcuts import checkboxlist_dialog

    parts = [("db", "Βάση δεδομένων"), ("cache", "Προσωρινή μνήμη"), ("mail", "Αλληλογραφία")]
    checkboxlist_dialog("Εγκατάσταση", "Επιλέξτε υπηρεσίες", values=parts).run()


_FETCHES = """
let frame = 0;
const spinner = setInterval(() => {
  const glyph = "⣾⣽⣻⢿⡿⣟⣯⣷"[frame++ % 8];
  process.stdout.write(`\\r\\x1b[36m${glyph}\\x1b[0m Membuat laporan ${process.uptime() | 0} dtk`);
}, 100);
fetch(process.argv[1], { method: "POST", body: '{"year": 2024}' })
  .finally(() => clearInterval(spinner));
"""


@worker(Truth.IDLE, tools=("node",))
def node_fetch_under_spinner(stage: Stage) -> None:
    """An event loop has sent a request and has no answer yet, well within `remote`."""
    stage.become("node", "-e", _FETCHES, f"{stage.url}/service/silent")


@worker(Truth.IDLE, modules=("tqdm",))
def asyncio_last_replies_pending(stage: Stage) -> None:
    """Most requests came back; the bar rests while the last three wait, well within `remote`."""
    import asyncio

    from tqdm.asyncio import tqdm

    async def ask(number: int) -> None:
        await asyncio.sleep(number / 20)
        behaviour = "same-page" if number < 17 else "silent"
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(stage.url).port)
        writer.write(f"GET /service/{behaviour} HTTP/1.0\r\n\r\n".encode())
        await reader.read()
        writer.close()

    asyncio.run(tqdm.gather(*map(ask, range(20)), desc="Grading answers"))
