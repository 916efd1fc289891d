import json
import os
import signal
import sys
import tempfile

import psutil
import pytest

from harness import HANGS, WATCHRUN, WORKS, alive, tool, until
from watchrun.adoption import subject
from watchrun.core.errors import UserError

QUICK = ("--stall-after", "1s")
SPINS = r"while :; do for c in . o O; do printf '\r%s Working' $c; sleep 0.1; done; done"
ASKS = "while printf 'Delete it? [y/N] '; read answer; do echo $answer >>heard; done"
NOTES_SIGNALS = 'for s in HUP INT TERM CONT USR1 TSTP; do trap "echo $s >>signals" $s; done; '


def adopt(box, *words, **env):
    result = box.watchrun("adopt", *map(str, words), "--name", "job", **env)
    assert (result.returncode, result.stdout) == (0, b"job\n"), result.stderr


@pytest.fixture
def tmux(box):
    """Runs a command of a tmux server that is this test's own."""
    tool("tmux")
    with tempfile.TemporaryDirectory(dir="/tmp") as short:  # a socket's path must be
        box.env |= {"TMUX_TMPDIR": short, "HOME": str(box.root)}

        def run(*words):
            result = box.run("tmux", "-u", *words)
            assert result.returncode == 0, result.stderr
            return result.stdout.decode().strip()

        yield run
        box.run("tmux", "kill-server")


def pane(box, tmux, script, *flags):
    tmux("new-session", "-d", "-s", "night", "sh", "-c", script)
    adopt(box, "--tmux", "night", *flags)


def test_it_is_judged_and_never_signalled_whatever_is_asked(box):
    pid = box.terminal("sh", "-c", NOTES_SIGNALS + WORKS).pid
    box.until_lines("count")
    adopt(box, pid)
    run = box.until_state("progressing")
    assert (run["adopted"], run["pids"]["worker"]) == (f"pid {pid}", pid)
    for verb in (["pause"], ["resume"], ["restart"], ["approve"], ["send", "y"], ["rerun"]):
        assert box.watchrun(verb[0], "job", *verb[1:]).returncode == 1
    assert b'already watched, as "job"' in box.watchrun("adopt", str(pid)).stderr
    box.tell("reload")
    box.until(lambda run: run["generation"] == 2 and run["verdict"]["state"] == "progressing")
    box.tell("stop")
    assert box.status()["verdict"]["state"] == "unknown" and not box.status()["attention"]
    until(lambda: not alive(run["pids"]["keeper"]))
    box.until_lines("count", len(box.lines("count")) + 2)
    assert box.lines("signals") == [] and "no longer watched" in box.tell("report")


def test_silence_is_no_confident_stall_when_the_screen_cannot_be_seen(box):
    adopt(box, box.terminal("sh", "-c", HANGS).pid, *QUICK)
    run = box.until(lambda run: (run["progress_age"] or 0) > 4)
    assert run["verdict"]["confidence"] < 0.8 and not run["verdict"]["actionable"]
    assert "watchrun cannot see it" in " ".join(box.tell("why").split())


def test_its_exit_is_noticed_and_is_not_taken_for_a_success(box):
    adopt(box, box.terminal("sh", "-c", HANGS).pid)
    box.release()
    result = box.watchrun("wait", "job")
    assert (result.returncode, b"only its parent can know" in result.stderr) == (125, True)
    assert json.loads(box.tell("report", "--json"))["outcome"] == "ended"
    until(lambda: box.processes() == [])


def test_a_watcher_that_is_told_to_end_lets_go(box):
    adopt(box, pid := box.terminal("sh", "-c", HANGS).pid)
    os.kill(box.status()["pids"]["keeper"], signal.SIGTERM)
    assert "left running" in box.until_event("ended")["message"] and alive(pid)


def test_it_outlives_a_run_that_started_it(box):
    pid = box.terminal("sh", "-c", HANGS).pid
    box.detach(f"watchrun adopt {pid} --name job >adopted; exec sleep 99", name="outer")
    box.until_lines("adopted")
    box.tell("stop", name="outer")
    assert box.status()["process"] == "alive"


def test_a_pid_that_has_passed_to_another_process_has_ended(box, monkeypatch):
    adopted = subject.of_pid(box.terminal("sh", "-c", HANGS).pid)
    assert adopted.ending() == ""
    monkeypatch.setattr(psutil.Process, "_get_ident", lambda self: (self.pid, 1.0))
    assert "its pid is now another process's" in adopted.ending()


def test_another_users_process_is_refused_by_name(monkeypatch):
    def denied(process):
        raise psutil.AccessDenied(process.pid)

    monkeypatch.setattr(psutil.Process, "cwd", denied)
    monkeypatch.setattr(os, "getuid", lambda: os.geteuid() + 1)
    with pytest.raises(UserError, match=rf"another user \({psutil.Process().username()}\)"):
        subject.of_pid(os.getpid())


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["adopt"], 125, "a PID or --tmux"),
        (["adopt", "agent"], 125, "is not a pid"),
        (["adopt", "999999999", "--heartbeat", "5s"], 125, "no socket"),
        (["adopt", "0"], 125, "is not a pid"),
        (["adopt", "999999999"], 1, "no process has the pid"),
        (["adopt", "--tmux", ""], 1, "names no pane"),
        (["why"], 125, "NAME, or --pid"),
        (["why", "--pid", "999999999"], 1, "no process has the pid"),
    ],
)
def test_a_mistake_is_named_and_makes_no_run(box, words, status, said):
    result = box.watchrun(*words)
    assert (result.returncode, said in result.stderr.decode()) == (status, True)
    assert not list(box.home.glob("runs/*-*"))


