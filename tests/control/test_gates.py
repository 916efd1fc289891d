import os
import signal

import pytest

from harness import WORKS, alive, until


def facts(box):
    return tuple(box.status()[key] for key in ("process", "exit_code", "gate"))


@pytest.mark.parametrize(
    ("gate", "status", "result"),
    [("grep -q 42 answer", 0, "passed"), ("exit 3", 3, "failed"), ("sh -c no-such", 127, "failed")],
)
def test_finished_is_not_passed(box, gate, status, result):
    assert box.finish("echo 42 >answer", "--gate", gate).returncode == status
    assert facts(box) == ("dead", 0, result)
    assert box.watchrun("wait", "job").returncode == status


def test_the_gates_output_is_kept_and_never_joins_the_workers(box):
    result = box.finish("echo work", "--gate", r"seq 200000; printf '2 \033[2Jfailed\n' >&2; false")
    assert result.stdout == b"work\n"
    for text in (result.stderr.decode(), box.tell("why"), box.tell("logs", "--gate")):
        assert ("200000" in text, "2 failed" in text, "\x1b" in text) == (True, True, False)


def test_helpers_start_in_a_python_whose_posix_spawn_cannot_start_a_session(box):
    (box.work / "sitecustomize.py").write_text(
        "import os\n"
        "spawn = os.posix_spawn\n"
        "def refuse(*args, **options):\n"
        "    if options.get('setsid'):\n"
        "        raise NotImplementedError('setsid')\n"
        "    return spawn(*args, **options)\n"
        "os.posix_spawn = os.posix_spawnp = refuse\n"
    )
    assert box.finish("true", "--gate", "true", PYTHONPATH=str(box.work)).returncode == 0
    assert facts(box) == ("dead", 0, "passed")


def test_a_gate_that_overruns_is_killed_with_its_children(box):
    gate = "(env -i sleep 99 & echo $! >orphan); sleep 99 & wait"
    assert box.finish("true", "--gate", gate, "--gate-timeout", "1s").returncode == 124
    assert not alive(int(box.lines("orphan")[0]))
    until(lambda: box.processes() == [])
    assert facts(box) == ("dead", 0, "failed")


@pytest.mark.parametrize("how", ["stop", "ctrl-c"])
def test_a_gate_that_is_cut_short_does_not_pass(box, how):
    terminal = box.start("true", "--gate", "echo $$ >pid; exec sleep 99")
    gate = int(box.until_lines("pid")[0])
    box.until(lambda run: run["gate"] == "running")
    box.tell("stop") if how == "stop" else terminal.type("\x03")
    assert (terminal.wait() < 0, box.status()["gate"], alive(gate)) == (True, "pending", False)


def test_a_restart_starts_the_gate_afresh(box):
    gate = "echo attempt $WATCHRUN_ATTEMPT; test $WATCHRUN_ATTEMPT = 2 || exec sleep 99"
    terminal = box.start("true", "--gate", gate)
    box.until(lambda run: run["gate"] == "running")
    box.tell("restart")
    assert (terminal.wait(), box.tell("logs", "--gate")) == (0, "attempt 2\n")


@pytest.mark.parametrize(
    ("verb", "status", "gate"), [("approve", 0, "passed"), ("reject", 1, "failed")]
)
def test_a_review_holds_the_exit_until_it_is_decided(box, verb, status, gate):
    terminal = box.start("true", "--review")
    terminal.shows("watchrun approve 1")
    assert box.until(lambda run: run["phase"] == "reviewing")["attention"] == "needs review"
    box.tell(verb, "I", "read", "it")
    assert (terminal.wait(), facts(box)) == (status, ("dead", 0, gate))
    assert any("I read it" in event["message"] for event in box.events())
    assert b"review is closed" in box.watchrun("approve", "job").stderr


def test_a_busy_run_can_be_rejected_and_goes_on(box):
    box.start(WORKS, "--review")
    box.tell("reject")
    assert box.until_state("progressing")["gate"] == "failed"


def test_a_review_that_was_left_can_be_decided_afterwards(box):
    terminal = box.start("true", "--review")
    terminal.shows("approve")
    terminal.type("\x03")
    assert (terminal.wait(), box.status()["gate"]) == (-signal.SIGINT, "pending")
    assert b"removed 0 runs" in box.watchrun("prune").stdout
    box.tell("approve")
    assert (box.status()["gate"], box.status()["attention"]) == ("passed", None)


def test_a_review_can_be_decided_from_its_own_terminal(box):
    shell = box.shell()
    shell.type("watchrun --name job --review -- true\n")
    shell.shows("waits for approve")
    shell.type("\x1a")
    shell.shows("Stopped")
    shell.type("watchrun approve job; fg; echo status $?\n")
    assert shell.shows("status 0")


def test_a_supervisors_death_does_not_make_a_decision_stale(box):
    box.detach("true", "--review")
    shown = box.until(lambda run: run["phase"] == "reviewing" and run["pids"]["supervisor"])
    os.kill(shown["pids"]["supervisor"], signal.SIGKILL)
    box.until_event("supervisor_replaced")
    box.tell("approve", "--if-generation", str(shown["generation"]))
    assert box.status()["gate"] == "passed"
