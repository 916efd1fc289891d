import os

import pytest

from harness import WATCHRUN
from watchrun.cli.options import default_name

LAUNCHED = ("--", "touch", "launched")


def one_line(result):
    text = result.stderr.decode()
    assert (result.stdout, text.count("\n"), text[:10]) == (b"", 1, "watchrun: "), text
    return text


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--stall-afer", "5s"], 'did you mean "--stall-after"'),
        (["--stall-after", "soon"], '--stall-after: "soon" is not a duration'),
        (["--stall-after", "0"], "longer than zero"),
        (["--stall-after"], "expected one argument"),
        (["--restart", "on-stal"], 'did you mean "on-stall"'),
        (["--timeout", "5m"], "KIND=DURATION"),
        (["--timeout", "remot=5m"], 'did you mean "remote"'),
        (["--max-restarts", "2.5"], "whole number"),
        (["--log-size", "50"], "minimum of 4K"),
        (["--name", "../up"], "cannot be a name"),
        (["--name", "a\x1b[2J\nb"], "cannot be a name"),
        (["--name", b"\xff"], "cannot be a name"),
        (["--name", "n" * 65], "at most 64"),
        (["--gate", " "], "needs a shell command"),
        (["--nudge", ""], "needs some keys"),
        (["--webhook", "127.0.0.1/hook"], "http://"),
        (["--profile", "night"], 'no profile named "night"'),
        (["--config", "missing.toml"], "missing.toml: cannot be read"),
        (["--detach", "stray"], 'unexpected argument "stray"'),
    ],
)
def test_a_bad_flag_gets_one_line_and_launches_nothing(box, flags, says):
    result = box.watchrun(*flags, *LAUNCHED)
    assert (result.returncode, says in one_line(result)) == (125, True), result.stderr
    assert b"\x1b" not in result.stderr
    assert not (box.work / "launched").exists()
    assert not box.home.exists()


@pytest.mark.parametrize(
    ("words", "status", "says"),
    [
        (["--"], 125, "no command after --"),
        (["--name", "a", "agent.py"], 125, "goes after --"),
        (["agent.py"], 125, "to run it: watchrun -- agent.py"),
        (["stauts"], 125, 'did you mean "status"'),
        (["why"], 125, "NAME"),
        (["why", "agent"], 1, 'no run named "agent"'),
        (["wait", "agent"], 125, 'no run named "agent"'),
        (["wait", "agent", "--until", "done"], 125, "progressing"),
        (["prune", "--keep", "-1"], 125, "negative"),
        (["prune", "--older-than", "7"], 125, "write 7d or 7h or 7s"),
        (["prune", "--older-than", "6M"], 125, "months or minutes"),
        (["wait", "agent", "--until", "stalled", "--until", "dead"], 125, "given twice"),
        (["stop", "agent", "slow", "-m", "stuck"], 125, "given twice"),
        (["logs", "agent", "--gate", "-f"], 125, "--gate and --follow do not go together"),
        (["status", "--json", "--short"], 125, "do not go together"),
        (["trust"], 1, "no watchrun.toml"),
    ],
)
def test_a_bad_command_gets_one_line(box, words, status, says):
    result = box.watchrun(*words)
    assert (result.returncode, says in one_line(result)) == (status, True), result.stderr


@pytest.mark.parametrize("words", [LAUNCHED, ("status",)])
def test_an_unusable_state_folder_gets_one_line(box, words):
    box.home.write_text("a file")
    assert "set WATCHRUN_HOME" in one_line(box.watchrun(*words))
    assert not (box.work / "launched").exists()


def test_a_live_runs_name_is_refused_only_when_it_is_asked_for(box):
    box.detach("read line", name="true")
    assert "already named" in one_line(box.watchrun("--name", "true", *LAUNCHED))
    assert box.watchrun("--", "true").returncode == 0
    assert (box.status("true")["id"], box.status("1")["process"]) == (2, "alive")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_gets_one_line(box):
    assert "No space left" in one_line(box.run("sh", "-c", '"$0" status >/dev/full', WATCHRUN))


def test_a_closed_stream_does_not_stop_a_subcommand(box):
    box.detach("read line")
    result = box.run("sh", "-c", "watchrun check job <&- >&- && watchrun send job - <&- 2>&-")
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


def test_a_removed_working_folder_is_no_obstacle(box):
    result = box.run("sh", "-c", "mkdir gone; cd gone; rmdir ../gone; watchrun -- echo hello")
    assert (result.returncode, result.stdout) == (0, b"hello\n")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("agent.py",), "agent"),
        (("/usr/bin/python3.11", "-u", "tools/my agent.py"), "my-agent"),
        (("python", "-m", "pytest"), "pytest"),
        (("sh", "-c", "secret words"), "sh"),
        (("bash", "-euc", "secret words"), "bash"),
        (("python3", "-u", "-B", "-c", "secret words"), "python3"),
        (("node", "--eval", "secret words"), "node"),
        (("bash", "-e", "deploy.sh"), "deploy"),
        (("python", "agent.py", "-c", "x"), "agent"),
        (("./.hidden",), "hidden"),
        (("[",), "run"),
    ],
)
def test_a_run_is_named_after_its_command(command, name):
    assert default_name(command) == name
