"""Looking at a real process through /proc, when the kernel withholds the name of its wait."""

import os
import subprocess
import sys

import pytest

from harness import until
from watchrun.core.stored.samples import On, Unread
from watchrun.system.inspection import threads
from watchrun.system.inspection.choose import inspector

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
