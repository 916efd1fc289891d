"""What is typed, to whom, and what is run again: on real processes and terminals."""

import json
import shlex
import sys

import pytest

from harness import WATCHRUN, alive, tool, until
from watchrun.system.platform import PLATFORM

ROUNDS = ("--gate-rounds", "2")
# A gate that fails when it is let go, with a line that would leave a trace if it were run.
HELD = ("--gate", "echo >gating; while ! test -e go; do sleep 0.1; done; echo 'touch ran'; false")
PRELUDE = """
import os, subprocess, sys, threading, time, watchrun
def await_file(name):
    while not os.path.exists(name): time.sleep(0.05)
def hear(prompt="> "):
    print(input(prompt), file=open("heard", "a"), flush=True)
watchrun.turn_start(); print("worked")
"""
# It sets the worker's edit aside, and puts it back when it is told to end.
TIDY = "trap 'sleep 0.3; mv aside edit; exit 1' TERM; mv edit aside; echo >gating; sleep 99 & wait"
LATE_READER = ["sh", "-c", "sleep 99; tee heard"]


def agent(box, source, *flags):
    return box.start(PRELUDE + source, *flags, python=True)


def why_nothing_is_typed(box):
    def told():
        messages = (event["message"] for event in box.events())
        return next(
            (each for each in messages if "is typed, since" in each or "held back" in each), ""
        )

    return until(told, what=box.events)


@pytest.mark.parametrize(
    ("then", "why"),
    [
        ("os.execvp('sh', ['sh', '-i'])", "sh has the keyboard"),
        ("subprocess.run(['bash', '--norc'])", "bash has the keyboard"),
        ("os.execv(sys.executable, [sys.executable, '-q'])", "has the keyboard"),
        ("await_file('gating'); subprocess.run(['tee', 'heard'])", "another program"),
        ("await_file('gating'); subprocess.run(['sh', '-c', 'read x'])", "another program"),
        ("time.sleep(0.7); subprocess.run(['tee', 'heard'])", "another program"),
        (f"await_file('gating'); subprocess.run({LATE_READER}, capture_output=True)", "another"),
        pytest.param(
            "os.system('printf Username:; tee heard')",
            "another program",
            marks=pytest.mark.skipif(not PLATFORM.has_proc, reason="only Linux dates a start"),
        ),
        ("breakpoint()", "asked"),
        ("print('> ', end='', flush=True); await_file('gating'); hear('\\nBranch: ')", "asked"),
        ("await_file('gating'); print('Push to main?'); hear()", "asked"),
    ],
)
def test_a_gates_output_goes_to_no_other_reader_or_question(box, then, why):
    agent(box, f"watchrun.turn_done(); {then}", *HELD, *ROUNDS)
    box.until_lines("gating"), (box.work / "go").touch()
    assert why in why_nothing_is_typed(box)
    assert not box.lines("heard") and "gate_returned" not in box.kinds()
    assert box.until(lambda run: run["attention"] == "needs input")["gate_rounds"] == 0


@pytest.mark.skipif(not PLATFORM.has_proc, reason="only Linux shows who waits for keys")
@pytest.mark.parametrize("setup", ["pass", "import readline"])
@pytest.mark.parametrize("job", ["sleep 99", f"{sys.executable} -m http.server -b 127.0.0.1 0"])
def test_a_job_that_starts_behind_the_prompt_has_not_taken_the_keyboard(box, setup, job):
    later = f"while ! test -e gating; do sleep 0.1; done; sleep 1; {job} >served"
    source = f"subprocess.Popen(['sh', '-c', {later!r}]); watchrun.turn_done()"
    gate = "--gate", "echo >gating; sleep 3; false", "--timeout", "undecided=1s"
    agent(box, f"{setup}; {source}; hear()", *gate, *ROUNDS)
    assert len(box.until_lines("heard")) == 1


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("gate", ["echo '; touch ran #'; false", "echo '$(touch ran)'; sleep 99"])
def test_the_message_is_no_command_even_where_a_worker_passes_it_to_a_shell(box, shell, gate):
    source = f"watchrun.turn_done(); subprocess.run([{tool(shell)!r}, '-c', input('> ')])"
    assert agent(box, source, "--gate", gate, "--gate-timeout", "1s", *ROUNDS).wait() != 0
    assert "gate_returned" in box.kinds() and not (box.work / "ran").exists()


def test_a_known_prompt_after_the_turn_is_answered_and_the_gate_still_goes_back(box):
    source = "watchrun.turn_done('Done.'); await_file('gating'); hear('Send usage data? '); hear()"
    agent(box, source, *HELD, *ROUNDS, "--answer", "usage data=no<Enter>")
    box.until_lines("heard"), (box.work / "go").touch()
    answer, message = box.until_lines("heard", 2)
    assert answer == "no" and "touch ran" in message


def test_keys_that_nothing_reads_are_taken_back(box):
    source = "watchrun.turn_done(); import select; "
    source += "select.select([os.open('fifo', os.O_RDWR)], [], []); hear('Name: ')"
    box.run("mkfifo", "fifo")
    terminal = agent(box, source, "--gate", "false", *ROUNDS)
    assert "nothing has read them" in box.until_event("not_typed")["message"]
    box.run("sh", "-c", "echo >fifo"), terminal.shows("Name: "), terminal.type("mine\n")
    assert box.until_lines("heard") == ["mine"]


def test_a_persons_key_just_after_one_of_ours_holds_back_the_enter(box):
    source = (
        "import tty; tty.setraw(0); watchrun.turn_done(); os.read(0, 9999); print('got it')\n"
        "while True: print(os.read(0, 99), file=open('heard', 'a'), flush=True)"
    )
    terminal = agent(box, source, "--gate", "false", *ROUNDS)
    terminal.shows("got it"), terminal.type("x")
    if box.until_lines("heard")[0] != "b'x'":
        pytest.skip("this machine was too busy to type within half a second")
    assert "a person is typing" in box.until_event("not_typed")["message"]
    assert box.lines("heard") == ["b'x'"] and "gate_returned" not in box.kinds()


