"""Waits that a program announces, the budget that waits share, and what a worker says of itself."""

import time

import pytest

from scene import NOON, RAW, Scene, spinner, word
from watchrun.core.policy import Meaning, Rule
from watchrun.core.stored.records import Kind, Record
from watchrun.core.stored.samples import On
from watchrun.sensors.content.deadlines import announced_length, announced_time

HOUR = 3600


@pytest.fixture(autouse=True)
def in_tokyo(monkeypatch):
    """The scenes begin at 21:00 there."""
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Rate limited. Retrying in 45s.", 45),
        ("Try again in 1 minute and 30 seconds", 90),
        ("try again in 2 hours 5 minutes.", 7500),
        ("[retrying in 1h 59m attempt #1]", 7140),
        ("Sleeping for 2.5 min", 150),
        ("backing off 20s", 20),
        ("waiting 30 seconds before the next poll", 30),
        ("next run in 5m", 300),
        ("Will retry the upload after 60 sec", 60),
        ("resuming in 2:20", 140),
        ("Retry-After: 120", 120),
        ("+ sleep 300", 300),
        ("Erneuter Versuch in 45 Sekunden", 45),
        ("nouvel essai dans 2 minutes", 120),
        ("повтор через 30 сек", 30),
        ("45秒后重试", 45),
        ("done in 45s", None),
        ("retry succeeded in 45s", None),
        ("restart completed in 20s", None),
        ("timeout=30s", None),
        ("waited 30s", None),
        ("Waiting for the build (45s)", None),
        ("waiting 45s so far", None),
        ("ETA 45s", None),
    ],
)
def test_lengths(text, seconds):
    assert announced_length(text) == seconds


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("resets 11pm", 2),
        ("resets 3am", 6),
        ("resets 3am (UTC)", 15),
        ("resets 3:30pm (Europe/Berlin)", 1.5),
        ("try again at 11:30 PM.", 2.5),
        ("sleeping until 22:00", 1),
        ("retry at 14:30 GMT+2", 0.5),
        ("resumes at 9:00 AM PDT", 4),
        ("next attempt at 2026-06-01T13:00:00Z", 1),
        ("try again at Jun 2nd, 2026 9:00 PM", 24),
        ("resets Jun 3 at 9pm", 48),
        ("resets tomorrow at 10pm", 25),
        ("resets Jan 1, 9pm (Asia/Tokyo)", 214 * 24),
        ("resets at 20:30", -0.5),
        ("started at 22:00", None),
        ("resets 25:99", None),
    ],
)
def test_times(text, hours):
    found = announced_time(text, NOON)
    assert (found and (found - NOON) / HOUR) == hours


@pytest.mark.parametrize(
    "frame",
    [
        lambda n: "Retrying in 45s.\n" * (n == 1) + spinner(n),
        lambda n: f"\r{'|/-+'[n % 4]} Retrying in 45s",
        lambda n: f"\rRetrying in {max(0, 45 - n // 2)}s ",
        lambda n: "sleeping until 21:00:45\n" * (n == 1),
    ],
    ids=["above a spinner", "in a spinner", "counting down", "a time"],
)
def test_an_announced_wait_is_idle_until_then_and_says_when(frame):
    scene = Scene().blocked_on(On.SLEEP).play(frame, 44)
    assert scene.states(since=1) == {"idle"}
    assert "until 21:00:4" in scene.verdict.reason and scene.verdict.timeout.kind == "announced"
    assert 44 <= scene.verdict.timeout.limit <= 46
    assert "stalled" not in scene.wait(10).states() and scene.wait(6).verdict.state == "stalled"


def test_work_ends_an_announced_wait():
    scene = Scene().write("next backup in 2h\n").play(lambda n: f"{word(n)}\n", 10)
    assert scene.verdict.state == "progressing" and scene.wait(15).verdict.state == "stalled"


@pytest.mark.parametrize("end", ["\r", "\n"])
def test_a_stopwatch_announces_nothing(end):
    scene = Scene().blocked_on(On.SLEEP).play(lambda n: f"waiting {n}s{end}", 60, every=1)
    assert scene.states(since=15) == {"stalled"}


def test_an_announced_wait_passes_while_the_machine_sleeps():
    scene = Scene().write("retrying in 1h\n").wait(5).sleep_the_machine(2 * HOUR)
    assert scene.wait(25).verdict.state == "stalled"


def test_a_loop_of_announced_retries_alerts_and_is_not_killed_while_it_waits():
    scene = Scene().blocked_on(On.SLEEP).play(lambda n: "overloaded, retrying in 45s\n", 540, 45)
    assert scene.verdicts[80].state == "idle" and scene.verdicts[100].state == "stalled"
    assert not scene.kills()
    assert scene.play(lambda n: "overloaded, retrying in 45s\n", 135, 45).verdict.actionable


