"""Only a run's own processes are touched, and what outlives it is named."""

import contextlib
import os
import shlex
import shutil
import signal
import sys
import tempfile

import psutil
import pytest

from harness import HANGS, alive, escapee, stopped, tool, until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
RESTARTS = "--restart", "on-failure", "--backoff", "0"
# A daemon that holds a named socket or none, under any program's name.
DAEMON = """
    import os, socket, sys, time, setproctitle
    os.fork() and os._exit(0); os.setsid()
    if sys.argv[2:]:
        (listener := socket.socket(socket.AF_UNIX)).bind(sys.argv[2]); listener.listen()
    setproctitle.setproctitle(sys.argv[1])
    print(os.getpid(), file=open("pid", "w"), flush=True)
    time.sleep(99)
"""


@pytest.fixture
def short():
    """A folder whose path is short enough for a socket."""
    folder = tempfile.mkdtemp(prefix="wr-", dir="/tmp")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def tmux(box, short):
    (box.root / "tmux.conf").touch()
    words = tool("tmux"), "-S", f"{short}/tmux", "-f", str(box.root / "tmux.conf")
    yield words
    box.run(*words, "kill-server")


@contextlib.contextmanager
def ended_after(pid):
    """For a server whose environment is hidden from the box's own clean-up."""
    process = psutil.Process(pid)
    try:
        yield pid
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def spared(box):
    return [each["pid"] for each in box.status()["spared"]]


@pytest.mark.parametrize("portable", ["0", "1"])
def test_the_users_tmux_sessions_outlast_a_pause_a_restart_and_a_stop(box, tmux, portable):
    its = f"{shlex.join(tmux)} new -d 'sleep 99'; sleep 99 & echo $! >>own; wait"
    box.start(its, WATCHRUN_PORTABLE=portable)
    own = box.until_pid("own")
    mine = "(sleep 99 & echo $! >orphan); echo $$ >pane; exec sleep 99"
    assert box.run(*tmux, "new", "-d", "-s", "mine", mine).returncode == 0
    server = int(box.run(*tmux, "display", "-p", "#{pid}").stdout)
    theirs = server, box.until_pid("pane"), box.until_pid("orphan")
    box.tell("pause")
    until(lambda: stopped(own))
    assert not any(map(stopped, theirs))
    box.tell("restart")
    assert not alive(own)
    box.tell("stop")
    assert all(map(alive, theirs))
    assert server in spared(box)
    assert f"(pid {server})" in box.tell("why")


def test_a_tmux_client_is_the_workers_own(box, tmux):
    assert box.run(*tmux, "new", "-d", "sleep 99").returncode == 0
    waits = f"echo $$ >pid; exec {shlex.join(tmux)} wait-for never"
    source = f"import subprocess; subprocess.run(['sh', '-c', {waits!r}], start_new_session=True)"
    box.start(source, python=True)
    client = box.until_pid()
    until(lambda: "tmux" in psutil.Process(client).name())
    box.tell("stop")
    assert (alive(client), spared(box)) == (False, [])


@pytest.mark.parametrize("agent", ["ssh", "gpg"])
def test_an_agent_outlasts_a_stop(box, short, agent):
    start = {
        "ssh": lambda: (
            f'eval "$({tool("ssh-agent")} -s -a {short}/agent)"; echo $SSH_AGENT_PID >pid'
        ),
        "gpg": lambda: (
            f"{tool('gpg-agent')} --homedir {short} --daemon; {tool('gpg-connect-agent')}"
            f" --homedir {short} 'getinfo pid' /bye | sed -n 's/^D //p' >pid"
        ),
    }[agent]()
    box.start(f"{start}; sleep 99")
    with ended_after(box.until_pid()) as pid:
        box.tell("stop")
        assert (alive(pid), spared(box)) == (True, [pid])


def test_an_agent_in_the_foreground_is_the_work_itself(box, short):
    box.start(f"{tool('ssh-agent')} -D -a {short}/agent & echo $! >pid; wait")
    with ended_after(box.until_pid()) as pid:
        until(lambda: os.path.exists(f"{short}/agent"))
        box.tell("stop")
        assert not alive(pid)


@linux_only
@pytest.mark.parametrize(
    ("title", "listens", "is_spared"),
    [("ssh: master [mux]", True, True), ("ssh", False, False), ("SCREEN", False, True),
     ("postgres", True, False)],
)  # fmt: skip
def test_a_control_master_and_screen_are_spared_but_no_other_daemon(
    box, short, title, listens, is_spared
):
    socket = f"{short}/socket" if listens else ""
    box.start(f"{box.script('daemon.py', DAEMON)} '{title}' {socket}; sleep 99", SPT_NOENV="1")
    with ended_after(box.until_pid()) as pid:
        box.tell("stop")
        assert alive(pid) == is_spared


