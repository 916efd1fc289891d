import os
import signal

import psutil
import pytest

from harness import EAGER, HANGS, WORKS, alive, escapee, stopped, until


def goes_on(box):
    return box.until_lines("count", len(box.lines("count")) + 2)


def replace_supervisor(box, number):
    old = box.until(lambda run: run["pids"]["supervisor"])["pids"]["supervisor"]
    os.kill(old, number)
    box.until(lambda run: run["pids"]["supervisor"] not in (None, old))
    return old


@pytest.mark.parametrize("portable", ["0", "1"])
def test_the_whole_tree_is_paused_and_resumed(box, portable):
    box.detach(f"{escapee()}; sleep 99 | sleep 99", WATCHRUN_PORTABLE=portable)
    escaped = int(box.until_lines("escaped")[0])
    worker = psutil.Process(box.status()["pids"]["worker"])
    until(lambda: [child.name() for child in worker.children()] == ["sleep", "sleep"])
    pids = [escaped, worker.pid, *(child.pid for child in worker.children())]
    box.tell("pause")
    until(lambda: all(map(stopped, pids)))
    assert (box.status()["process"], box.status()["verdict"]["state"]) == ("paused", "idle")
    box.tell("resume")
    assert not any(map(stopped, pids))


def test_a_pause_outlives_its_supervisors_and_is_no_stall(box):
    box.start(WORKS, *EAGER, "--stall-after", "2s")
    first = box.until_state("progressing")
    box.tell("pause")
    replace_supervisor(box, signal.SIGKILL)
    box.tell("reload")
    count = len(box.lines("count"))
    box.outlast_a_stall()
    assert (box.status()["process"], len(box.lines("count"))) == ("paused", count)
    box.tell("resume")
    goes_on(box)
    last = box.until_state("progressing")
    assert (last["pids"]["worker"], last["restarts"]) == (first["pids"]["worker"], 0)
    assert last["generation"] >= first["generation"] + 4


def test_a_hung_supervisor_is_replaced_unnoticed(box):
    terminal = box.start(WORKS)
    worker = box.until_state("progressing")["pids"]["worker"]
    assert not alive(replace_supervisor(box, signal.SIGSTOP))
    assert box.until_state("progressing")["pids"]["worker"] == worker
    assert "stopped answering" in box.until_event("supervisor_failed")["message"]
    assert b"watchrun" not in terminal.output


def test_a_new_supervisor_does_not_take_old_output_for_fresh(box):
    box.start(f"echo compiling the parser; echo linking it; {HANGS}", "--stall-after", "1s")
    before = box.until_state("stalled")
    box.tell("reload")
    after = box.until(lambda run: run["verdict"]["evidence"])
    assert after["generation"] > before["generation"]
    assert box.until_state("stalled")["progress_age"] >= before["progress_age"]
    assert "recovered" not in box.kinds()


def test_a_stale_request_is_refused_and_logged(box):
    box.start(WORKS)
    old = box.status()["generation"]
    box.tell("pause", "--if-generation", str(old)), box.tell("resume")
    refused = box.watchrun("stop", "job", "--if-generation", str(old))
    assert (refused.returncode, b"has moved on" in refused.stderr) == (1, True)
    assert "stop was meant for" in " ".join(event["message"] for event in box.events())
    assert goes_on(box)


def test_a_process_that_was_stopped_already_stays_so_after_resume(box):
    box.detach("sleep 99 & kill -STOP $!; echo $! >pid; wait")
    pid = int(box.until_lines("pid")[0])
    until(lambda: stopped(pid))
    box.tell("pause"), box.tell("resume")
    assert stopped(pid)


def test_resume_also_ends_a_suspension_that_came_before_the_pause(box):
    shell = box.shell()
    shell.type("watchrun --name job -- sh -c 'echo $((6*7)); exec sleep 99'\n")
    shell.shows("42")
    shell.type("\x1a")
    shell.shows("Stopped")
    box.tell("pause"), box.tell("resume")
    assert not stopped(box.status()["pids"]["worker"])


def test_a_paused_run_can_be_resumed_from_its_own_terminal(box):
    shell = box.shell()
    shell.type("watchrun --name job -- sh -c 'echo $((6*7)); read word; echo got $word'\n")
    shell.shows("42")
    box.tell("pause")
    shell.type("\x1a")
    shell.shows("Stopped")
    assert box.status()["phase"] == "paused"
    shell.type("watchrun resume job; fg\n")
    until(lambda: os.tcgetpgrp(shell.fd) == box.status()["pids"]["relay"])
    shell.type("hello\n")
    assert shell.shows("got hello")


def test_ctrl_c_ends_a_paused_run(box):
    terminal = box.start("echo up; exec cat")
    terminal.shows("up")
    box.tell("pause")
    terminal.type("\x03")
    assert terminal.wait() == -signal.SIGINT


def test_a_paused_worker_is_woken_to_hear_a_stop(box):
    terminal = box.start("trap 'exit 7' TERM; echo up; while :; do sleep 0.1; done")
    terminal.shows("up")
    box.tell("pause"), box.tell("stop")
    assert terminal.wait() == 7


def test_nothing_stays_frozen_when_the_keeper_is_killed(box):
    box.detach(f"{escapee()}; sleep 99")
    escaped = int(box.until_lines("escaped")[0])
    box.tell("pause")
    until(lambda: stopped(escaped))
    os.kill(box.status()["pids"]["keeper"], signal.SIGKILL)
    assert until(lambda: not stopped(escaped))