def test_a_loop_of_announced_sleeps_runs_out():
    scene = Scene().blocked_on(On.SLEEP).play(lambda n: "sleeping 60s\n", 720, every=60)
    assert scene.verdicts[500].state == "idle" and scene.states(since=630) == {"stalled"}
    assert not scene.kills()


def test_a_wait_longer_than_the_announced_timeout_alerts():
    scene = Scene(timeouts={"announced": 20}).write("retrying in 1h\n").wait(30)
    assert scene.verdict.state == "stalled" and not scene.kills()


@pytest.mark.parametrize(
    "messages",
    [
        lambda n: "PHASE=m2m_external" if n % 5 else "PHASE=",
        lambda n: "PHASE=m2m_external",
        lambda n: "PHASE=m2m_external" if n % 3 else "PHASE=remote",
        lambda n: f"PHASE=page_{n}",
        lambda n: "EXTEND_TIMEOUT_USEC=5000000",
    ],
    ids=["short phases", "the same anew", "an inner phase", "new names", "extensions"],
)
def test_successive_waits_draw_on_one_budget(messages):
    scene = Scene(timeouts={"remote": 30}).blocked_on(On.SLEEP)
    scene.play(lambda n: scene.say(messages(n)), 80, every=1)
    assert "stalled" not in {v.state for v in scene.verdicts[:29]}
    assert scene.states(since=50) == {"stalled"} and not scene.kills()


@pytest.mark.parametrize("inner_from", [1, 20])
def test_an_inner_phase_does_not_hide_that_the_outer_is_overdue(inner_from):
    scene = Scene(timeouts={"upload": 5}).blocked_on(On.SLEEP)
    kinds = ["remote" if n >= inner_from and n % 3 else "upload" for n in range(42)]
    scene.play(lambda n: scene.say(f"PHASE={kinds[n]}"), 40, every=1)
    assert scene.states(since=10) == {"stalled"} and not scene.kills()


def test_progress_renews_the_budget():
    scene = Scene()
    scene.play(
        lambda n: scene.say("PHASE=m2m_external" if n % 20 else f"PHASE=\nPROGRESS={n}"), 99, 1
    )
    assert "stalled" not in scene.states()


def test_a_phase_left_open_over_steady_work_is_no_stall():
    scene = Scene().say("PHASE=m2m_internal").play(lambda n: f"{word(n)}\n", 30)
    assert scene.states(since=4) == {"progressing"}


def test_a_prompt_outranks_a_phase_left_open():
    scene = Scene().say("PHASE=m2m_internal").blocked_on(On.TERMINAL).write("Name: ").wait(60)
    assert scene.states(since=1) == {"idle"} and scene.verdict.activity == "waiting_input"


def test_a_prompt_outranks_a_stale_claim_to_be_working():
    scene = Scene().blocked_on(On.POLL).write("\x1b]7501;state=working\x1b\\Interrupted.\n> ")
    scene.tty = RAW
    assert scene.wait(60).states(since=4) == {"idle"}


def test_a_reason_names_the_program_that_waits():
    scene = Scene().blocked_on(On.TERMINAL).write(":")
    scene.count = 2
    assert "input to worker" in scene.wait(5).verdict.reason


def at_its_box(*rules):
    scene = Scene(rules=rules).blocked_on(On.POLL)
    scene.tty = RAW
    return scene.write("reading the task\n").wait(3)


def test_each_asking_has_its_own_id():
    scene = Scene().blocked_on(On.TERMINAL).write("Delete it? [y/N] ").wait(3)
    first = scene.verdict.prompt
    assert first.choices == ("Yes", "No") and scene.wait(20).verdict.prompt == first
    assert scene.key().write("y\nDelete it? [y/N] ").wait(3).verdict.prompt.id != first.id


def test_a_menu_that_is_announced_before_it_is_read_has_one_id():
    scene = Scene().wait(3.8)
    scene.write("\x1b[?25lAllow it?\n> 1. Yes\n  2. No\n\x1b]2;Action Required\x07")
    prompts = {scene.wait(1).verdict.prompt for _ in range(5)} - {None}
    assert [prompt.text for prompt in prompts] == ["Allow it?"]


def test_a_limit_holds_past_its_reset_until_the_worker_goes_on():
    scene = at_its_box().write("You've hit your usage limit. Try again in 20 seconds.\n> ").wait(5)
    said = scene.verdict.said
    assert (said.cue, said.until, scene.verdict.state) == ("limit", NOON + 23, "idle")
    assert scene.wait(60).verdict.said == said and "usage limit" in scene.verdict.reason
    assert scene.play(lambda n: f"{word(n)}\n", 3).verdict.said is None


