import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchrun.cli import flags
from watchrun.cli.config_format import parse
from watchrun.cli.options import launch_from, merge
from watchrun.core.errors import UserError
from watchrun.core.lifecycle.effects import Advice
from watchrun.core.policy import Answer, Restart
from watchrun.core.words.advice import in_words
from watchrun.core.words.keys import as_line, strokes
from watchrun.core.words.units import parse_deadline


def launch(*words, config=""):
    flags.add_launch_flags(parser := flags.FlagParser())
    defaults = parse(Path("watchrun.toml"), config.encode()).defaults
    return launch_from(merge(defaults, flags.settings_of(parser.parse(list(words)))), ("agent",))


def test_unattended_yields_to_flags_and_config_and_lists_the_rest():
    made = launch("--unattended", "--gate", "x", "--restart", "no", config="stall-after = 7")
    assert (made.guards.restart, made.policy.stall_after) == (Restart.NO, 7)
    assert (made.guards.gate_rounds, made.agent_choice) == (5, "auto")
    assert "--gate-rounds 5" in made.implied and "--restart on-stall" not in made.implied
    assert launch("--unattended").guards.gate_rounds == 0
    assert launch("--no-unattended", config="unattended = true") == launch()


def test_flags_and_config_keys_give_the_same():
    words = ("--no-restart-on", "64, 78", "--max-cost", "$5", "--max-memory", "2 GB")
    words += ("--answer", r"a\=b=y<Enter>", "--answer", "^c=<Esc>", "--continue", "go<Enter>")
    words += ("--wait-for-limit", "1h")
    config = (
        "No_Restart_On = [64, 78]\nmax-cost = 5\nmax-memory = '2G'\ncontinue = 'go<Enter>'\n"
        "answer = ['a\\=b=y<Enter>', '^c=<Esc>']\nwait-for-limit = 3600"
    )
    assert launch(*words).guards == launch(config=config).guards
    assert launch(*words).guards.answers == (Answer(r"a\=b", b"y\r"), Answer("^c", b"\x1b"))


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (("--gate-rounds", "2"), "does nothing without --gate"),
        (("--answer", "Overwrite"), "REGEX=KEYS"),
        (("--answer", "[y/N=y"), "not a regular expression"),
        (("--no-restart-on", "0"), "from 1 to 255"),
        (("--max-cost", "1,50"), "not an amount"),
        (("--max-cost", "0"), "more than zero"),
        (("--max-memory", "512"), "minimum of 1M"),
        (("--deadline", "24:30"), "not a time of day"),
        (("--deadline", "13pm"), "not a time of day"),
        (("--deadline", "0s"), "longer than zero"),
    ],
)
def test_a_mistake_is_named(words, why):
    with pytest.raises(UserError, match=why):
        launch(*words)


def test_a_cost_rule_needs_its_group():
    with pytest.raises(UserError, match=r"rules\.cost: needs one group"):
        launch(config="rules.cost = 'Cost: \\d+'")


@pytest.fixture
def in_berlin(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("23:30", 0.5), ("07:30", 7.5), (" 7:30 AM", 7.5), ("12am", 1), ("11pm", 23), ("8h", 8),
        ("24:00", 1), ("7.30 p.m.", 19.5), ("02:30", 3.5), ("7h30m", 7.5), ("3600", 1),
    ],
)  # fmt: skip
def test_a_deadline_is_the_next_such_time_on_the_night_that_the_clocks_change(
    in_berlin, text, hours
):
    start = datetime(2029, 3, 24, 22, tzinfo=UTC).timestamp()  # 23:00 there
    assert parse_deadline(text).after(start) - start == hours * 3600


def test_a_deadline_in_the_hour_that_comes_twice_is_not_put_off_by_a_day(in_berlin):
    start = datetime(2029, 10, 28, 0, 45, tzinfo=UTC).timestamp()  # the first 02:45 there
    assert parse_deadline("02:30").after(start) - start == 45 * 60


def test_a_deadline_may_be_a_toml_time():
    deadline = launch(config="deadline = 07:30:00").guards.deadline
    assert time.strftime("%H:%M", time.localtime(deadline)) == "07:30"


@given(st.text(st.sampled_from("\x1b[]201~\r\n\t\x03\x9b\u202e/!a é")), st.integers(1, 400))
def test_whatever_a_gate_prints_stays_text(output, times):
    words = in_words(Advice("The check failed.", gate=True), output * times, "/runs/gate.log")
    lines = words.split("\n")
    assert all(line.isprintable() for line in lines) and len(words.encode()) < 3200
    assert all(line.startswith(("The ", "| ")) for line in lines) and words.endswith(".")
    assert len(as_line(words, short=True)) <= 1000


@given(st.lists(st.sampled_from([b"\x1b", b"[", b"A", b"\r", b"\n", b"\x15", b"\xff", b"[200~"])))
def test_pacing_loses_no_byte(parts):
    assert b"".join(strokes(b"".join(parts))) == b"".join(parts)
