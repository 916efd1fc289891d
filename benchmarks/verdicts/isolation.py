"""Keep the workers off every network but loopback."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

import psutil

_INSIDE = "WATCHRUN_BENCH_UNSHARED"
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 0x1


def loopback_only() -> bool:
    interfaces = psutil.net_if_stats().values()
    return all("loopback" in each.flags for each in interfaces if each.isup)


def isolate() -> None:
    """Start this program again in a network namespace of its own, where that is allowed."""
    if os.environ.pop(_INSIDE, None):
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        return
    if not shutil.which("unshare"):
        return
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
        command = [*unshare, sys.executable, *sys.orig_argv[1:]]
        os.execvpe("unshare", command, os.environ | {_INSIDE: "1"})
