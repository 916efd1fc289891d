import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from harness import EAGER, HANGS, WORKS, alive, escapee, stopped, tool, until
from watchrun.keeper.sparing import Sparing
from watchrun.keeper.tree import ProcessTree
from watchrun.system import family

ON_FAILURE = ("--restart", "on-failure", "--backoff", "0")
FIRST_HANGS = f"test $WATCHRUN_ATTEMPT = 1 || exit 0; echo the last words; {HANGS}"


def test_a_stall_is_restarted_and_why_shows_what_was_kept(box):
    assert box.finish(FIRST_HANGS, *EAGER).returncode == 0
    story = [
        "started",
        "stalled",
        "restarting",
        "exited",
        "backoff",
        "restarted",
        "exited",
        "ended",
    ]
    assert [kind for kind in box.kinds() if kind in story] == story
    kept = box.tell("why").partition("Kept from attempt 1")[2]
    assert [
        text for text in ("it stalled", "| the last words", "cat fifo") if text not in kept
    ] == []


def test_python_stacks_are_kept(box):
    source = "def wait_for_ever(): print('up'); input()\nwait_for_ever()"
    (terminal := box.start(source, python=True)).shows("up")
    argv = ["dump", "--nonblocking", "--pid", str(box.status()["pids"]["worker"])]
    if box.run("py-spy", *argv).returncode:
        pytest.skip("py-spy may not read other processes here")
    for attempt in range(1, 6):  # on a busy machine py-spy may run out of time, but not always
        terminal.shows("up", attempt)
        box.tell("restart")
        stacks = box.tell("why").partition("Python stacks of")[2]
        if "timed out" not in stacks:
            break
    assert "wait_for_ever (" in stacks


def test_a_crash_loop_backs_off_and_gives_up(box):
    flags = ("--restart", "on-failure", "--backoff", "0.1s", "--max-restarts", "3")
    result = box.finish("echo $WATCHRUN_ATTEMPT; exit 9", *flags)
    assert (result.returncode, result.stdout) == (9, b"1\n2\n3\n4\n")
    assert result.stderr.decode().splitlines() == [
        "watchrun: job exited 9; attempt 2 in 0.1s",
        "watchrun: job exited 9; attempt 3 in 0.2s",
        "watchrun: job exited 9; attempt 4 in 0.4s",
        "watchrun: job exited 9; gave up after 3 restarts in 5m",
    ]
    assert (box.status()["restarts"], box.status()["attention"]) == (3, "gave up")


def test_giving_up_on_a_stall_exits_124(box):
    assert box.finish(HANGS, *EAGER, "--max-restarts", "0").returncode == 124
    assert box.processes() == []


def test_later_attempts_can_run_another_command(box):
    result = box.finish("echo new; false", *ON_FAILURE, "--restart-command", "echo resumed")
    assert (result.returncode, result.stdout) == (0, b"new\nresumed\n")


def test_racing_requests_never_overlap_two_workers(box):
    source = (
        "import fcntl, signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
        "lock = open('lock', 'w'); fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)\n"
        "print('locked', file=open('starts', 'a')); time.sleep(99)"
    )
    box.detach(source, "--kill-after", "0.2s", python=True)
    box.until_lines("starts")
    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(lambda _: box.watchrun("restart", "job"), range(5)))
    done = sum(answer.returncode == 0 for answer in answers)
    assert all(b"already being" in answer.stderr for answer in answers if answer.returncode)
    box.until_lines("starts", 2)
    assert (box.status()["restarts"], box.status()["process"]) == (done, "alive")
    assert "BlockingIOError" not in box.tell("logs")


@pytest.mark.parametrize("portable", ["0", "1"])
@pytest.mark.parametrize("verb", ["stop", "restart"])
def test_term_then_kill_reaches_a_grandchild_that_escaped(box, verb, portable):
    script = f"test $WATCHRUN_ATTEMPT = 1 && {escapee()}; sleep 99"
    box.detach(script, "--kill-after", "0.2s", WATCHRUN_PORTABLE=portable)
    escaped = int(box.until_lines("escaped")[0])
    box.tell(verb)
    assert not alive(escaped)
    assert box.status()["process"] == {"stop": "dead", "restart": "alive"}[verb]


