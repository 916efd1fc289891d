"""The stranger: `bystander.py FOLDER COMMAND...`. It notes every signal that it is sent.

It starts watchrun as a script would, so it shares the relay's process group, session, terminal and
folder. No process is more likely to be hit by a careless signal.
"""

import contextlib
import fcntl
import os
import signal
import sys
import termios

from worker import note

UNHEARD = {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD}


def main(folder: str, *command: str) -> None:
    with contextlib.suppress(OSError):
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    for number in set(signal.Signals) - UNHEARD:
        signal.signal(number, lambda got, _: note(folder, "stranger", signal.Signals(got).name))
    pid = os.posix_spawn(command[0], command, os.environ)
    null = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1):
        os.dup2(null, fd)
    note(folder, "status", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    while True:
        signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
