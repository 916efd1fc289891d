"""Workers that ask a question. Each adds the answers that it gets to the file `heard`."""

import shlex
from pathlib import Path

from harness import tool
from views.tools import required

ASKS = "while printf 'Delete it? [y/N] '; read -r it; do printf '%s\\n' \"$it\" >>heard; done"

SECRET = "correct horse <b>"
ASKS_FOR_A_PASSWORD = """
import getpass, hashlib
secret = getpass.getpass("Password: ")
print(hashlib.sha256(secret.encode()).hexdigest(), file=open("heard", "a"), flush=True)
input("Signed in. What is your name? ")
"""

# It takes a letter without Enter, and would take an Enter for yes.
ASKS_FOR_ONE_KEY = """
import os, tty
tty.setcbreak(0)
for question in "Keep the backup? [Y/n] ", "Wipe the disk? [Y/n] ", "Go on? [Y/n] ":
    print("\\n" + question, end="", flush=True)
    print(repr(os.read(0, 1).decode()), file=open("heard", "a"), flush=True)
"""

ASKS_FOR_ANY_KEY = """
import os, tty
tty.setcbreak(0)
for purpose in "continue", "wipe the disk":
    print("\\nPress any key to", purpose, end="", flush=True)
    print(os.read(0, 9), file=open("heard", "a"), flush=True)
"""

TAKES_ONLY_DIGITS = """
import os, tty
tty.setraw(0)
os.write(1, b"How many? ")
while (key := os.read(0, 1)) != b"\\r":
    os.write(1, key * key.isdigit())
print("Enter", file=open("heard", "a"), flush=True)
"""

SHOWS_A_MENU = """
import curses
def main(screen):
    curses.curs_set(0)
    curses.init_pair(1, curses.COLOR_GREEN, curses.COLOR_BLACK)
    options, at = ["staging", "production", "nowhere"], 0
    while True:
        screen.erase()
        screen.addstr(1, 2, "Where shall it be deployed?", curses.A_BOLD)
        for n, option in enumerate(options):
            chosen = n == at
            screen.addstr(3 + n, 2, ("> " if chosen else "  ") + option, curses.color_pair(chosen))
        key = screen.getch()
        at = (at + (key == curses.KEY_DOWN) - (key == curses.KEY_UP)) % len(options)
        if key == 10:
            return print(options[at], file=open("heard", "a"), flush=True)
curses.wrapper(main)
"""

DESCRIBES_ITS_ROW = r"""
import os, tty
tty.setcbreak(0)
rows, at, key = {"red": "warm", "blue": "cold"}, "red", b""
while key != b"\n":
    at = "blue" if key else at
    shown = (f"> {row} - {hint}" if row == at else f"  {row}" for row, hint in rows.items())
    print("\033[?25l\033[H\033[JWhich colour?", *shown, sep="\n", flush=True)
    key = os.read(0, 9).replace(b"\r", b"\n")
print(at, file=open("heard", "a"), flush=True)
"""

TAKES_ANY_KEY = """
import os, tty
tty.setraw(0)
with open("keys", "ab", buffering=0) as keys:
    os.write(1, b"listening")
    while True:
        keys.write(os.read(0, 99))
"""

# It waits for the file `go` halfway, and then fails.
LONG_GATE = (
    "i=0; while [ $i -lt 400 ]; do i=$((i+1)); printf '\\033[32mcase %s ok\\033[0m\\n' $i; done;"
    " until [ -e go ]; do sleep 0.1; done; printf '\\033[31mFAILED %s\\033[0m\\n' totals; exit 1"
)

# Real prompt libraries. `heard` takes what the question's call returns.
_PYTHON = """
import questionary as q
from InquirerPy import inquirer as i
from InquirerPy.separator import Separator
def heard(answer):
    print(answer, file=open("heard", "a"), flush=True)
"""
_NODE = """
import { appendFileSync } from "node:fs";
import { createRequire } from "node:module";
const load = (name) => import(createRequire(process.env.PROMPTS + "/").resolve(name));
const [p, c] = await Promise.all([load("@inquirer/prompts"), load("@clack/prompts")]);
const e = (await load("enquirer")).default;
const heard = (answer) => appendFileSync("heard", `${answer}\\n`);
"""
NODE_FOLDER = Path(__file__).with_name("node")


def ask(box, *questions, flags=()):
    """Starts a worker with these calls: of `q` or `i` in Python, or `p`, `c` or `e` in Node."""
    if questions[0][0] in "qi":
        source = _PYTHON + "".join(f"heard({call})\n" for call in questions)
        return box.detach(source, *flags, python=True)
    installed = NODE_FOLDER / "node_modules"
    required(installed if installed.is_dir() else None, f"run `npm install` in {NODE_FOLDER}")
    source = _NODE + "".join(f"heard(await {call});\n" for call in questions)
    script = shlex.join(["exec", tool("node"), "--input-type=module", "-e", source])
    box.detach(script, *flags, PROMPTS=str(NODE_FOLDER), LANG="C.UTF-8")


def prompt(box, after=None):
    """The prompt that waits, once it is another than `after`."""
    passed = after and after["id"]
    return box.until(lambda run: run["prompt"] and run["prompt"]["id"] != passed)["prompt"]


# Once the file `go` exists, it keeps writing files while its question waits.
ASKS_WHILE_IT_WORKS = """
import getpass, itertools, os, threading, time
def work():
    for n in itertools.count():
        time.sleep(0.3)
        if os.path.exists("../go"):
            open(f"part{n}.txt", "w").write(os.urandom(99).hex())
threading.Thread(target=work, daemon=True).start()
print(getpass.getpass("Password: "), file=open("heard", "a"), flush=True)
"""


def set_to_work(box):
    (box.root / "go").touch()
    box.until_state("progressing")