def test_why_looks_once_and_keeps_nothing(box):
    pid = box.terminal("sh", "-c", WORKS).pid
    (temporary := box.root / "tmp").mkdir()
    words = "why", "--pid", str(pid), "--for", "3s", "--json"
    run = json.loads(box.watchrun(*words, TMPDIR=str(temporary)).stdout)
    assert (run["verdict"]["state"], run["pids"]["worker"]) == ("progressing", pid)
    assert not box.home.exists() and not list(temporary.iterdir())
    assert not alive(run["pids"]["supervisor"])


def test_why_can_be_interrupted(box):
    pid = box.terminal("sh", "-c", HANGS).pid
    terminal = box.terminal(WATCHRUN, "why", "--pid", str(pid), "--for", "1h", TMPDIR=str(box.work))
    until(lambda: list(box.work.glob("watchrun-*/runs/*/samples.*")))
    terminal.type("\x03")
    assert (terminal.finish(), list(box.work.glob("watchrun-*")), alive(pid)) == (130, [], True)


def test_why_of_a_pid_that_has_a_run_shows_that_run(box):
    box.detach(HANGS)
    shown = box.watchrun("why", "--pid", str(box.status()["pids"]["worker"])).stdout
    assert shown.startswith(b"job is ")


def test_a_panes_spinner_is_a_stall_and_its_pipe_is_left_alone(box, tmux):
    tmux("new-session", "-d", "-s", "night", "sh", "-c", SPINS)
    tmux("pipe-pane", "-t", "night", f"cat >>{box.work}/piped")
    adopt(box, "--tmux", "night", "--stall-after", "2s", "--on-alert", "cat >>alerts")
    assert json.loads(box.until_lines("alerts")[0])["kind"] == "stalled"
    box.tell("stop")
    size = (box.work / "piped").stat().st_size
    until(lambda: (box.work / "piped").stat().st_size > size)
    assert tmux("display", "-p", "-t", "night", "#{pane_pipe} #{session_attached}") == "1 0"


def test_a_panes_lines_reach_the_log_whole(box, tmux):
    pane(box, tmux, f"{HANGS}; seq 300; echo ไทย; exec sleep 99")
    until(lambda: box.status()["pids"]["supervisor"])
    box.release()
    until(lambda: "ไทย" in box.tell("logs"))
    assert "".join(f"{n}\r\n" for n in range(1, 301)) in box.tell("logs")


def test_an_answer_reaches_its_own_prompt_and_only_its_own_pane(box, tmux):
    pane(box, tmux, ASKS)
    tmux("split-window", "-d", "-t", "night", "sh", "-c", "cat >>overheard")
    tmux("set", "-w", "-t", "night", "synchronize-panes", "on", ";", "copy-mode", "-t", "night")
    box.until_event("needs_input")
    first = box.until(lambda run: run["prompt"])["prompt"]["id"]
    answer = "send", "job", "n", "--enter", "--if-prompt", first
    assert [box.watchrun(*answer).returncode for _ in range(2)] == [0, 1]
    assert box.until_lines("heard") == ["n"]
    box.until(lambda run: run["prompt"] and run["prompt"]["id"] != first)
    assert (box.lines("overheard"), tmux("list-buffers")) == ([], "")


def test_an_answer_typed_in_the_pane_makes_a_late_one_stale(box, tmux):
    pane(box, tmux, ASKS)
    first = box.until(lambda run: run["prompt"])["prompt"]["id"]
    tmux("send-keys", "-t", "night", "n", "Enter")
    box.until_lines("heard")
    assert box.watchrun("send", "job", "y", "--enter", "--if-prompt", first).returncode == 1
    box.until(lambda run: run["prompt"] and run["prompt"]["id"] != first)


def test_a_shells_job_is_watched_until_it_ends_and_the_shell_gets_no_keys(box, tmux):
    tmux("new-session", "-d", "-s", "night", tool("bash"), "--norc")
    (box.work / "agent.py").write_text("open('up', 'w').write('\\n'); input()")
    tmux("send-keys", "-t", "night", f"{sys.executable} agent.py", "Enter")
    box.until_lines("up")
    assert box.watchrun("adopt", "--tmux", "night").stdout == b"agent\n"
    box.tell("send", "go", "--enter", name="agent")
    box.until_event("ended", name="agent")
    assert box.watchrun("send", "agent", "touch x", "--enter").returncode == 1


@pytest.mark.parametrize("target", ["day", "nigh", "sle", "nigh:0", "night:7", "night:0.7", "%7"])
def test_a_pane_that_is_not_there_is_never_taken_for_another(box, tmux, target):
    tmux("new-session", "-d", "-s", "night", "-n", "sleep", "sleep", "99")
    result = box.watchrun("adopt", "--tmux", target)
    assert (result.returncode, b"tmux" in result.stderr, result.stdout) == (1, True, b"")