def test_any_time_in_a_known_limit_is_its_reset():
    scene = at_its_box(Rule("^Out of juice", Meaning.LIMIT)).write("Out of juice; back in 40s\n")
    assert scene.wait(3).verdict.said.until == NOON + 43


def test_the_time_of_a_reset_may_be_wrapped():
    scene = at_its_box().write(
        "■ You’ve hit your usage limit. Buy more or try again at\n11:00 PM.\n"
    )
    assert scene.wait(3).verdict.said.until == NOON + 2 * HOUR


@pytest.mark.parametrize(
    "text",
    [
        'I added a message for "You\'ve hit your usage limit".\n',
        "12 + print('Rate limit exceeded')\n",
        "# usage limit reached\n",
        "Usage limit reached\n" + "".join(f"{word(n)} handles it\n" for n in range(9)),
    ],
)
def test_a_mention_of_a_limit_is_none(text):
    assert at_its_box().write(text).wait(5).verdict.said is None


def test_a_turn_that_ends_well_has_only_mentioned_a_dead_end():
    scene = at_its_box(Rule("^Login expired", Meaning.FATAL)).write("Login expired\n")
    assert scene.wait(0.2).say("TURN=done").wait(4).verdict.said.cue == "done"


def test_a_dead_end_outlasts_the_end_of_its_turn():
    scene = at_its_box(Rule("^Login expired", Meaning.FATAL), Rule("^Ready", Meaning.TURN_DONE))
    said = (
        scene.write("Login expired\n")
        .say("TURN=error")
        .wait(1)
        .write("Ready\n")
        .wait(4)
        .verdict.said
    )
    assert (said.cue, said.text) == ("fatal", "Login expired")


def test_a_finished_turn_ends_with_input_so_that_a_hang_after_it_is_seen():
    scene = Scene().say("TURN=done").wait(500)
    assert scene.states(since=1) == {"idle"} and "next task" in scene.verdict.reason
    assert scene.key().wait(15).verdict.state == "stalled"


def test_a_rule_reads_the_cost():
    scene = Scene(rules=(Rule(r"\$([\d.,]+) session", Meaning.COST),))
    assert scene.write("Cost: $0.10 message, $1,204.50 session.\n").wait(1).verdict.cost == 1204.5


def test_a_wait_that_is_only_mentioned_hides_no_hang():
    shown = "sleep 3600\n" + "".join(f"{word(n)} = 1\n" for n in range(9))
    assert Scene().write(shown).wait(15).verdict.state == "stalled"
    asked = Scene().blocked_on(On.SOCKET).write("it runs again in 5 hours\n").send(9000).wait(620)
    assert (asked.verdict.timeout.kind, asked.verdict.actionable) == ("remote", True)


def test_a_limit_that_follows_a_key_at_once_is_heard():
    scene = at_its_box().write("\x1b[5Hworking\x1b[9H> ").wait(1).key().wait(0.1)
    assert scene.write("\x1b[5HUsage limit reached\x1b[9H").wait(3).verdict.said.cue == "limit"


def test_the_start_of_a_turn_does_not_undo_a_limit_that_followed_it_at_once():
    scene = at_its_box().say("TURN=start").wait(0.4).write("Usage limit reached\n")
    assert scene.wait(3).verdict.said.cue == "limit"


def test_a_menus_question_comes_with_what_the_worker_said_of_it():
    scene = (
        at_its_box().write("Proceed?\n❯ 1. Yes\n  2. No\n").say("TURN=blocked\nMESSAGE=rm -r out")
    )
    assert scene.wait(3).verdict.prompt.text == "Proceed? (rm -r out)"


def test_a_menu_that_comes_back_after_each_failure_is_not_killed():
    menu = "Error: no such model\nTry again?\n❯ 1. Yes\n  2. No\n"
    scene = at_its_box().play(lambda n: menu, 40, every=8)
    assert scene.verdict.state == "stalled" and not scene.verdict.actionable


@pytest.mark.parametrize(
    "act",
    [
        lambda scene: scene.say("LIMIT=no more\nRESETS=1e300"),
        lambda scene: scene.say("LIMIT=no more\nRESETS=1780318800000"),
        lambda scene: scene.write("Rate limited, retrying in 999999999 days 999999999 days\n"),
    ],
    ids=["absurd", "in milliseconds", "printed"],
)
def test_a_reset_beyond_reason_is_no_reset(act):
    assert act(at_its_box()).wait(4).verdict.said.until is None


@pytest.mark.parametrize("wall", [b"nan", b"1e300", b"-1e18", b"junk"])
def test_a_damaged_clock_is_passed_over(wall):
    scene = Scene()
    scene.observer.record(Record(Kind.CLOCK, 0.0, wall))
    assert "until 21:00:45" in scene.write("retrying in 45s\n").wait(2).verdict.reason
