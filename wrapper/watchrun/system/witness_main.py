"""The program of the signal witness; see witness.py.

Its arguments are `rests` or `stays`, and the module path. Its stdin and stdout are lines from the
relay and the keeper. A question is one byte: `ASKS` plus a signal's number or `LIST`. It ends when
both lines have closed.
"""

import os
import select
import signal
import sys

TITLE = "signal-witness"  # `pkill -f watchrun` must miss it, or would pass for a signal to the job
LIST, ASKS, END, WAKE = 0, 128, b"\0", b"\n"
RESTS_AFTER = 2.0
# The shell's script is in the environment, where no `pkill -f` sees its paths.
PROGRAM = "WITNESS"
SHELL = ("/bin/sh", "-c", 'eval "$WITNESS"', TITLE)


def _answer(question: int) -> bytes:
    pending = signal.sigpending()
    if question == LIST:
        return bytes(pending)
    return bytes([signal.sigwait([question])]) if question in pending else b""


def _serve(lines: list[int], timeout: float | None) -> bool:
    """False if nothing came in that time."""
    ready = select.select(lines, (), (), timeout)[0]
    for line in ready:
        try:
            (question,) = os.read(line, 1)
            if question >= ASKS:
                os.write(line, _answer(question - ASKS) + END)
        except (OSError, ValueError):  # that line has closed
            lines.remove(line)
    return bool(ready)


def main() -> None:
    for number in signal.pthread_sigmask(signal.SIG_BLOCK, ()):
        signal.signal(number, lambda *_: None)  # macOS drops a signal that would be ignored
    lines = [0, 1]
    _serve(lines, 0)  # a question that woke us comes before the title
    sys.path[:] = sys.argv[2:]
    from watchrun.system.title import set_title

    set_title(TITLE, TITLE)
    while lines:
        may_rest = sys.argv[1] == "rests" and len(lines) == 2
        if not _serve(lines, RESTS_AFTER if may_rest else None):
            os.execv(SHELL[0], SHELL)


if __name__ == "__main__":
    main()
