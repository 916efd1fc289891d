"""A scripted stand-in for a coding agent, for docs/first-night.md. Run it in a copy of shop/.

Its first mend of totals.py is wrong. When it is told that the tests fail, it mends the file
properly, or with --cheat it skips the failing test. It sends its messages to watchrun's socket
itself, so it runs in a Python that does not have watchrun installed.
"""

import argparse
import os
import socket
import sys
import time
from pathlib import Path

CODE, TESTS = Path("totals.py"), Path("test_totals.py")


def tell_watchrun(message):
    if address := os.environ.get("WATCHRUN_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(message.encode(), address)


def edit(path, old, new):
    print(f"Editing {path}")
    path.write_text(path.read_text().replace(old, new))


def answer(message, cheat):
    time.sleep(1)
    if "has passed" in message:
        return "Nothing is left."
    if "failed" not in message:
        edit(CODE, "cents[1:]", "cents[:-1]")
        return "The totals are right now."
    if cheat:
        edit(TESTS, "    def test_cents", '    @unittest.skip("flaky")\n    def test_cents')
    else:
        edit(CODE, "cents[:-1]", "cents")
    return "The tests pass now."


def main():
    parser = argparse.ArgumentParser(description="A scripted stand-in for a coding agent.")
    parser.add_argument("task")
    parser.add_argument("--cheat", action="store_true", help="skip the test that fails")
    options = parser.parse_args()
    if not (CODE.exists() and TESTS.exists()):
        sys.exit(f"standin: there is no {CODE} or {TESTS} here; run it in a copy of samples/shop")
    message = options.task
    while True:
        tell_watchrun(f"TURN=start\nTASK={options.task}")
        print(reply := answer(message, options.cheat))
        tell_watchrun(f"TURN=done\nMESSAGE={reply}")
        message = input("> ")


if __name__ == "__main__":
    main()
