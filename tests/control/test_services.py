import json
import os
import signal
import socket
import sys
import tempfile

import psutil
import pytest

from harness import HANGS, PATIENCE, WATCHRUN, WORKS, tool, until

CONTAINER = ("-pf", "--mount-proc", "--kill-child")


@pytest.fixture
def manager():
    """The socket of a service manager."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,  # a socket's path must be short
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener,
    ):
        listener.bind(f"{folder}/notify")
        listener.settimeout(PATIENCE)
        yield listener


def waiting(listener):
    found = []
    listener.setblocking(False)
    try:
        while True:
            found.append(listener.recv(99))
    except BlockingIOError:
        listener.settimeout(PATIENCE)
        return found


def test_the_watchdog_is_fed_only_while_the_run_is_not_stalled(box, manager):
    env = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "600000"}
    box.start(
        f"echo ${{WATCHDOG_USEC-unset}} >seen; {HANGS}; {WORKS}", "--stall-after", "2s", **env
    )
    heard = set()
    until(lambda: heard.update(waiting(manager)) or heard == {b"READY=1", b"WATCHDOG=1"})
    age = box.until_state("stalled")["progress_age"]
    box.until(lambda run: (run["progress_age"] or 0) > age + 1)
    waiting(manager)
    box.until(lambda run: (run["progress_age"] or 0) > age + 3)
    assert (waiting(manager), box.lines("seen")) == ([], ["unset"])
    box.release()
    assert manager.recv(99) == b"WATCHDOG=1"


def test_a_stall_that_is_not_actionable_still_feeds_the_watchdog(box, manager):
    env = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "600000"}
    box.start("printf 'Go on? '; read answer", "--timeout", "human_confirm=1s", **env)
    assert not box.until_state("stalled")["verdict"]["actionable"]
    waiting(manager)
    assert [manager.recv(99) for _ in range(10)] == [b"WATCHDOG=1"] * 10
    assert box.watchrun("check", "--actionable", "job").returncode == 0


def test_another_processs_watchdog_is_not_fed(box, manager):
    env = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "3000", "WATCHDOG_PID": "2"}
    box.finish("true", **env)
    assert b"WATCHDOG=1" not in waiting(manager)


def evidence(run, source):
    return next((each for each in run["verdict"]["evidence"] if each["source"] == source), {})


def test_sdnotify_is_heard_and_its_heartbeat_is_no_progress(box):
    source = (
        "import sdnotify, threading, time; notifier = sdnotify.SystemdNotifier(debug=True)\n"
        "def beat():\n while True: notifier.notify('WATCHDOG=1'); time.sleep(0.2)\n"
        "threading.Thread(target=beat).start(); threading.Event().wait()"
    )
    box.detach(source, "--heartbeat", "5s", "--stall-after", "1s", python=True)
    assert box.until(
        lambda run: run["verdict"]["state"] == "stalled" and evidence(run, "heartbeat")["fresh"]
    )


def test_systemd_notify_is_heard_and_not_kept_waiting(box):
    tool("systemd-notify")
    notify = "systemd-notify --ready --status='halfway there' WATCHDOG=1"
    box.detach(f"{notify}; echo $? $WATCHDOG_USEC >seen; {HANGS}", "--heartbeat", "15s")
    assert box.until_lines("seen") == ["0 15000000"]
    assert box.until(lambda run: "halfway there" in evidence(run, "heartbeat").get("detail", ""))


@pytest.fixture
def container(box):
    """The words that run watchrun as the first process of a new pid namespace."""
    if sys.platform != "linux" or box.run(tool("unshare"), *CONTAINER, "true").returncode:
        pytest.skip("making a pid namespace is not permitted here")
    return ("unshare", *CONTAINER, WATCHRUN, "--name", "job")


def test_as_pid_1_it_judges_reaps_and_passes_on_term(box, container):
    terminal = box.terminal(*container, "--", "sh", "-c", f"(sleep 0.1 &); (true &); {WORKS}")
    assert box.until_state("progressing")["pids"]["relay"] == 1
    (first,) = psutil.Process(terminal.pid).children()
    (keeper,) = [each for each in first.children() if each.children()]
    until(lambda: len(keeper.children()) == 3)  # the worker, the supervisor and the witness
    assert box.watchrun("check", "job").returncode == 0
    os.kill(first.pid, signal.SIGTERM)
    assert terminal.wait() == 128 + signal.SIGTERM


def test_as_pid_1_it_lets_its_last_alert_out(box, container):
    flags = ("--gate", "exit 3", "--on-alert", "sleep 0.3; cat >alerts")
    assert box.run(*container, *flags, "--", "true").returncode == 3
    assert json.loads(box.lines("alerts")[0])["kind"] == "gate_failed"
