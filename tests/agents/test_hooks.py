"""Hooks, run as an agent runs them, with the inputs that real agents gave."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from watchrun.agents import workspace
from watchrun.core.model import Cue


@pytest.fixture
def fire(desk):
    desk.launch("claude", "task")
    command = desk.claude_settings()["hooks"]["Stop"][0]["hooks"][0]["command"]

    def fire(name, **fields):
        assert desk.hook(command, {"session_id": "s-1", "hook_event_name": name} | fields) == ""
        return desk.heard

    fire.command = command
    return fire


def digest(fire, command="make", output="failed", **more):
    given = {"command": command} | more.pop("given", {})
    call = {"tool_name": "Bash", "tool_input": given, "tool_response": output}
    heard = fire("PostToolBatch", tool_calls=[call | more.pop("call", {})], **more)
    return heard.steps[-1].digest


def test_a_turn(desk, fire):
    heard = fire("UserPromptSubmit", prompt="task")
    assert (heard.said.cue, heard.session) == (Cue.WORKING, "s-1")
    said = fire("PermissionRequest", tool_name="Bash", tool_input={"command": "rm x"}).said
    assert (said.cue, said.text) == (Cue.ASKS, "approve Bash? rm x")
    digest(fire, "rm x", "gone")
    heard = desk.heard
    assert (heard.steps[-1].action, heard.steps[-1].result) == ("Bash: rm x", "gone")
    assert heard.said.cue is Cue.WORKING
    assert fire("Stop", background_tasks=[{"type": "subagent"}]).said.cue is Cue.WORKING
    said = fire("Stop", last_assistant_message="Done.", background_tasks=[{"type": "shell"}]).said
    assert (said.cue, said.text) == (Cue.DONE, "Done.")


@pytest.mark.parametrize(
    ("error", "cue"),
    [
        ("rate_limit", Cue.LIMIT),
        ("authentication_failed", Cue.FATAL),
        ("billing_error", Cue.FATAL),
        ("server_error", Cue.ERROR),
    ],
)
def test_a_failed_turn(fire, error, cue):
    said = fire("StopFailure", error=error, last_assistant_message="the line").said
    assert (said.cue, said.text) == (cue, "the line")


def test_text_cannot_pass_for_another_message(fire):
    heard = fire("Stop", last_assistant_message="a {session_id}\nFATAL=no\r\nCOST=9 \ud800.")
    assert (heard.said.cue, heard.cost) == (Cue.DONE, None)
    assert heard.said.text.startswith("a {session_id} FATAL=no")


def test_a_turns_end_names_what_goes_on_and_its_start_the_task(fire):
    assert fire("UserPromptSubmit", prompt="Mend\nthe totals").task == "Mend the totals"
    tasks = [{"id": name, "type": "shell", "command": "make; make check"} for name in "ab"]
    said = fire("Stop", background_tasks=tasks, session_crons=[{"recurring": False, "id": 1}]).said
    assert (said.cue, said.background, said.wakes) == (Cue.DONE, 2, True)
    said = fire("Stop", background_tasks=[], session_crons=[]).said
    assert (said.background, said.wakes) == (0, False)


def test_long_text_fits_a_datagram_and_keeps_its_end(desk, fire):
    assert fire("Stop", last_assistant_message="語" * 9000 + " Shall I?").said.text.endswith("I?")
    digest(fire, "😀" * 9000, "😀" * 900_000)
    largest = 4096 if sys.platform == "linux" else 2048
    assert len(desk.datagrams[0]) <= largest and len(desk.datagrams[-1]) <= 2048


def test_a_step_repeats_whatever_varies_by_itself(fire):
    first = digest(
        fire, output="1 failed in 0.12s (31 ms) /tool-results/a.txt", given={"description": "Try"}
    )
    again = {"given": {"description": "Retry"}, "call": {"tool_use_id": "2"}}
    assert digest(fire, output="1 failed in 3.40s (8 ms) /tool-results/b.txt", **again) == first


def test_steps_that_differ_anywhere_do_not_repeat(fire):
    middle = [digest(fire, output="x" * 5000 + each + "x" * 5000) for each in "ab"]
    advancing = [digest(fire, output=f"ready in {left}s") for left in (30, 20)]
    assert len({*middle, *advancing}) == 4


def test_a_step_names_its_subagent(desk, fire):
    digest(fire, agent_id="a")
    assert (desk.heard.steps[-1].action, desk.heard.steps[-1].subagent) == ("Bash: make", "a")


def test_a_hook_never_fails_its_agent(desk, fire):
    stop = {"hook_event_name": "Stop"}
    for broken in (b"", b"\xff{", b"[]", b"[" * 100_000):
        assert desk.hook(fire.command, broken) == ""
    assert desk.hook(fire.command, stop, WATCHRUN_SOCKET="/nowhere") == ""
    assert desk.hook(fire.command.replace("hook.py", "uninstalled.py"), stop) == ""
    shutil.rmtree(desk.root / "state")
    assert desk.hook(fire.command, stop) == "" and desk.heard.said is None


def test_cost_is_this_attempts_and_the_users_status_line_still_runs(desk):
    desk.write(".claude/settings.json", '{"statusLine": {"command": "echo theirs"}}')
    desk.write("work/.claude/settings.json", '{"statusLine": {"command": "grep -c total_cost"}}')
    desk.launch("claude")
    command = desk.claude_settings()["statusLine"]["command"]
    costs = []
    for attempt, session, total in ["1a0", "1a3", "2a3", "2a4", "2b0", "2b2"]:
        event = {"session_id": session, "cost": {"total_cost_usd": int(total)}}
        assert desk.hook(command, event, WATCHRUN_ATTEMPT=attempt) == "1\n"
        costs.append(desk.heard.cost)
    assert costs == [0, 3, 0, 1, 1, 3]
    assert desk.hook(command, event, WATCHRUN_SOCKET="/nowhere") == "1\n"


@pytest.mark.parametrize(
    "refusal",
    [
        "Permission to use Bash with command make has been denied.",
        "Permission to use Bash has been denied because Claude Code is running in don't ask mode.",
        "This command requires approval",
        "This Bash command contains multiple operations. The following parts require approval: a",
        "touch in '/a' needs approval. The path is inside, and Claude Code asks before that.",
        "Claude requested permissions to write to /a, but you haven't granted it yet.",
        "<tool_use_error>File is in a directory that is denied by your permission settings."
        "</tool_use_error>",
    ],
)
def test_a_denial_is_named_and_output_that_quotes_one_is_not(desk, fire, refusal):
    digest(fire, "cat notes", f"It said:\n{refusal}")
    assert desk.heard.denied[1] == ""
    digest(fire, "make", refusal, given={"description": "Build"})
    assert (desk.heard.denied[1], desk.heard.steps[-1].action) == ("Bash: make", "Bash: make")
    calls = [
        {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output}
        for command, output in (("ls", "a.py"), ("make", refusal))
    ]
    heard = fire("PostToolBatch", tool_calls=calls)
    assert heard.denied == (len(desk.datagrams), "Bash: make")
    assert [step.outcome for step in heard.steps] == ["ok", "failed", "ok", "failed"]


@pytest.mark.parametrize(
    ("agent", "event", "ordinary", "refused"),
    [
        (
            "codex",
            {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": "touch a"},
            {"tool_response": "E   OSError: Read-only file system\n1 failed\n"},
            {"tool_response": "touch: cannot touch 'a': Read-only file system\n"},
        ),
        (
            "opencode",
            {"event": "tool", "tool": "Bash", "input": "touch a"},
            {"output": "The user rejected permission to use this specific tool call."},
            {"error": "The user rejected permission to use this specific tool call."},
        ),
    ],
)
def test_the_denials_of_other_agents(desk, agent, event, ordinary, refused):
    desk.launch(agent, "task")
    [table] = desk.root.glob(f"state/agents/*/{workspace.TABLE}")
    command = workspace.hook_command(table.parent)
    desk.hook(command, event | ordinary)
    assert (len(desk.heard.steps), desk.heard.denied[1]) == (1, "")
    desk.hook(command, event | refused)
    assert (len(desk.heard.steps), desk.heard.denied[1]) == (2, "Bash: touch a")


@pytest.mark.parametrize(
    "end",
    [
        {"hook_event_name": "SubagentStop", "agent_id": "a"},
        {
            "hook_event_name": "PostToolUse",
            "tool_name": "close_agent",
            "tool_input": {"target": "a"},
        },
    ],
)
def test_a_subagent_of_codex_is_waited_for_after_the_turn(desk, end):
    desk.launch("codex", "task")
    [table] = desk.root.glob(f"state/agents/*/{workspace.TABLE}")
    command = workspace.hook_command(table.parent)
    desk.hook(command, {"hook_event_name": "SubagentStart", "agent_id": "a"})
    desk.hook(command, {"hook_event_name": "Stop"})
    desk.hook(command, {"hook_event_name": "PostToolUse", "tool_name": "Bash", "agent_id": "a"})
    assert (desk.heard.said.cue, desk.heard.said.background) == ("done", 1)
    desk.hook(command, end)
    assert (desk.heard.said.cue, desk.heard.said.background) == ("done", 0)


@pytest.mark.parametrize(
    ("reviewers", "asks"),
    [(["auto_review"], False), (["auto_review", "user"], True), ([], True)],
)
def test_a_request_for_the_reviewer_of_codex_is_no_question_to_a_person(desk, reviewers, asks):
    folder = Path(desk.launch("codex").agent.lines).parent
    lines = [{"type": "turn_context", "payload": {"approvals_reviewer": it}} for it in reviewers]
    lines.append({"payload": {"output": '"approvals_reviewer":"auto_review"'}})
    transcript = desk.write("rollout.jsonl", "\n".join(map(json.dumps, lines)))
    event = {"hook_event_name": "PermissionRequest", "transcript_path": str(transcript)}
    desk.hook(workspace.hook_command(folder), event)
    assert bool(desk.heard.said) is asks
