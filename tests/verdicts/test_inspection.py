"""Looking at a real process through /proc, when the kernel withholds the name of its wait."""

import os
import subprocess
import sys

import pytest

from harness import until
from watchrun.core.stored.samples import On, Unread
from watchrun.system.inspection import threads
from watchrun.system.inspection.choose import inspector
from watchrun.system.inspection.process import LinuxProcess

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux names waits")
DEADLOCK = """
import sys, threading
lock = threading.Lock()
lock.acquire()
sys.stdin.readline()
lock.acquire()
"""


@pytest.fixture
def worker():
    with subprocess.Popen([sys.executable, "-c", DEADLOCK], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


@pytest.fixture
def look(worker):
    eye = inspector(os.getpid(), "no such run", os.devnull)
    return lambda: eye.look(worker.pid, frozenset())


def reaches(worker, on):
    until(lambda: threads.kind_of(threads.channel(f"/proc/{worker.pid}")) is on)


def deadlock(worker):
    worker.stdin.write(b"\n")
    worker.stdin.flush()
    reaches(worker, On.LOCK)


def unnamed(look):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "channel", lambda task: b"")
        return look()


def test_a_wait_that_had_no_name_yet_is_read_again_though_the_process_never_runs(worker, look):
    deadlock(worker)
    assert [wait.on for wait in unnamed(look).tree.waits] == [On.OTHER]
    later = look()
    assert [wait.on for wait in later.tree.waits] == [On.LOCK]
    assert not later.unread and not later.ran


def test_one_nameless_wait_leaves_nothing_unread(worker, look):
    reaches(worker, On.EMPTY_PIPE)
    look()
    deadlock(worker)
    assert not unnamed(look).unread


def test_a_kernel_that_never_names_a_wait_leaves_waits_unread(worker, look):
    deadlock(worker)
    assert [*unnamed(look).unread] == [*unnamed(look).unread] == [Unread.WAITS]


def test_a_descriptor_that_is_reused_between_two_reads_is_no_write(tmp_path, monkeypatch):
    (tmp_path / "read").touch()
    real = os.lstat
    with open(tmp_path / "read") as read, open(tmp_path / "written", "w") as written:

        def reused_just_before(path):
            if path == f"/proc/{os.getpid()}/fd/{read.fileno()}":
                os.dup2(written.fileno(), read.fileno())
            return real(path)

        monkeypatch.setattr(os, "lstat", reused_just_before)
        writing = LinuxProcess(os.getpid(), 0, None, lambda *_: None).writing
    assert str(tmp_path / "written") in writing and str(tmp_path / "read") not in writing
