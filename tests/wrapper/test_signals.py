"""Signals and process groups are as without the prefix."""

import os
import shlex
import signal
import sys

import psutil
import pytest

from harness import HANGS, alive, stopped, tool, until
from watchrun.system.platform import PLATFORM
from watchrun.system.witness import Witness

both_ways = pytest.mark.parametrize("on_terminal", [False, True], ids=["pipes", "terminal"])
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="macOS has fewer signals")

# A parent and its child. Each notes every signal that it gets, by number.
LISTENERS = """
    import os, signal
    heard = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD}
    signal.pthread_sigmask(signal.SIG_BLOCK, heard)
    name = "parent" if os.fork() else "child"
    print(os.getpid(), file=open(name + ".pid", "w"), flush=True)
    while True:
        print(int(signal.sigwait(heard)), file=open(name, "a"), flush=True)
"""


def listeners(box, prefix, on_terminal):
    job = box.job(f"exec {prefix} {box.script('listen.py', LISTENERS)}", on_terminal)
    box.until_pid("parent.pid"), box.until_pid("child.pid")
    return job


def heard(box, job, name):
    """All that it has got. PROF has a higher number than those tested, so it arrives last."""
    os.killpg(job, signal.SIGPROF)
    until(lambda: str(int(signal.SIGPROF)) in box.lines(name))
    os.kill(job, signal.SIGIO)  # the relay passes signals on in turn
    until(lambda: str(int(signal.SIGIO)) in box.lines("parent"))
    return [n for n in map(int, box.lines(name)) if n not in (signal.SIGPROF, signal.SIGIO)]


@linux_only
@both_ways
def test_every_signal_to_its_pid_reaches_the_worker_alone_and_once(box, prefix, on_terminal):
    job = listeners(box, prefix, on_terminal)
    left_out = {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD, signal.SIGPROF, signal.SIGIO}
    numbers = sorted(signal.valid_signals() - left_out)
    for count, number in enumerate(numbers, 1):
        os.kill(job, number)
        box.until_lines("parent", count)
    assert heard(box, job, "parent") == numbers
    assert heard(box, job, "child") == []


@both_ways
def test_a_signal_to_the_job_reaches_its_children_too_and_once(box, prefix, on_terminal):
    job = listeners(box, prefix, on_terminal)
    numbers = [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGALRM]
    for count, number in enumerate(numbers, 1):
        os.killpg(job, number)
        box.until_lines("parent", count), box.until_lines("child", count)
    assert heard(box, job, "parent") == heard(box, job, "child") == numbers


def test_a_signal_that_the_worker_sends_its_job_at_once_does_not_come_back(box, prefix):
    script = "trap 'echo got' USR1; kill -USR1 0; sleep 0.6; true"
    assert box.bash(f"exec {prefix} sh -c {shlex.quote(script)}").stdout == b"got\n"


def test_nor_does_it_when_the_worker_runs_before_its_keeper_does(box):
    (box.work / "sitecustomize.py").write_text(
        "import os, time\n"
        "def slow_for_parents(pid, group, real=os.setpgid):\n"
        "    time.sleep(0.5 if pid else 0), real(pid, group)\n"
        "os.setpgid = slow_for_parents\n"
    )
    script = "trap 'echo got' USR1; kill -USR1 0; sleep 1.5; true"
    result = box.watchrun("--", "sh", "-c", script, PYTHONPATH=str(box.work))
    assert result.stdout == b"got\n"


def test_a_signal_that_comes_as_the_run_ends_can_still_be_asked_about():
    witness = Witness()
    witness.start(), witness.close_its_ends(), witness.keeper_line.close()
    witness.end(), witness.await_end()
    with witness.relay_line:
        assert not witness.also_got(signal.SIGTERM)


@both_ways
def test_each_of_several_terms_arrives(box, prefix, on_terminal):
    job = listeners(box, prefix, on_terminal)
    for count in (1, 2, 3):
        os.kill(job, signal.SIGTERM)
        box.until_lines("parent", count)
    assert heard(box, job, "parent") == [signal.SIGTERM] * 3


