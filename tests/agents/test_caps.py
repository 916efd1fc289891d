"""An agent's own caps across its starts, and caps of watchrun's that cannot work for it."""

import shlex
import sys
from pathlib import Path

import pytest

from watchrun.core.agent import Counted
from watchrun.core.errors import UserError

USED = {Counted.COST: 1.25, Counted.REQUESTS: 4}


def later(agent):
    """The words of an attempt that resumes, and of one that begins again."""
    ways = agent.resuming("s"), agent.beginning_again()
    return [" ".join(agent.within_caps(argv, USED)) for argv in ways]


def test_a_later_attempt_is_given_what_is_left(desk):
    agent = desk.launch("claude", "-p", "--max-turns=14", "--max-budget-usd", "5", "task").agent
    assert desk.argv[2:5] == ("--max-turns=14", "--max-budget-usd", "5")
    assert all(" -p --max-turns 10 --max-budget-usd 3.75 " in words for words in later(agent))
    assert "--max-turns=14" in agent.resuming_by_hand("s")


def test_a_cap_from_the_environment_or_the_settings_is_found(desk, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MAX_TURNS", "6")
    assert all("--max-turns 2" in words for words in later(desk.launch("claude", "-p").agent))
    for turns, is_set in (30, True), (-1, False):
        desk.write(".gemini/settings.json", f'{{"model": {{"maxSessionTurns": {turns}}}}}')
        (cap,) = desk.launch("gemini", "-p", "task").agent.caps
        assert (cap.is_set, cap.statuses) == (is_set, (53,))


@pytest.mark.parametrize(("own", "most"), [("", "2"), ("9", "2"), ("1.5", "1.5")])
def test_an_agent_that_tells_its_cost_only_at_its_exit_is_given_the_cap(desk, own, most):
    desk.launch("claude", "-p", "task", *("--max-budget-usd", own) * bool(own), **{"max-cost": 2.0})
    assert desk.argv[3:5] == ("--max-budget-usd", most)


@pytest.mark.parametrize(
    ("command", "agent", "cap", "complaint"),
    [
        ("codex", "auto", "cost", "codex reports no cost; use --max-tokens"),
        ("gemini -p x", "auto", "cost", "gemini reports no cost; use --max-tokens"),
        ("codex", "", "cost", "use --agent auto --max-tokens"),
        ("claude", "", "cost", "no cost without --agent auto"),
        ("claude --settings mine.json", "auto", "cost", "with --settings FILE.*--max-tokens"),
        ("claude -p --bare", "auto", "tokens", "without its hooks"),
        ("opencode --pure", "auto", "tokens", "use --deadline"),
        ("codex exec --ephemeral", "auto", "tokens", "no --json"),
        ("aider --chat-history-file x", "auto", "tokens", "use --max-cost"),
    ],
)
def test_a_cap_that_cannot_work_is_refused(desk, command, agent, cap, complaint):
    with pytest.raises(UserError, match=f"^--max-{cap} cannot work, since .*{complaint}"):
        desk.launch(*shlex.split(command), agent=agent, **{f"max-{cap}": 5})


def test_a_cap_that_may_work_is_not_refused(desk):
    desk.program("night.sh", "")
    for command, agent in [
        ("claude", "auto"), ("claude -p", "auto"), ("opencode", "auto"), ("aider", "auto"),
        ("codex login", "auto"), ("codex --version", ""), ("codex", "none"), ("night.sh", "codex"),
    ]:  # fmt: skip
        assert desk.launch(*command.split(), agent=agent, **{"max-cost": 5}).guards.max_cost == 5


def test_a_config_may_cap_both_for_every_agent(desk):
    both = {"max-cost": 5, "max-tokens": 5}
    assert desk.launch("codex", **both).guards.max_tokens == 5
    with pytest.raises(UserError):
        desk.launch("codex", flags=("max-cost",), **both)


BOT = f"""#!{sys.executable}
import json, sys
most = sys.argv[sys.argv.index("--turns") + 1]
print(most, file=open("starts", "a"))
for turn in range(3):
    if turn == int(most):
        sys.exit("Out of turns")
    print(json.dumps(dict(tokens=100)))
"""
DESCRIPTION = """
command = {programs = "bot", options = "--turns"}
lines = {output = true, on = {send = {TOKENS = "{tokens}"}}}
cap = {flag = "--turns", counts = "requests", reached = "^Out of turns$"}
"""


def test_gate_rounds_share_one_cap(box):
    (box.work / "bot").write_text(BOT)
    (box.work / "bot").chmod(0o755)
    (folder := box.root / "config/watchrun/agents").mkdir(parents=True)
    (folder / "bot.toml").write_text(DESCRIPTION)
    flags = ("--agent", "auto", "--gate", "false", "--gate-rounds", "9", "--no-snapshots")
    done = box.watchrun(*flags, "--", "./bot", "--turns", "7")
    assert (done.returncode, box.lines("starts")) == (124, ["7", "4", "1"])
    assert b"has used up its --turns of 7" in done.stderr


def test_a_subagents_use_is_read_while_it_works(desk):
    agent = desk.launch("claude", "Mend it", **{"max-cost": 1.0}).agent
    settings = desk.claude_settings()
    event = {
        "hook_event_name": "SubagentStart",
        "transcript_path": "/p/chat.jsonl",
        "agent_id": "a7",
    }
    desk.hook(settings["hooks"]["SubagentStart"][0]["hooks"][0]["command"], event)
    followed = {str(it.readlink()) for it in Path(agent.lines).parent.glob("followed-*")}
    assert followed == {"/p/chat.jsonl", "/p/chat/subagents/agent-a7.jsonl"}
    assert settings["statusLine"].keys() == {"type", "command", "refreshInterval"}
