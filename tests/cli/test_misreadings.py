"""A flag gives what was meant, or a message that names the cause."""

import re
import subprocess
from pathlib import Path

import pytest

from watchrun.cli import flags
from watchrun.cli.config_format import parse
from watchrun.cli.options import launch_from, merge
from watchrun.cli.values import parse_age
from watchrun.core.errors import UserError
from watchrun.core.policy import Answer, Restart


def launch(*words, config=""):
    flags.add_launch_flags(parser := flags.FlagParser())
    defaults = parse(Path("watchrun.toml"), config.encode()).defaults
    return launch_from(merge(defaults, flags.settings_of(parser.parse(list(words)))), ("agent",))


@pytest.mark.parametrize(
    "first", ["exit 0", "cd /", "exec true", "true &", "true # it's fine", "false || true", "X=1"]
)
def test_no_gate_can_silence_the_next(tmp_path, first):
    gate = launch("--gate", first, "--gate", 'touch "ran$X"; exit 7').guards.gate
    assert subprocess.run(["/bin/sh", "-c", gate], cwd=tmp_path).returncode == 7
    assert (tmp_path / "ran").exists()


def test_gates_run_in_order_up_to_the_first_failure_and_again_in_a_rerun(box):
    gates = "--gate", "echo a >>log", "--gate", "echo b >>log; exit 3", "--gate", "echo c >>log"
    assert box.finish("true", *gates).returncode == 3
    assert box.watchrun("rerun", "job").returncode == 3
    assert box.lines("log") == ["a", "b", "a", "b"]


def test_a_list_of_gates_in_a_config_is_the_repeated_flag():
    assert launch(config="gate = ['a', 'b']") == launch("--gate", "a", "--gate", "b")
    assert launch(config="gate = ['a # b']").guards.gate == "a # b"
    assert launch("--unattended", config="gate = []").guards == launch("--unattended").guards


def test_exit_statuses_add_up():
    made = launch("--no-restart-on", "64,65", "--no-restart-on", "78")
    assert made.guards.no_restart_on == (64, 65, 78)


def test_the_last_plain_value_wins():
    alias = "--name", "a", "--restart", "on-stall", "--backoff", "1", "--timeout", "remote=1"
    made = launch(*alias, "--name", "b", "--restart", "no", "--backoff=2", "--timeout", "remote=3")
    assert (made.name, made.guards.restart, made.guards.backoff) == ("b", Restart.NO, 2)
    assert made.policy.timeout("remote") == 3


@pytest.mark.parametrize(
    "key", ["on-alert", "webhook", "restart-command", "nudge", "continue", "config", "profile"]
)
def test_a_second_value_that_would_lose_the_first_is_refused(key):
    with pytest.raises(UserError, match=f"--{key}: it is given twice") as caught:
        launch(f"--{key}", "http://first", f"--{key}=http://second")
    assert "http" not in str(caught.value)


def test_the_same_value_twice_loses_nothing():
    assert launch("--nudge", "x", "--nudge", "x").guards.nudge == b"x"


@pytest.mark.parametrize(
    ("text", "time", "length"),
    [
        *((text, "07:30", "7h30m") for text in ("07.30", "7,30", "0730", "730", "7h30", "7.30 h")),
        ("7", "07:00", "7h"),
        ("07h", "07:00", "7h"),
        ("2400", "00:00", "24h"),
    ],
)
def test_a_deadline_that_could_be_either_is_refused_with_both_spellings(text, time, length):
    with pytest.raises(UserError, match=f"write {time} for the time, or {length} for the length"):
        launch("--deadline", text)


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (("--max-cost", "1,500"), "comma could mark decimals or thousands"),
        (("--max-cost", "€1.500"), "write 1500 or 1.50"),
        (("--max-memory", "1.500M"), "write 1500 or 1.50"),
        (("--stall-after", "1m30"), "last number has no unit"),
        (("--wait-for-limit", "8"), "write 8h or 8m or 8s"),
        (("--timeout", "gate=5m"), "a setting, --gate"),
        (("--spare", "redis,postgres"), "would be one name"),
        (("--notify-url", "json://a/b,json://c/d"), "takes one URL"),
        (("--profile", ""), "cannot be empty"),
        (("--config", ""), "cannot be empty"),
        (("--answer", "Options:=depth=1<Enter>"), "more than one ="),
        (("--answer", "Overwrite = y"), "would type the space"),
        (("--answer", "[y/N]=y"), r"write \[y/N\]"),
        (("--answer", "Go on (y/n)=y"), r"write \(y/n\)"),
        (("--answer", "Sure=y", "--answer", "Sure=n"), "has two answers"),
        (("--max-restarts", "3"), "does nothing without --restart"),
        (("--continue", "go"), "does nothing without --wait-for-limit"),
        (("--restart", "on-stall", "--backoff", "1m", "--backoff-max", "9s"), "cut to 9s"),
    ],
)
def test_the_cause_is_named(words, why):
    with pytest.raises(UserError, match=re.escape(why)):
        launch(*words)


@pytest.mark.parametrize("pattern", [r"a\=b", "a(?=b)", "(?<=a)b", r"Sure\? \[y/N\]", "[yn]"])
def test_an_answer_that_splits_only_one_way_is_taken(pattern):
    assert launch("--answer", rf"{pattern}=x\x3d1").guards.answers == (Answer(pattern, b"x=1"),)


def test_a_flag_may_rely_on_a_config_and_a_config_on_nothing():
    assert launch("--max-restarts", "3", config="restart = 'on-stall'").guards.max_restarts == 3
    assert launch("--max-restarts", "3", "--unattended").guards.max_restarts == 3
    assert launch(config="gate-rounds = 2\nmax-restarts = 3").guards.gate_rounds == 0


def test_ages_that_leave_no_doubt():
    assert [parse_age(text) for text in ("0", "7s", "6m", "86400")] == [0, 7, 360, 86400]
