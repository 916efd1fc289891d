"""The programs in the pictures. The name that it is started under chooses one."""

import itertools
import os
import socket
import sys
import threading
import time
from pathlib import Path


def agent():
    """Works for a while, then deadlocks behind a spinner that keeps turning."""
    steps = (
        ("Read", "billing/invoice.py (412 lines)"),
        ("Search", "apply_discount: 9 matches in 4 files"),
        ("Edit", "billing/invoice.py (+38 -61)"),
        ("Edit", "billing/discounts.py (+54)"),
        ("Test", "tests/test_invoice.py: 31 passed"),
        ("Edit", "billing/ledger.py (+12 -7)"),
    )
    threading.Thread(target=spin, daemon=True).start()
    for verb, what in steps:
        os.write(1, f"\r\x1b[K\x1b[32m●\x1b[0m \x1b[1m{verb:7}\x1b[0m{what}\n".encode())
        if verb == "Edit":
            Path(what.split()[0].replace("/", "_")).write_text(what)
        time.sleep(4)
    threading.Event().wait()


def spin():
    started = time.monotonic()
    for glyph in itertools.cycle("|/-\\"):
        elapsed = time.monotonic() - started
        os.write(1, f"\r\x1b[K\x1b[33m{glyph} Thinking…\x1b[0m ({elapsed:.0f}s)".encode())
        time.sleep(0.1)


def migrate():
    print("Applying 0041_add_regions... \x1b[32mOK\x1b[0m")
    print("Applying 0042_split_addresses")
    print("\x1b[33mWarning:\x1b[0m 18,204 rows still have an address")
    input("Drop the column users.address? [y/N] ")


def fix():
    print("Replaced the sleep in test_checkout with a wait for the event")


def summarise():
    """Waits for a model that takes its time."""
    with socket.create_connection(("127.0.0.1", int(os.environ["MODEL_PORT"]))) as connection:
        print("Asking the model to summarise 214 tickets")
        connection.sendall(b"POST /v1/messages HTTP/1.1\r\nHost: localhost\r\n\r\n")
        connection.recv(1)


def train():
    for step in range(1, 5001):
        print(f"step {step}/5000  loss {2.4 / step**0.3:.4f}", flush=True)
        time.sleep(0.5)


def lint():
    print("All checks passed")


globals()[Path(sys.argv[0]).stem]()
