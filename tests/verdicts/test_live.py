"""The sensors on real processes. Each test waits for the verdict that its worker should get."""

import fcntl
import json
import socket
import sys
import threading

import pytest

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux says what a thread waits on")
SPINNING = """
import itertools, os, socket, subprocess, sys, threading, time
def spin():
    for glyph in itertools.cycle("|/-+"):
        print(f"\\r{glyph} busy", end="", flush=True)
        time.sleep(0.2)
threading.Thread(target=spin, daemon=True).start()
"""


def spinning(box, script, **env):
    box.detach(SPINNING + script, "--stall-after", "3s", python=True, **env)


def says(box, state, words):
    def holds(run):
        return run["verdict"]["state"] == state and words in run["verdict"]["reason"]

    return box.until(holds)


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.settimeout(40)
        yield listening


def request(server):
    return f"s = socket.create_connection({server.getsockname()}); s.sendall(b'ask')\n"


@linux
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("threading.Event().wait()", "waits on a lock"),
        ("os.write(os.pipe()[1], bytes(1 << 20))", "full pipe"),
        ("subprocess.run(['sh', '-c', 'kill -STOP $$'])", "stopped by a signal"),
    ],
)
def test_a_stall_behind_a_spinner_names_its_cause(box, script, cause):
    spinning(box, script)
    run = says(box, "stalled", cause)
    assert (run["process"], run["transport"], run["gate"]) == ("alive", "healthy", "none")
    assert box.watchrun("check", "job").returncode == 1
    why = box.watchrun("why", "job").stdout.decode()
    assert all(item["source"] in why for item in run["verdict"]["evidence"])


@linux
def test_a_file_lock_names_its_holder(box):
    with open(box.work / "db.lock", "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        spinning(box, "import fcntl; fcntl.flock(open('db.lock'), fcntl.LOCK_EX)")
        says(box, "stalled", "db.lock, held by")


@linux
def test_a_childs_prompt_under_the_parents_spinner(box):
    spinning(box, "subprocess.run(['sh', '-c', 'printf \"Token: \"; read answer'])")
    assert says(box, "idle", "input to sh")["activity"] == "waiting_input"


@linux
def test_a_reply_is_awaited_then_flows_then_the_peer_hangs_up(box, server):
    spinning(box, request(server) + "while s.recv(1 << 16): pass\nthreading.Event().wait()")
    peer, _ = server.accept()
    says(box, "idle", "a reply from {}:{}".format(*server.getsockname()))
    enough = threading.Event()

    def answer():
        with peer:
            peer.recv(3)
            while not enough.wait(0.1):
                peer.sendall(bytes(20_000))

    sender = threading.Thread(target=answer)
    sender.start()
    try:
        says(box, "progressing", "received")
    finally:
        enough.set()
        sender.join()
    box.until(lambda run: (run["verdict"]["state"], run["transport"]) == ("stalled", "dead"))


def test_a_silent_childs_files_are_progress(box):
    script = 'n=0; while sleep 0.3; do n=$((n + 7)); echo "saved $n rows" >> out.txt; done'
    box.detach(f"sh -c '{script}'; true", "--stall-after", "3s")
    says(box, "progressing", "out.txt")


@linux
def test_a_child_whose_output_is_captured_may_be_working(box):
    child = "while sleep 0.2; do echo another test passed; done"
    spinning(box, f"subprocess.run(['sh', '-c', '{child}'], capture_output=True)")
    says(box, "unknown", "only the run itself reads")


@linux
def test_a_child_that_only_adds_to_its_own_log_has_no_captured_output(box):
    child = f"exec 3>>{box.root}/.child.log; while sleep 0.2; do echo still running >&3; done"
    spinning(box, f"subprocess.run(['sh', '-c', '{child}'], capture_output=True)")
    says(box, "stalled", "no progress for")


@linux
def test_a_select_on_the_terminal_is_a_prompt(box):
    script = "import select; print('Press Enter'); select.select([0], [], [])"
    box.detach(script, "--stall-after", "3s", python=True)
    assert box.until_state("idle")["activity"] == "waiting_input"


def test_a_busy_loop_is_unknown(box):
    box.detach("while True: pass", "--stall-after", "2s", python=True)
    says(box, "unknown", "CPU")


@pytest.mark.parametrize("portable", ["", "1"])
def test_doctor_says_which_sensors_work(box, portable):
    done = box.watchrun("doctor", "--json", WATCHRUN_PORTABLE=portable)
    states = {each["name"]: each["state"] for each in json.loads(done.stdout)}
    assert (done.returncode, states["pid"], states["screen"]) == (0, "ok", "ok")
    expected = "limited" if portable or sys.platform != "linux" else "ok"
    assert (states["waits"], states["network"]) == (expected, "ok")


def test_doctor_fails_on_a_state_folder_that_cannot_be_used(box):
    (box.root / "file").touch()
    done = box.watchrun("doctor", WATCHRUN_HOME=str(box.root / "file/state"))
    assert done.returncode == 1 and b"broken" in done.stdout


def test_a_suspected_stall_alerts_and_fails_only_the_plain_probe(box):
    flags = ("--stall-after", "2s", "--restart", "on-stall")
    box.detach("while :; do echo ALTER TABLE; sleep 0.3; done", *flags)
    assert not says(box, "stalled", "ALTER TABLE")["verdict"]["actionable"]
    probes = [box.watchrun("check", "job", *words).returncode for words in ((), ("--actionable",))]
    assert probes == [1, 0]
    assert box.until(lambda run: run["progress_age"] > 6)["restarts"] == 0
    assert "stalled" in box.kinds()


@linux
def test_proof_fails_both_probes(box):
    spinning(box, "threading.Event().wait()")
    box.until(lambda run: run["verdict"]["actionable"])
    assert box.watchrun("check", "job", "--actionable").returncode == 1


def test_an_unknown_that_lasts_alerts_once(box):
    box.detach("sleep 600", "--stall-after", "1s", "--timeout", "undecided=2s")
    box.until(lambda run: run["attention"] == "undecided")
    box.until(lambda run: run["timeout"]["used"] > 6)
    assert box.kinds().count("undecided") == 1 and "stalled" not in box.kinds()