@linux_only
def test_queued_signals_all_arrive(box, prefix):
    job = listeners(box, prefix, on_terminal=False)
    for _ in range(20):
        os.kill(job, signal.SIGRTMIN)
    box.until_lines("parent", 20)
    assert heard(box, job, "parent") == [signal.SIGRTMIN] * 20


def test_a_signal_that_was_ignored_reaches_a_worker_that_asks_for_it(box, prefix):
    source = """
        import os, signal
        signal.signal(signal.SIGHUP, lambda *_: print(1, file=open("got", "a"), flush=True))
        print(os.getpid(), file=open("pid", "w"), flush=True)
        while True: signal.pause()
    """
    job = box.job(f"trap '' HUP; exec {prefix} {box.script('reloads.py', source)}")
    box.until_pid()
    os.kill(job, signal.SIGHUP)
    assert box.until_lines("got") == ["1"]


@both_ways
def test_a_term_to_every_process_called_watchrun_arrives_once(box, on_terminal):
    job = listeners(box, "watchrun --name job --", on_terminal)
    pids = box.until(lambda run: run["pids"]["supervisor"])["pids"]
    named = lambda: {p.pid for p in box.processes() if "watchrun" in p.name()}  # noqa: E731
    until(lambda: named() <= {pids["relay"], pids["keeper"]})
    for pid in (pids["keeper"], pids["relay"]):
        os.kill(pid, signal.SIGTERM)
    box.until_lines("parent")
    assert heard(box, job, "parent") == [signal.SIGTERM]


def test_a_term_to_the_keeper_alone_reaches_the_worker(box):
    box.job("exec watchrun --name job -- sh -c 'echo $$ >pid; exec sleep 99'")
    box.until_pid()
    os.kill(box.until(lambda run: run["pids"]["keeper"])["pids"]["keeper"], signal.SIGTERM)
    assert box.until(lambda run: run["ended_at"])["exit_code"] == 128 + signal.SIGTERM


@both_ways
def test_timeout_ends_the_child_that_a_trap_waits_for(box, prefix, on_terminal):
    script = "trap 'echo x >cleaned; exit 1' TERM; sh -c 'echo $$ >pid; exec sleep 99'"
    (box.work / "script").write_text(script)
    timeout = box.job(f"exec {tool('timeout')} 99 {prefix} bash script", on_terminal)
    box.until_pid()
    os.kill(timeout, signal.SIGALRM)  # its time is up
    assert box.until_lines("cleaned") == ["x"]


@both_ways
def test_a_term_to_its_pid_leaves_the_children_running(box, prefix, on_terminal):
    box.job(
        f"{prefix} sh -c 'sleep 99 & echo $! >pid; wait' <&0 & echo $! >top; wait $!;"
        " echo $? >status; sleep 99",
        on_terminal,
    )
    child = box.until_pid()
    os.kill(box.until_pid("top"), signal.SIGTERM)
    assert (box.until_lines("status"), alive(child)) == (["143"], True)


@both_ways
def test_a_kill_to_the_job_ends_all_of_it(box, prefix, on_terminal):
    job = box.job(
        f"exec {prefix} sh -c 'trap \"\" HUP; sleep 99 & echo $! >pid; wait'", on_terminal
    )
    child = box.until_pid()
    os.killpg(job, signal.SIGKILL)
    until(lambda: not alive(child))
    if prefix:
        assert box.until(lambda run: run["phase"] == "ended")["exit_code"] == 128 + signal.SIGKILL


@both_ways
def test_a_kill_to_its_pid_ends_the_worker_alone(box, prefix, on_terminal):
    prefix = prefix.replace("watchrun", "watchrun --kill-after 0.2s")
    script = 'trap "" HUP; sleep 99 & echo $$ $! >pids; wait'
    job = box.job(f"exec {prefix} sh -c '{script}'", on_terminal)
    worker, child = map(int, box.until_lines("pids")[0].split())
    os.kill(job, signal.SIGKILL)
    until(lambda: not alive(worker))
    assert alive(child)


