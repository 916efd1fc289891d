import json
import sys

import pytest

from harness import HANGS, WORKS, until

QUICK = ("--stall-after", "1s")
OVER_SSH = {"SSH_CONNECTION": "somewhere"}
BUSY_UNTIL_GO = "until rm go 2>/dev/null; do n=$((n+1)); echo processed $n; sleep 0.1; done"


def alerts(box, count):
    return [json.loads(line) for line in box.until_lines("alerts", count)]


def desktop(box, script):
    """The environment of a desktop whose notifier is this script."""
    notifier = box.root / "bin" / ("osascript" if sys.platform == "darwin" else "notify-send")
    notifier.parent.mkdir()
    notifier.write_text(f"#!/bin/sh\n{script}\n")
    notifier.chmod(0o755)
    return {"PATH": f"{notifier.parent}:{box.env['PATH']}"}


def test_a_stall_and_its_recovery_each_alert_once(box):
    box.start(f"{HANGS}; {WORKS}", *QUICK, "--on-alert", "cat >>alerts")
    box.until(lambda run: run["verdict"]["state"] == "stalled" and run["progress_age"] > 3)
    box.release()
    stalled, recovered = alerts(box, 2)[:2]
    assert (stalled["kind"], stalled["name"], stalled["state"]) == ("stalled", "job", "stalled")
    assert (recovered["kind"], recovered["state"]) == ("recovered", "progressing")


def test_a_question_alerts_and_its_text_is_never_run(box):
    (box.work / "question").write_text("Run $(touch spliced)'; touch spliced? [y/N] ")
    box.start("cat question; read answer", "--on-alert", "cat >>alerts")
    (alert,) = alerts(box, 1)
    assert (alert["kind"], "$(touch spliced)" in alert["message"]) == ("needs_input", True)
    assert not (box.work / "spliced").exists()


def test_a_slow_alert_command_delays_nothing_and_survives_the_run(box):
    result = box.finish("true", "--gate", "false", "--on-alert", f"{HANGS}; cat >>alerts")
    assert (result.returncode, box.lines("alerts")) == (1, [])
    box.release()
    assert alerts(box, 1)[0]["kind"] == "gate_failed"


def test_an_alert_command_that_fails_is_noted_and_prints_nothing(box):
    terminal = box.start(HANGS, *QUICK, "--on-alert", "echo noise; echo noise >&2; exit 3")
    assert box.until_event("alert_failed")["message"] == "the alert command for stalled exited 3"
    box.release()
    assert (terminal.finish(), terminal.output) == (0, b"")


def test_a_restart_spares_an_alert_command_that_is_still_at_work(box):
    box.detach("true", "--review", "--on-alert", f"test -e fifo && exit; {HANGS}; cat >>alerts")
    until((box.work / "fifo").exists)
    box.tell("restart")
    box.release()
    assert alerts(box, 1)[0]["attempt"] == 1


def test_a_run_that_flaps_notifies_once(box, webhook):
    script = f"for turn in 1 2; do {HANGS}; {BUSY_UNTIL_GO}; done"
    terminal = box.start(script, *QUICK, "--webhook", webhook.url, "--notify", **OVER_SSH)
    for turn in (1, 2):
        box.until_state("stalled")
        box.release()
        box.until_event("recovered", turn)
        box.until_state("progressing")
        (box.work / "go").touch()
        until(lambda: not (box.work / "go").exists())
    assert terminal.finish() == 0
    until(lambda: box.processes() == [])
    assert sorted(post["kind"] for post in webhook.posts) == ["ended", "recovered", "stalled"]
    assert {post["type"] for post in webhook.posts} == {"application/json"}
    assert terminal.output.count(b"\x1b]9;watchrun: job: stalled") == 1


def test_a_webhook_that_fails_is_noted_without_its_address(box, webhook):
    webhook.status = 500
    box.detach("true", "--review", "--webhook", webhook.url)
    assert "the webhook for needs_review" in box.until_event("alert_failed")["message"]
    assert b"secret-77" not in box.stored()


def test_the_desktop_is_told_and_the_terminal_is_not(box):
    env = desktop(box, 'echo "$@" >>notified')
    terminal = box.start("exit 3", "--notify", **env)
    assert (terminal.finish(), terminal.output) == (3, b"")
    assert box.until_lines("notified")[0].endswith("-- job: ended exited 3")


def test_the_terminal_is_told_when_the_desktop_cannot_be(box):
    terminal = box.start("true", "--review", "--notify", **desktop(box, "exit 1"))
    assert terminal.shows("\x1b]9;watchrun: job: needs review")


@pytest.mark.parametrize(("begun", "rest"), [(r"\033[38;5", ";1m"), (r"\340\270", r"\201")])
def test_a_notification_waits_for_the_end_of_a_sequence(box, begun, rest):
    script = f"printf '{begun}'; {HANGS}; printf '{rest}'; exec sleep 99"
    whole = box.run("printf", begun + rest).stdout
    terminal = box.start(script, *QUICK, "--notify", **OVER_SSH)
    box.until_event("stalled")
    box.release()
    terminal.shows("\x07")
    assert terminal.output.startswith(whole + b"\x1b]9;watchrun: job: stalled")


def test_no_notification_goes_into_a_pipe(box):
    result = box.finish("echo data", "--notify", "--pty", **OVER_SSH)
    assert (result.stdout, result.stderr) == (b"data\r\n", b"")
