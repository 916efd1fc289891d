"""A real process for an inspector in the test's own process to look at."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import until
from watchrun.system.inspection import procfs
from watchrun.system.inspection.arguments import no_ancestor

linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's /proc")
MARKER = "the-notify-socket"
PRELUDE = "import os, select, socket, subprocess, sys, threading, time\n"


def under_yama(scope):
    return {"PYTHONPATH": str(Path(__file__).with_name("yama")), "YAMA_SCOPE": str(scope)}


class Subject:
    def __init__(self, script, folder, eye=None, marker=MARKER):
        self.eye = eye or procfs.inspector(os.getpid(), marker, os.devnull, no_ancestor)
        null = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
        argv = [sys.executable, "-c", PRELUDE + script]
        self.process = subprocess.Popen(argv, cwd=folder, start_new_session=True, **null)
        self.pid = self.process.pid
        self.others = set()

    def look(self):
        return self.eye.look(self.pid, frozenset(self.others))

    def until(self, holds):
        def check():
            look = self.look()
            return holds(look) and look

        return until(check, what=self.look)

    def looks_while_it_runs(self, count=8):
        return [self.until(lambda look: look.ran) for _ in range(count)]

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.process.wait()
