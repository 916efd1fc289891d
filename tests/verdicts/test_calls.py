"""The tool call that is running: how it begins and ends, and what the reason makes of it."""

import pytest

from scene import PEER, RAW, Scene, spinner
from watchrun.core.calls import UNENDED_KEPT
from watchrun.core.declared import Declared, hear
from watchrun.core.model import Source
from watchrun.core.stored.samples import Change, Grade, On


def after(*messages):
    heard = Declared()
    for at, message in enumerate(messages, 100):
        heard = hear(heard, message.replace(" & ", "\n").encode(), at)
    return heard


def answered():
    """An agent whose model has streamed an answer, on a connection that stays open."""
    scene = Scene(timeouts={"remote": 60}).blocked_on(On.POLL).say("TURN=start")
    scene.tty = RAW
    return scene.send(9000).wait(1).play(lambda n: scene.receive(3000 + n, 9), 3, every=1)


@pytest.mark.parametrize(
    ("messages", "running"),
    [
        (["CALL=a", "CALL=b"], ["b"]),
        (["CALL=a", "STEP=a"], []),
        (["CALL=a & ID=1", "CALL=b & ID=2", "STEP=a & ID=1"], ["b"]),
        (["CALL=a & ID=1", "CALL=b & ID=2", "CALL= & ID=2"], ["a"]),
        (["CALL=a & ID=1", "CALL=b & ID=2", "CALL="], []),
        (["CALL=a & ID=1", "TURN=done"], []),
        (["CALL=a & ID=1", "LIMIT=quota"], []),
        (["STEP=a & ID=1", "CALL=a & ID=1"], []),
        (["TURN=done", "CALL=a & ID=1 & AGO=5"], []),
    ],
)
def test_which_calls_run(messages, running):
    assert [call.action for call in after(*messages).calls.running] == running


def test_a_step_counts_once_and_takes_its_action_from_its_call():
    heard = after("CALL=make & ID=1", "STEP= & ID=1 & DENIED=", "STEP=x & ID=1", "STEP= & ID=2")
    assert ([step.action for step in heard.steps], heard.denied[1]) == (["make"], "make")


def test_calls_that_never_end_do_not_pile_up():
    assert len(after(*(f"CALL=a & ID={n}" for n in range(500))).calls.unended) == UNENDED_KEPT


def test_the_server_is_not_blamed_for_a_slow_tool():
    assert PEER in answered().play(spinner, 70).verdict.reason
    scene = answered().say("CALL=search: the wiki").play(spinner, 30)
    assert scene.verdict.state == "idle"
    assert scene.verdict.reason.startswith('30s into its call "search: the wiki": waiting')
    scene.play(spinner, 40)
    assert scene.verdict.state == "stalled" and not scene.kills()
    assert not any(PEER in verdict.reason for verdict in scene.verdicts[-60:])


def test_a_request_that_is_made_within_a_call_is_still_the_servers():
    scene = answered().say("CALL=Agent: explore").play(spinner, 5).send(9000).play(spinner, 20)
    assert "Agent: explore" in scene.verdict.reason
    assert f"a reply from {PEER}" in scene.verdict.reason


def test_a_stall_names_the_call_until_it_has_ended():
    scene = Scene().say("CALL=make").wait(15)
    assert scene.verdict.state == "stalled"
    assert scene.verdict.reason.startswith('15s into its call "make": no progress')
    assert "its call" not in scene.say("STEP=make").wait(15).verdict.reason


def test_a_pause_does_not_count_towards_a_call():
    scene = Scene().say("CALL=make").wait(15)
    scene.sample = {"held": "it is paused"}
    assert "its call" not in scene.wait(100).verdict.reason
    scene.sample = {}
    assert scene.wait(5).verdict.reason.startswith(("19s into", "20s into"))


def test_subagents_that_each_make_one_call_are_no_loop():
    def calls(subagent):
        scene = Scene()
        return scene.play(lambda n: scene.say(f"STEP=ls\nSUBAGENT={subagent(n)}"), 30, every=2)

    assert "stalled" in calls(lambda _: "a").states()
    assert "stalled" not in calls(str).states()


