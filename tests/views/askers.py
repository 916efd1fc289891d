"""Workers that ask a question. Each adds the answers that it gets to the file `heard`."""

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