def test_a_message_that_a_pause_interrupts_arrives_once_and_whole(box):
    source = (
        "import tty; tty.setraw(0); watchrun.turn_done(); text = os.read(0, 999); print('got it')\n"
        "while not text.endswith(b'\\r'): text += os.read(0, 9999)\n"
        "print(text, file=open('heard', 'a'), flush=True); watchrun.turn_done(); input()"
    )
    terminal = agent(box, source, "--gate", "test -e heard", *ROUNDS)
    terminal.shows("got it"), box.tell("pause"), box.tell("resume")
    assert terminal.wait() == 0
    assert box.lines("heard")[0].count("The check") == box.kinds().count("gate_returned") == 1


def test_ctrl_z_and_fg_leave_the_turn_to_be_gated(box):
    command = box.script(
        "agent.py", PRELUDE + "watchrun.turn_done(); hear(); watchrun.turn_done(); hear()"
    )
    shell = box.shell()
    shell.type(f"{shlex.join([WATCHRUN, '--name', 'job', *HELD, *ROUNDS])} -- {command}\n")
    box.until_lines("gating"), shell.type("\x1a"), shell.shows("Stopped")
    (box.work / "go").touch(), shell.type("fg\n")
    assert box.until(lambda run: run["ended_at"])["outcome"] == "gate_failed"
    assert len(box.lines("heard")) == 1


def test_a_message_that_ctrl_z_discards_is_typed_again(box):
    source = (
        "import select; watchrun.turn_done(); select.select([0], [], []); os.system('echo >typed')"
        "; await_file('on'); hear(); watchrun.turn_done(); hear()"
    )
    command, shell = box.script("agent.py", PRELUDE + source), box.shell()
    flags = shlex.join(["--name", "job", "--gate", "false", *ROUNDS])
    shell.type(f"{shlex.quote(WATCHRUN)} {flags} -- {command}\n")
    box.until_lines("typed"), shell.type("\x1a"), shell.shows("Stopped")
    (box.work / "on").touch(), shell.type("fg\n")
    assert "The check" in box.until_lines("heard")[0]
    assert box.until(lambda run: run["ended_at"]) and box.kinds().count("gate_returned") == 1


def test_a_job_that_speaks_of_a_limit_and_succeeds_runs_once(box):
    script = "echo x >>runs; echo 'Rate limit reached, resets in 2s; using the cache'"
    assert box.finish(script, "--unattended", "--no-notify").returncode == 0
    assert box.lines("runs") == ["x"]


@pytest.mark.parametrize(("then", "runs"), [("echo All sent", 1), ("true", 2)])
def test_a_described_limit_runs_it_again_only_as_its_last_word(box, then, runs):
    (box.work / "rules.toml").write_text("rules.limit = '^No quota'")
    script = f"echo x >>runs; test $WATCHRUN_ATTEMPT = 2 || echo 'No quota, retry in 9s'; {then}"
    assert box.finish(script, "--config", "rules.toml", "--wait-for-limit", "1m").returncode == 0
    assert len(box.lines("runs")) == runs


@pytest.mark.parametrize("then", ["exit", "sleep 99"])
def test_a_cost_counts_however_much_is_printed_after_it(box, then):
    (box.work / "rules.toml").write_text("rules.cost = '^Cost: \\$([\\d.]+)$'")
    script = f"seq 9000; printf '\\033[1mCost: $25.50.\\033[m\\n'; seq 200000; {then}"
    assert box.finish(script, "--config", "rules.toml", "--max-cost", "20").returncode == 124
    assert box.status()["cost"] == 25.5


def test_a_dead_end_outlasts_the_end_of_its_turn_and_an_exit_0(box):
    done = box.finish("watchrun fatal 'no credit'; watchrun turn-done", "--review")
    assert (done.returncode, box.status()["outcome"]) == (124, "gave_up")


@pytest.mark.parametrize(
    ("flags", "end", "outcome"),
    [
        ((), "stop", "stopped"),
        ((), "\x03", "stopped"),
        (("--gate-timeout", "2s"), None, "gate_failed"),
        (("--deadline", "3s"), None, "over_budget"),
    ],
)
def test_a_gate_that_is_ended_has_tidied_up_when_the_run_ends(box, flags, end, outcome):
    terminal = box.start("touch edit", "--gate", TIDY, *flags)
    box.until_lines("gating")
    if end:
        box.tell(end) if end == "stop" else terminal.type(end)
    assert terminal.wait() != 0 and (box.work / "edit").exists()
    assert json.loads(box.tell("report", "--json"))["outcome"] == outcome
    assert box.processes() == []


def test_a_gate_that_ignores_term_is_killed_with_its_daemons(box):
    gate = "trap '' TERM; (setsid sh -c 'echo $$ >pid; exec sleep 99' &); sleep 99"
    terminal = box.start("true", "--gate", gate, "--kill-after", "0.3s")
    daemon = box.until_pid()
    box.tell("stop")
    assert terminal.wait() != 0 and not alive(daemon)


@pytest.mark.parametrize("kills", [True, False])
def test_what_a_gate_leaves_running_is_listed_or_ended(box, kills):
    gate = "sleep 99 >/dev/null 2>&1 & echo $! >pid"
    assert box.finish("true", "--gate", gate, *["--kill-leftovers"] * kills).returncode == 0
    child = box.until_pid()
    assert alive(child) is not kills
    assert [each["pid"] for each in box.status()["survivors"]] == [child] * (not kills)
