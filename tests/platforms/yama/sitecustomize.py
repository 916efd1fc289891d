"""Yama, for the Python processes that have this folder on PYTHONPATH.

YAMA_SCOPE=1 shows /proc/PID/syscall only to that process and its ancestors, and 2 to nobody else.
"""

import errno
import os
import re
import sys


def _lineage(pid):
    while pid:
        yield pid
        if os.environ["YAMA_SCOPE"] != "1":
            return
        with open(f"/proc/{pid}/stat", "rb") as stat:
            pid = int(stat.read().rpartition(b") ")[2].split()[1])


def _guard(event, arguments):
    if event == "open" and isinstance(path := arguments[0], str):
        found = re.fullmatch(r"/proc/(\d+)/(task/\d+/)?syscall", path)
        if found and os.getpid() not in _lineage(int(found[1])):
            raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))


sys.addaudithook(_guard)