@pytest.mark.parametrize("portable", ["0", "1"])
def test_a_detached_run_outlasts_the_run_that_started_it(box, portable):
    box.start("watchrun --detach --name other -- sleep 99; sleep 99", WATCHRUN_PORTABLE=portable)
    pids = box.until(lambda run: run["pids"]["supervisor"], "other")["pids"]
    box.tell("stop")
    assert all(map(alive, pids.values()))
    assert spared(box) == [pids["relay"]]


@pytest.mark.parametrize("name", ["Server.py", "./server.py"])
def test_spare_names_a_script_and_covers_its_children(box, name):
    server = box.script("server.py", "import os; os.system('echo $$ >pid; exec sleep 99')")
    box.start(f"{server} & sleep 99 & echo $! >own; wait", "--spare", "other", "--spare", name)
    child, own = box.until_pid(), box.until_pid("own")
    box.tell("stop")
    assert (alive(child), alive(own), len(spared(box))) == (True, False, 1)


def test_the_worker_itself_is_never_spared(box):
    terminal = box.start("exec sleep 99", "--spare", "sleep", "--spare", "sh")
    box.tell("stop")
    assert terminal.wait() == -signal.SIGTERM


def test_what_outlives_the_worker_is_left_alone(box, prefix):
    box.bash(f"{prefix} sh -c 'sleep 99 >log 2>&1 & echo $! >pid; sleep 0.2'")
    assert alive(left := box.until_pid())
    if prefix:
        assert box.status()["survivors"] == [{"pid": left, "name": "sleep"}]
        assert f"sleep (pid {left})" in box.tell("why")


@pytest.mark.parametrize("on_terminal", [False, True], ids=["pipes", "terminal"])
def test_a_clean_run_has_no_survivors(box, on_terminal):
    box.job("watchrun --name job --gate true -- sleep 0.3; true", on_terminal)
    assert box.until(lambda run: run["ended_at"])["survivors"] == []


@pytest.mark.parametrize("portable", ["0", "1"])
def test_kill_leftovers_ends_them_after_the_gate_and_keeps_the_status(box, portable):
    script = f"{escapee()} >log 2>&1; until test -s escaped; do sleep 0.05; done"
    flags = "--kill-leftovers", "--kill-after", "0.2s", "--gate", "kill -0 $(cat escaped)"
    assert box.finish(script, *flags, WATCHRUN_PORTABLE=portable).returncode == 0
    assert (alive(box.until_pid("escaped")), box.status()["survivors"]) == (False, [])


def test_kill_leftovers_spares_a_server(box, tmux):
    assert box.finish(f"{shlex.join(tmux)} new -d 'sleep 99'", "--kill-leftovers").returncode == 0
    assert box.run(*tmux, "has").returncode == 0
    assert [each["pid"] for each in box.status()["survivors"]] == spared(box) != []


@linux_only
def test_a_process_whose_main_thread_has_exited_is_paused_and_stopped(box):
    source = (
        "import ctypes, threading, time\n"
        "threading.Thread(target=time.sleep, args=[99]).start(); ctypes.CDLL(None).pthread_exit(0)"
    )
    box.start(source, python=True)
    worker = psutil.Process(box.status()["pids"]["worker"])
    with ended_after(worker.pid):
        until(lambda: worker.status() == psutil.STATUS_ZOMBIE)
        (thread,) = {each.id for each in worker.threads()} - {worker.pid}
        box.tell("pause")
        until(lambda: stopped(thread))
        box.tell("stop")
        assert not worker.is_running()


def test_resuming_leaves_a_shells_job_in_the_foreground(box):
    from watchrun.core.lifecycle.inputs import Command, Verb
    from watchrun.runs.control import ask
    from watchrun.runs.home import Home

    terminal = box.start("exec bash --norc -i", PS1="inner$ ", HISTFILE="")
    terminal.shows("inner$ ")
    terminal.type(f"sh -c 'echo x >up; {HANGS}'; echo status $?\n")
    box.until_lines("up")
    run = Home(box.home).find("job")
    for _ in range(100):
        ask(run, Command(Verb.PAUSE))
        ask(run, Command(Verb.RESUME))
    assert b"Stopped" not in terminal.output
    box.release()
    assert terminal.shows("status 0")