@pytest.mark.parametrize(("ago", "steps"), [(0.1, 0), (30, 1)])
def test_a_command_that_ends_after_its_turn_is_no_step_though_a_late_record_is(ago, steps):
    done = hear(hear(Declared(), b"TURN=start", 1.0), b"TURN=done", 20.0)
    assert len(hear(done, b"STEP=make\nOUTCOME=ok\nID=7\nAGO=%f" % ago, 40.0).steps) == steps


def in_a_long_call(**policy):
    scene = Scene(timeouts={"undecided": 60}, **policy).say("TURN=start").blocked_on(On.POLL)
    scene.listening = ("127.0.0.1:3000",)
    return scene.say("CALL=npm run dev").write("ready\n")


def test_a_call_with_no_sign_of_work_is_stuck_after_the_undecided_timeout():
    scene = in_a_long_call()
    assert scene.wait(55).verdict.hitch is None
    assert (scene.wait(10).verdict.hitch, scene.verdict.call) == ("stuck", "npm run dev")
    assert not scene.kills()


@pytest.mark.parametrize("cpu", [1.0, 0.1])
def test_a_call_that_computes_now_and_then_is_never_stuck(cpu):
    scene = in_a_long_call()
    for _ in range(6):
        scene.cpu = cpu
        scene.wait(6)
        scene.cpu = 0.0
        scene.wait(45)
    assert "stuck" not in {verdict.hitch for verdict in scene.verdicts}


def test_a_call_that_computes_at_two_percent_is_never_stuck():
    scene = in_a_long_call()
    scene.cpu = 0.02
    assert "stuck" not in {verdict.hitch for verdict in scene.wait(200).verdicts}


def test_an_agents_own_upkeep_is_no_work_however_long_it_goes_on():
    scene = in_a_long_call()
    for _ in range(40):
        scene.changes = [Change(Source.FILE_CHANGE, Grade.DOUBTFUL, "it writes", unseen=50_000)]
        scene.cpu = 0.15
        scene.wait(1)
        scene.cpu = 0.002
        scene.wait(39)
    assert {verdict.hitch for verdict in scene.verdicts[65:]} == {"stuck"}


@pytest.mark.parametrize(("tools_cpu", "is_stuck"), [(0.02, False), (0.0, True)])
@pytest.mark.parametrize("is_known", [False, True])
def test_beside_a_spinner_or_in_a_known_agent_only_a_tools_light_use_counts(
    is_known, tools_cpu, is_stuck
):
    scene = in_a_long_call(is_agent=is_known)
    scene.cpu, scene.tools_cpu = 0.05, tools_cpu
    scene.play(lambda n: None if is_known else spinner(n), 200, every=0.25)
    assert ("stuck" in {verdict.hitch for verdict in scene.verdicts}) == is_stuck


@pytest.mark.parametrize("grade", [Grade.DOUBTFUL, Grade.MOTION])
@pytest.mark.parametrize(("is_own", "hitch"), [(True, "stuck"), (False, None)])
def test_writing_data_is_a_sign_of_work_and_writing_its_own_log_is_none(is_own, hitch, grade):
    scene = in_a_long_call()
    for _ in range(10):
        scene.changes = [Change(Source.FILE_CHANGE, grade, "it writes", own=is_own)]
        scene.wait(20)
    assert scene.verdict.hitch == hitch


def test_a_timer_that_keeps_waking_a_hung_tool_is_no_sign_of_work():
    scene = in_a_long_call()
    for n in range(12):
        scene.blocked_on(On.SLEEP, timer=n).wait(7)
    assert scene.verdict.hitch == "stuck"


@pytest.mark.parametrize(("size", "hitch"), [(100_000, "stuck"), (2_000_000, None)])
def test_writes_out_of_sight_are_work_only_if_they_are_more_than_upkeep(size, hitch):
    scene = in_a_long_call()
    for _ in range(3):
        scene.changes = [Change(Source.FILE_CHANGE, Grade.DOUBTFUL, "it writes", unseen=size)]
        scene.wait(40)
    assert scene.verdict.hitch == hitch


@pytest.mark.parametrize(("seconds", "hitch"), [(8, "stuck"), (40, None)])
def test_waiting_for_a_busy_cpu_is_work_only_if_it_lasts(seconds, hitch):
    scene = in_a_long_call().blocked_on(On.NOTHING).wait(seconds).blocked_on(On.POLL)
    assert scene.wait(65 - seconds).verdict.hitch == hitch
