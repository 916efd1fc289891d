"""Descriptions as users write them, and the wording in those that ship."""

import re
from pathlib import Path

import pytest

import watchrun
from scene import Scene
from watchrun.agents import catalogue
from watchrun.core.errors import UserError

MINE = ".config/watchrun/agents/mine.toml"


def test_ones_own_however_it_was_saved(desk):
    text = "\ufeff[Command]\r\nPrograms = 'bot'\r\n[screen]\r\nturn-done = '^ready>$'\r\n"
    desk.write(MINE.replace("mine.toml", "Mine.TOML"), text + "[resume]\nargs = ['-r', '$session']")
    desk.program("bot", "touch ran")
    launch = desk.launch("bot", "task")
    assert launch.agent.name == "mine" and launch.agent.resuming("s") == ("bot", "-r", "s")
    assert [(rule.pattern, rule.meaning) for rule in launch.policy.rules] == [
        ("^ready>$", "turn_done")
    ]
    assert not Path("ran").exists()


def test_ones_own_can_extend_one_that_ships(desk):
    text = "extends = 'claude'\ncommand.programs = 'cl'\nversion.before = '4'"
    desk.write(MINE.replace("mine", "claude"), text)
    desk.program("cl", "echo '3.1.0 (Claude Code)'")
    assert desk.launch("cl").agent.hooked and desk.launch("claude").agent.hooked


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("[keys]\ninterupt = 'x'", 'keys.interupt: unknown key; did you mean "interrupt"'),
        ("keys.interrupt = 3", "keys.interrupt: expected str, got int"),
        ("keys.clear = '<Escpe>'", "<Escpe> is not a key"),
        ("screen.fatal = '('", 'screen.fatal: "(" is not a regular expression'),
        ("screen.cost = 'cost'", "needs exactly one (group)"),
        ("version.since = 'new'", "is not a version"),
        ("version.before = '2'", "version: object missing required field since"),
        ("add.args = '$hok'", '$hok is not defined; did you mean "hook"'),
        ("add.json = '{}'", 'goes together with a "flag"'),
        ("add = {json = '{', flag = '-s'}", "is not a JSON object"),
        ("resume.args = '--id=$session'", "each a word to itself"),
        ("files.'../x' = ''", "inside the folder"),
        ("extends = 'clod'", "is not one of aider, claude"),
        ("a = b", "not valid TOML"),
        ("#" * (2 << 20), "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_names_its_file_and_key(desk, text, error):
    path = desk.write(MINE, text)
    with pytest.raises(UserError, match=f"^{re.escape(str(path))}: .*{re.escape(error)}"):
        desk.launch("claude")


def test_an_unknown_name(desk):
    with pytest.raises(UserError, match='no agent named "cladue"; did you mean "claude"'):
        desk.launch("claude", agent="cladue")


def meaning(launch, line):
    return next((r.meaning for r in launch.policy.rules if re.search(r.pattern, line)), None)


LINES = [
    ("claude --bare", "∷ Please run /login · API Error: 401 OAuth token has expired.", "fatal"),
    ("claude --bare", "∷ Usage limit reached · set to continue automatically at 3:05am", "limit"),
    ("claude", "✻ 5-hour limit reached · retrying in 31s (11:46pm) · attempt 1/10", "limit"),
    ("claude --bare", "  ⎿  You've hit your 5-hour limit · resets 3:05am (UTC)", "limit"),
    ("claude --bare", "  ⎿  Credit balance too low · Add funds: https://x", "fatal"),
    ("claude -p", "Credit balance is too low", "fatal"),
    ("claude -p", "Prompt is too long · automatic compaction failed: no summary", "full"),
    ("codex", "■ You’ve hit your usage limit. Upgrade to Pro (https://x), visit", "limit"),
    ("codex", "■ unexpected status 401 Unauthorized: Incorrect API key, url: x", "fatal"),
    ("codex", "■ Quota exceeded. Check your plan and billing details.", "fatal"),
    ("codex", "■ You hit your spend cap set in your workspace. Increase your", "fatal"),
    ("codex exec", "ERROR: You hit your spend cap set in your workspace.", "fatal"),
    ("codex exec", "ERROR: Your workspace is out of credits. Add credits to continue.", "fatal"),
    ("codex exec", "ERROR: budget reached", "fatal"),
    ("claude -p", "Error: Reached max turns (3)", "fatal"),
    ("claude -p", "Error: Exceeded USD budget (0.02)", "fatal"),
    ("codex", "■ stream disconnected before completion", "error"),
    ("codex exec", "ERROR: You’ve hit your usage limit. Try again at 3:04 AM.", "limit"),
    ("gemini", '✕ [API Error: {"error":{"code":401,"status":"UNAUTHENTICATED"', "fatal"),
    ("gemini", "│ Usage limit reached for all Pro models.       │", "limit"),
    ("qwen", "  ✕ [API Error: 401 Incorrect API key provided: dummy.] (Press Ctrl+Y", "fatal"),
    ("gemini", "✕ Model stream ended without a finish reason.", "error"),
    ("aider", "Empty response received from LLM. Check your provider account?", "error"),
    ("qwen task", "[API Error: 401 Incorrect API key provided: dummy.]", "fatal"),
    ("aider", "The API provider is not able to authenticate you. Check your API key.", "fatal"),
    ("aider", "Cost: $0.0061 message, $0.02 session.", "cost"),
]


@pytest.mark.parametrize(("command", "line", "meant"), LINES)
def test_an_agents_own_line_counts_and_a_mention_of_it_does_not(desk, command, line, meant):
    launch = desk.launch(*command.split())
    assert meaning(launch, line) == meant
    for before in ("● ", "• ", "✦ ", "❯ ", "    ", "  ⎿  ", "  └ ", "│ ", "12: ", "It said "):
        assert meaning(launch, before + line) is None


def test_prose_on_a_described_agents_screen_is_no_limit(desk):
    for command, cue in [("cat", "limit"), ("claude", None)]:
        scene = Scene(guesses_limits=desk.launch(command).policy.guesses_limits)
        said = scene.write("● You've hit your 5-hour limit\n").wait(5).verdict.said
        assert (said and said.cue) == cue


@pytest.mark.parametrize(("received", "cue"), [(9, "done"), (0, "limit")])
def test_a_turn_ends_well_once_the_agents_own_retry_is_answered(desk, received, cue):
    scene = Scene(rules=desk.launch("aider").policy.rules)
    scene.write("Waiting for gpt\n").wait(1)
    scene.write("The API provider has rate limited you. Try again later or check your quotas.\n")
    scene.wait(1).write(f"Tokens: 786 sent, {received} received.\n").wait(1)
    assert scene.write("whole>").wait(5).verdict.said.cue == cue


def test_the_screen_stands_in_for_hooks_until_one_is_heard(desk):
    def cue(command, *messages):
        scene = Scene(rules=desk.launch(*command.split()).policy.rules)
        for message in messages:
            scene.tell(message)
        said = scene.write("  ⎿  Credit balance too low · Add funds\n").wait(5).verdict.said
        return said and said.cue

    assert cue("claude task") == "fatal"
    assert cue("claude task", "TURN=start") is None
    assert cue("claude --continue") is None  # it shows an earlier night's errors again


def test_no_code_outside_the_descriptions_names_a_product(desk):
    names = "|".join(agent.name for agent in catalogue.every())
    package = Path(watchrun.__file__).parent
    sources = [
        *package.glob("agents/*.py"),
        *package.glob("keeper/*.py"),
        *package.glob("core/**/*.py"),
    ]
    assert [each for each in sources if re.search(rf"(?i)\b({names})\b", each.read_text())] == []
