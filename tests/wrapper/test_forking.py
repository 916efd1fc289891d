"""The first supervisor may be a fork of the keeper. It must behave as a new interpreter does."""

import os
import signal
import sys

import psutil
import pytest

from harness import HANGS, WATCHRUN, stopped, until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
CHILD = """
import os, sys
from watchrun.system.forking import fork_package
error = os.open("error", os.O_WRONLY | os.O_CREAT)
pid = fork_package("helper", ["one"], (None, error, error))
print(os.getsid(pid) == pid, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
"""


def judging_supervisor(box):
    return psutil.Process(box.until_state("stalled")["pids"]["supervisor"])


def traits(process):
    with open(f"/proc/{process.pid}/status") as status:
        masks = [line for line in status if line.startswith(("SigBlk", "SigIgn"))]
    return masks, process.terminal(), os.getsid(process.pid) == process.pid, process.name()


@linux_only
def test_the_first_supervisor_holds_nothing_of_the_keepers(box):
    wrapped = f'trap "" HUP; exec 7>given; exec {WATCHRUN} --name job --stall-after 1s -- "$@"'
    box.terminal("sh", "-c", wrapped, "sh", "sh", "-c", HANGS)
    first = judging_supervisor(box)
    first.suspend()
    until(lambda: stopped(first.pid))
    forked, held = (
        traits(first),
        [os.readlink(each) for each in os.scandir(f"/proc/{first.pid}/fd")],
    )
    box.tell("reload")
    assert forked == traits(judging_supervisor(box))
    assert not [each for each in held if each.endswith(("/lock", "/given")) or "pipe:" in each]


def test_a_kill_by_the_workers_words_would_spare_the_supervisor(box):
    box.start(HANGS, "--stall-after", "1s")
    supervisor = judging_supervisor(box)
    assert "watchrun.supervisor" in supervisor.cmdline()
    assert HANGS not in supervisor.cmdline()
    assert supervisor in box.processes()  # its environment is whole


def test_the_first_supervisor_ends_on_a_term_and_the_worker_does_not(box):
    box.start(HANGS, "--stall-after", "1s")
    judging_supervisor(box).send_signal(signal.SIGTERM)
    assert "SIGTERM" in box.until_event("supervisor_failed")["message"]
    box.release()
    assert box.until(lambda run: run["ended_at"])["exit_code"] == 0


def test_a_file_in_the_folder_shadows_none_of_the_supervisors_modules(box):
    (box.work / "pyte.py").write_text("raise SystemExit('the wrong pyte')")
    flags = "--name", "job", "--stall-after", "1s"
    box.terminal(sys.executable, "-m", "watchrun", *flags, "--", "sh", "-c", HANGS)
    box.until_state("stalled")
    assert "supervisor_failed" not in box.kinds()


@linux_only
@pytest.mark.parametrize(
    ("source", "status", "last_line"),
    [
        ("import sys; print(sys.argv[1:], flush=True)", 0, "['one']"),
        ("raise ValueError('no such row')", 1, "ValueError: no such row"),
    ],
)
def test_a_fork_ends_as_the_module_would_and_never_returns(box, source, status, last_line):
    (package := box.root / "packages" / "helper").mkdir(parents=True)
    (package / "__main__.py").write_text(source)
    result = box.run(sys.executable, "-c", CHILD, PYTHONPATH=str(package.parent))
    assert result.stdout.decode() == f"True {status}\n"
    assert box.lines("error")[-1] == last_line
