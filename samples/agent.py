"""A pretend coding agent. It works, thinks, asks, goes in circles, and hangs behind a spinner.

    python samples/model.py 8400 &
    watchrun --stall-after 5s -- samples/agent.py 8400

It knows nothing of watchrun: every verdict comes from watching it.
"""

import contextlib
import itertools
import socket
import sys
import threading
import time

FILES = ["cart.py", "checkout.py", "prices.py", "tax.py", "coupons.py", "test_cart.py"]
GUESSES = itertools.cycle(
    [
        "Let me look again at",
        "I think that the cause is in",
        "Perhaps I misread",
        "I will retry",
        "Maybe it is",
    ]
)


@contextlib.contextmanager
def spinner(label):
    """Draw a spinner and a timer from another thread, whatever this one is doing."""
    done, began = threading.Event(), time.monotonic()

    def draw():
        for glyph in itertools.cycle("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"):
            seconds = int(time.monotonic() - began)
            print(f"\r\x1b[2K{glyph} {label}… ({seconds}s)", end="", flush=True)
            if done.wait(0.1):
                return print("\r\x1b[2K", end="", flush=True)

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def work():
    for name in FILES:
        print(f"Reading {name}", flush=True)
        time.sleep(0.8)


def think(port):
    with socket.create_connection(("127.0.0.1", port)) as model:
        with spinner("Thinking"):
            model.sendall(b"Why are the totals wrong?\n")
            words = model.recv(4096)
        while words:
            print(words.decode(), end="", flush=True)
            words = model.recv(4096)
    print()


def go_in_circles():
    for name in [*FILES, *FILES[:2]]:
        guess = next(GUESSES)
        print(f"{guess} {name}.\n  Run(pytest -q)\n  FAILED test_total: 10.01 != 10.00", flush=True)
        time.sleep(1.1)


def hang():
    lock = threading.Lock()
    with spinner("Applying the patch"), lock, lock:  # the second one never comes
        pass


if __name__ == "__main__":
    work()
    if len(sys.argv) > 1:  # the port of samples/model.py
        think(int(sys.argv[1]))
    if input("Apply the fix to checkout.py? [y/N] ").lower().startswith("y"):
        go_in_circles()
        hang()