def test_stop_and_cont_to_the_job_reach_the_worker(box, prefix):
    job = box.job(f"exec {prefix} sh -c 'echo $$ >pid; exec sleep 99'")
    worker = box.until_pid()
    os.killpg(job, signal.SIGSTOP)
    until(lambda: stopped(worker))
    os.killpg(job, signal.SIGCONT)
    until(lambda: not stopped(worker))


def test_a_cont_to_the_job_does_not_undo_a_pause(box):
    job = box.job("exec watchrun --name job -- sh -c 'echo $$ >pid; exec sleep 99'")
    worker = box.until_pid()
    box.tell("pause")
    os.killpg(job, signal.SIGCONT)
    until(lambda: stopped(worker))
    box.tell("resume")
    assert not stopped(worker)


@pytest.mark.parametrize("name", ["TERM", "INT"])
def test_a_worker_that_a_signal_to_the_job_ends_is_not_restarted(box, name):
    flags = "--name job --restart on-failure --backoff 0"
    script = f'trap "exit 9" {name}; echo $$ >>pid; while :; do sleep 9 & wait; done'
    job = box.job(f"exec watchrun {flags} -- sh -c '{script}'")
    box.until_pid()
    os.killpg(job, signal.Signals[f"SIG{name}"])
    run = box.until(lambda run: run["ended_at"])
    assert (run["exit_status"], run["attempt"]) == (9, 1)


def test_with_no_terminal_the_worker_is_in_its_callers_group_and_session(box, prefix):
    ids = box.script("ids.py", "import os; print(os.getpgrp(), os.getsid(0))")
    callers, workers = box.bash(f"{ids}; {prefix} {ids}; true").stdout.splitlines()
    assert workers == callers


@both_ways
def test_a_scripts_command_can_start_a_session(box, prefix, on_terminal):
    worker = box.script("leader.py", "import os; os.setsid(); raise SystemExit(7)")
    box.job(f"{prefix} {worker}; echo $? >status", on_terminal)
    assert box.until_lines("status") == ["7"]


def test_a_worker_that_makes_its_own_group_still_hears_the_job(box, prefix):
    source = """
        import os, time
        os.getpgrp() == os.getpid() or os.setpgid(0, 0)
        print(os.getpid(), file=open("pid", "w"), flush=True)
        time.sleep(99)
    """
    job = box.job(f"exec {prefix} {box.script('group.py', source)}")
    worker = box.until_pid()
    os.killpg(job, signal.SIGUSR1)
    until(lambda: not alive(worker))


def test_its_exit_hangs_up_on_no_stopped_neighbour(box, prefix):
    box.job(f"sleep 99 & kill -STOP $!; {prefix} sh -c 'sleep 9 &'; sleep 0.2; echo x >on; wait")
    assert box.until_lines("on") == ["x"]


@linux_only
def test_a_keeper_that_is_killed_in_a_pause_hangs_up_on_no_caller(box):
    box.job("watchrun --name job -- sh -c 'echo $$ >pid; exec sleep 99'; echo $? >status")
    worker = box.until_pid()
    box.tell("pause")
    os.kill(box.status()["pids"]["keeper"], signal.SIGKILL)
    assert box.until_lines("status") == ["125"]
    assert not stopped(worker)


@pytest.mark.parametrize(
    "command", ["{} </dev/null >log 2>&1", "bash -c '{}; true'"], ids=["redirected", "script"]
)
def test_ctrl_z_fg_and_ctrl_c_work_where_the_keyboard_is_not_taken(box, prefix, command):
    (box.work / "work").write_text("echo $$ >pid; exec sleep 99")
    shell = box.shell()
    shell.type(command.format(f"{prefix} sh work") + "\n")
    worker = box.until_pid()
    for times in (1, 2):
        shell.type("\x1a")
        shell.shows("Stopped", times)
        until(lambda: stopped(worker))
        shell.type("fg\n")
        until(lambda: not stopped(worker))
        until(lambda: not any(stopped(p.pid) for p in psutil.Process(shell.pid).children(True)))
        if prefix:
            box.until(lambda run: run["phase"] == "running")
    shell.type("\x03")
    until(lambda: not alive(worker))
    shell.type("echo status $?\n")
    assert shell.shows("status 130")