def test_what_a_crash_leaves_behind_is_gone_before_the_next_attempt(box):
    script = (
        'test -e escaped && { ! kill -0 "$(cat escaped)"; exit; }\n'
        f"{escapee()}; until test -s escaped; do sleep 0.05; done; exit 1"
    )
    flags = ("--kill-after", "0.2s", "--max-restarts", "1")
    assert box.finish(script, *ON_FAILURE, *flags).returncode == 0


def test_a_stranger_with_a_members_pid_gets_no_signal():
    with subprocess.Popen(["sleep", "99"]) as stranger:
        try:
            members = [stranger.pid]
            tree = ProcessTree(lambda: members, Sparing((), {}, lambda: None))
            (known,) = tree.living()
            members.clear()
            known._ident = known.pid, known._ident[1] - 1  # as if the pid had been reused
            tree.freeze(), tree.terminate(), tree.kill()
            stranger.send_signal(signal.SIGSTOP)
            until(lambda: stopped(stranger.pid))
            family.wake([(stranger.pid, psutil.Process(stranger.pid).create_time() - 1)])
            assert stopped(stranger.pid)
        finally:
            stranger.kill()


def test_a_prompt_and_doubt_are_never_restarted(box):
    box.detach("printf 'Delete it? [y/N] '; read answer", *EAGER, "--timeout", "human_confirm=1s",
               name="prompt")  # fmt: skip
    box.detach("exec nice sh -c 'while :; do :; done'", *EAGER, name="doubt")
    box.until_state("stalled", "prompt")
    box.outlast_a_stall()
    assert [box.status(name)["restarts"] for name in ("prompt", "doubt")] == [0, 0]


def test_time_that_the_whole_run_slept_is_no_stall(box):
    box.detach(WORKS, *EAGER, "--stall-after", "2s")
    pids = list(box.until_state("progressing")["pids"].values())
    for pid in reversed(pids):
        os.kill(pid, signal.SIGSTOP)
    box.outlast_a_stall()
    for pid in pids:
        os.kill(pid, signal.SIGCONT)
    box.until_lines("count", len(box.lines("count")) + 15)
    assert (box.until_state("progressing")["restarts"], "restarting" in box.kinds()) == (0, False)


def test_a_failure_after_ctrl_c_is_not_restarted(box):
    terminal = box.start("stty raw; echo up; head -c1; exit 1", *ON_FAILURE)
    terminal.shows("up")
    terminal.type("\x03")
    assert (terminal.wait(), box.status()["restarts"]) == (1, 0)


def test_spent_input_is_said_and_not_restarted(box):
    result = box.finish("cat; exit 3", *ON_FAILURE, stdin=b"once")
    assert (result.returncode, result.stdout) == (3, b"once")
    assert b"piped input cannot be read again" in result.stderr


def test_input_from_a_file_is_rewound(box):
    (box.work / "input").write_text("header\nbody\n")
    script = "{ read header; watchrun $0 -- sh -c 'cat; test $WATCHRUN_ATTEMPT = 2'; } <input"
    assert box.run(tool("bash"), "-c", script, " ".join(ON_FAILURE)).stdout == b"body\nbody\n"


def test_a_nudge_can_make_a_restart_needless(box):
    source = (
        "import signal; signal.signal(signal.SIGQUIT, lambda *_: exit(0))\n"
        "import threading; threading.Event().wait()"
    )
    flags = "--stall-after", "2s", "--nudge", "<C-\\>", "--gate", "true"
    terminal = box.start(source, *EAGER, *flags, python=True)
    assert terminal.wait() == 0
    assert (box.kinds().count("nudged"), box.status()["restarts"]) == (1, 0)


def test_the_echo_of_a_nudge_is_not_taken_for_recovery(box):
    terminal = box.start(FIRST_HANGS, *EAGER, "--nudge", "please continue<Enter>")
    assert terminal.wait() == 0
    story = [kind for kind in box.kinds() if kind in ("nudged", "recovered", "restarted")]
    assert story[:2] == ["nudged", "restarted"]
    assert b"please continue" in terminal.output
