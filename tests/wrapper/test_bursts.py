"""In a flood the relay delivers many chunks before it looks at them, and still misses nothing."""

import random
import sys

import pytest

from harness import WATCHRUN

FILL = "head -c 300000 /dev/zero | tr '\\0' x"


@pytest.mark.parametrize("blocking", [True, False])
def test_a_flood_reaches_the_terminal_and_the_log_byte_for_byte(box, blocking):
    """A terminal that another program has made non-blocking takes parts of writes, or none."""
    data = random.Random(1).randbytes(3_000_000).replace(b"\x1b", b"").replace(b"\n", b"")
    (box.work / "data").write_bytes(data)
    prepare = f"import os, sys; os.set_blocking(1, {blocking}); os.execv(sys.argv[1], sys.argv[1:])"
    command = WATCHRUN, "--name", "job", "--", "cat", "data"
    terminal = box.terminal(sys.executable, "-c", prepare, *command)
    assert (terminal.finish(), terminal.output) == (0, data)
    assert box.watchrun("logs", "job").stdout == data


def test_a_mode_set_within_a_flood_is_undone(box):
    terminal = box.start(f"({FILL}; printf '\\033[?1000h'; {FILL}) >data; cat data; kill -9 $$")
    terminal.finish()
    assert terminal.output.endswith(b"x\x1b[?1000l\x1b[0m")


def test_a_query_within_a_flood_is_answered_for_its_own_place(box):
    script = r"""
import os, sys, tty
tty.setraw(0)
sys.stdout.buffer.write(b"x" * 300_000 + b"\x1b[3;7H\x1b[6n" + b"x" * 300_000)
sys.stdout.flush()
print(os.read(0, 99)[1:].decode(), file=open("answer", "w"))
"""
    box.detach(script, python=True)
    assert box.until_lines("answer") == ["[3;7R"]


def test_a_notification_finds_a_gap_in_a_flood(box):
    window = r"""
import os, pty, sys
pid, terminal = pty.fork()
if not pid:
    os.execv(sys.argv[1], sys.argv[1:])
seen = b""
while b"\x1b]9;watchrun: job: stalled" not in seen:
    seen = seen[-99:] + os.read(terminal, 1 << 16)
"""
    flags = "--name", "job", "--stall-after", "1s", "--notify"
    command = WATCHRUN, *flags, "--", "yes", "error: connection refused"
    assert box.run(sys.executable, "-c", window, *command, SSH_CONNECTION="far").returncode == 0