SLOW_RELAY = """
import os, signal, time
from watchrun.cli.main import main
from watchrun.relay.job import Job

def held(real, until, only=None):
    def slow(job, *given):
        if given[:1] == only:
            open(f"before-{until}", "w").write("x\\n")
            while not os.path.exists(until):
                time.sleep(0.01)
        return real(job, *given)
    return slow

Job.suspend = held(Job.suspend, "stop", ())
Job._on_arrival = held(Job._on_arrival, "hear", (signal.SIGCONT,))
real = Job._retake_terminal
Job._retake_terminal = lambda job: (real(job), open("retaken", "a").write("x\\n"))
main()
"""


@pytest.mark.parametrize("order", [("hear", "stop"), ("stop", "hear")])
def test_fg_may_come_before_the_relay_has_stopped(box, order):
    """The script around it stops at once, and the shell waits only for that."""
    (box.work / "work").write_text("echo $$ >pid; exec sleep 99")
    shell = box.shell()
    shell.type(f"bash -c '{box.script('slow.py', SLOW_RELAY)} --name job -- sh work; true'\n")
    worker = box.until_pid()
    shell.type("\x1a")
    box.until_lines("before-stop")
    shell.shows("Stopped")
    shell.type("fg\n")
    box.until_lines("before-hear")
    for count, step in enumerate(order, 1):
        (box.work / step).touch()
        box.until_lines("retaken", count)
    until(lambda: not stopped(worker))
    shell.type("\x03")
    until(lambda: not alive(worker))


def test_an_editor_that_suspends_itself_suspends_the_script_around_it(box, prefix):
    (box.work / "editor").write_text("stty raw; echo up; head -c 1; stty -raw; echo; kill -TSTP 0")
    shell = box.shell()
    shell.type(f"sh -c '{prefix} sh editor; echo over $?'\n")
    shell.shows("up")
    shell.type("z")
    shell.shows("Stopped")
    shell.type("fg\n")
    assert shell.shows("over 0")


def test_a_shell_as_a_scripts_worker_keeps_its_own_job_control(box, prefix):
    terminal = box.terminal("sh", "-c", f"{prefix} bash --norc -i; echo over $?", PS1="inner$ ")
    terminal.shows("inner$ ")
    terminal.type("sh -c 'echo $$ >pid; exec sleep 99'\n")
    child = box.until_pid()
    terminal.type("\x03")
    until(lambda: not alive(child))
    terminal.shows("inner$ ", 2)
    terminal.type("exit 3\n")
    assert terminal.shows("over 3")


def test_a_term_ends_a_run_whose_reader_has_stopped_reading(box, prefix):
    box.job(f"({prefix} yes & echo $! >top; wait $!; echo $? >status) | ({HANGS})")
    top = box.until_pid("top")
    if prefix:
        box.until(lambda run: run["transport"] == "blocked")
    until(lambda: prefix or psutil.Process(top).name() == "yes")
    os.kill(top, signal.SIGTERM)
    assert box.until_lines("status") == ["143"]


@pytest.mark.skipif(not PLATFORM.has_linux_calls, reason="elsewhere it stays awake")
def test_a_witness_that_has_gone_back_to_rest_still_knows_each_signal_once():
    witness = Witness()
    witness.start(), witness.close_its_ends()
    process = psutil.Process(witness.pid)
    try:
        for number in (signal.SIGUSR1, signal.SIGWINCH):
            until(lambda: "python" not in process.exe())
            process.send_signal(number)
            assert witness.pending() == bytes([number])
            assert (witness.also_got(number), witness.also_got(number)) == (True, False)
    finally:
        witness.end(), witness.await_end(), witness.keeper_line.close(), witness.relay_line.close()
