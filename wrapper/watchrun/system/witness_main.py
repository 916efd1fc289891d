"""The program of the signal witness; see witness.py. Its arguments are the module path.

Its stdin and stdout are lines from the relay and the keeper. A question is one byte: a signal's
number, or `LIST`. It ends when both lines have closed.
"""

import os
import select
import signal
import sys

TITLE = "signal-witness"  # `pkill -f watchrun` must miss it, or would pass for a signal to the job
LIST, END = 0, b"\0"


def _answer(question: int) -> bytes:
    pending = signal.sigpending()
    if question == LIST:
        return bytes(pending)
    return bytes([signal.sigwait([question])]) if question in pending else b""


def _serve(lines: list[int], timeout: float | None) -> None:
    for line in select.select(lines, (), (), timeout)[0]:
        try:
            (question,) = os.read(line, 1)
            os.write(line, _answer(question) + END)
        except (OSError, ValueError):  # that line has closed
            lines.remove(line)


def main() -> None:
    for name in os.listdir("/dev/fd"):
        os.closerange(max(3, int(name)), int(name) + 1)
    for number in signal.pthread_sigmask(signal.SIG_BLOCK, ()):
        signal.signal(number, lambda *_: None)  # macOS drops a signal that would be ignored
    lines = [0, 1]
    _serve(lines, 0)  # a question that woke us comes before the title
    sys.path[:] = sys.argv[1:]
    from watchrun.system.title import set_title

    set_title(TITLE, TITLE)
    while lines:
        _serve(lines, None)


if __name__ == "__main__":
    main()
