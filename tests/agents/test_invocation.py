"""What is recognised, what is added to its command, and how it is resumed."""

import hashlib
import json
import os
import shlex
import tomllib
from pathlib import Path

import pytest

from harness import alive, until
from watchrun.agents import version
from watchrun.core.words.keys import with_clearing

ID = "823777e1-3a64-4e93-9045-ff3eb94ee432"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("claude task", "claude"),
        ("../bin/codex task", "codex"),
        ("cc task", "claude"),
        ("npx -y @anthropic-ai/claude-code@latest task", "claude"),
        ("npx --package @openai/codex codex task", "codex"),
        ("npm exec @google/gemini-cli -- task", "gemini"),
        ("env A=1 pnpm dlx opencode-ai@1.19.5", "opencode"),
        ("uvx --from aider-chat==0.86.2 aider", "aider"),
        ("python3 -m aider", "aider"),
        ("node ../node_modules/@openai/codex/bin/codex.js", "codex"),
        ("npm exec @google/gemini-cli --yes", ""),
        ("echo claude", ""),
        ("npx prettier claude", ""),
        ("python3 -u tools/claude.py", ""),
        ("sh -c claude", ""),
    ],
)
def test_recognised(desk, command, name):
    for launcher in ("npx", "npm", "pnpm", "uvx", "node", "python3"):
        desk.program(launcher, "exit 1")
    (desk.root / "bin/cc").symlink_to("claude")
    assert desk.launch(*command.split()).agent.name == name


@pytest.mark.parametrize("settings", [{"agent": ""}, {"agent": "none", "unattended": True}])
def test_nothing_is_added_unless_asked_for(desk, settings):
    launch = desk.launch("claude", "task", **settings)
    assert (launch.agent, desk.argv, launch.policy.rules) == (None, ("claude", "task"), ())


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("echo '1.0.3 (Claude Code)'", "version 1.0.3; this version is not known"),
        ("echo '3.0.0 (Claude Code)'", "this version is not known"),
        ("echo 'another claude 2.1.358'", "did not tell its version"),
        ("echo '2.1.358 (Claude Code)'; exit 1", "did not tell its version"),
    ],
)
def test_an_unknown_version_falls_back_to_the_screen(desk, script, why):
    desk.program("claude", script)
    launch = desk.launch("claude", "task")
    assert desk.argv == ("claude", "task") and not launch.agent.resuming(ID)
    assert why in launch.agent.note and "judged from the screen" in launch.agent.note
    assert launch.policy.rules and launch.agent.interrupt_keys


def test_a_version_that_never_comes_leaves_no_process(desk, monkeypatch):
    monkeypatch.setattr(version, "PATIENCE", 2)
    desk.program("claude", "sleep 99 & echo $! > pid; wait")
    assert not desk.launch("claude").agent.hooked
    until(lambda: not alive(int(Path("pid").read_text())))


def test_a_wrapper_is_not_run_to_learn_its_version(desk):
    desk.program("night.sh", "touch ran")
    agent = desk.launch("night.sh", agent="Claude").agent
    assert (agent.name, desk.argv, os.listdir()) == ("claude", ("night.sh",), [])


@pytest.mark.parametrize("command", ["claude mcp list", "codex login", "gemini --version"])
def test_a_chore_is_left_alone(desk, command):
    desk.launch(*command.split())
    assert desk.argv == tuple(command.split())


@pytest.mark.parametrize(
    ("command", "resumed", "interactive"),
    [
        ("claude 'a task'", "claude --resume ID", True),
        ("claude --verbose task --model x", "claude --resume ID --verbose --model x", True),
        ("claude -c --disallowedTools A B -- -t", "claude --resume ID --disallowedTools A B", True),
        ("claude -pc task --session-id=x", "claude --resume ID 'Carry on' -p", False),
        ("claude --new=value task --new", "claude --resume ID --new=value --new", True),
        ("claude 'a task' --new x y -d", "claude --resume ID --new x y -d", True),
        ("claude --init task --channels a b", "claude --resume ID --init --channels a b", True),
        ("claude --system-prompt '- a' task", "claude --resume ID --system-prompt '- a'", True),
        ("claude -cdapi task", "claude --resume ID -dapi", True),
        (
            "codex e --experimental-json t",
            "codex exec --experimental-json resume ID 'Carry on'",
            False,
        ),
        ("gemini --yolo false task", "gemini --resume ID --yolo false", True),
        ("gemini -dy false -s=false task", "gemini --resume ID -dy false -s=false", True),
        ("gemini -yi task --new x", "gemini --resume ID -y --new x", True),
        ("opencode run --auto false t", "opencode run 'Carry on' --session ID --auto false", False),
        ("opencode run --yolo -c false t", "opencode run 'Carry on' --session ID --yolo", False),
        ("opencode --new src --auto", "opencode --session ID --new src --auto", True),
        ("claude -w task", "", True),
        ("codex -sread-only task -i a.png", "codex resume ID -sread-only", True),
        ("codex resume --last -m x", "codex resume ID -m x", True),
        ("codex -a never e --json exec2", "codex -a never exec --json resume ID 'Carry on'", False),
        ("qwen 'a task' -y", "qwen --resume ID --prompt 'Carry on' -y", False),
        ("qwen -i task --add-dir a b", "qwen --resume ID --add-dir a b", True),
        ("gemini -y -i task", "gemini --resume ID -y", True),
        ("gemini -p task", "gemini --resume ID --prompt 'Carry on'", False),
        ("opencode src --prompt task -m x", "opencode --session ID src -m x", True),
        ("opencode run a task --auto", "opencode run 'Carry on' --session ID --auto", False),
    ],
)
def test_resuming_keeps_every_flag_but_drops_the_task(desk, command, resumed, interactive):
    agent = desk.launch(*shlex.split(command)).agent
    assert agent.resuming_by_hand(ID) == tuple(shlex.split(resumed.replace("ID", ID)))
    assert agent.interactive == interactive
    assert set(agent.resuming_by_hand(ID)) <= set(agent.resuming(ID, "Carry on"))


@pytest.mark.parametrize("session", ["", "--dangerously-skip-permissions", "a b"])
def test_no_session_or_a_forged_one_is_not_resumed(desk, session):
    assert desk.launch("claude", "task").agent.resuming(session) == ()


def test_without_hooks_the_session_is_chosen_at_launch(desk):
    agent = desk.launch("gemini", "task").agent
    assert desk.argv == ("gemini", "task", "--session-id", agent.session)
    assert agent.resuming("") == ("gemini", "--resume", agent.session)
    *again, session = agent.beginning_again()
    assert not agent.resume_takes_message and again == ["gemini", "task", "--session-id"]
    assert session != agent.session and session[:8] == agent.session[:8]
    assert desk.launch("gemini", "--session-id", ID).agent.session == ID
    assert desk.launch("gemini", "--resume", "latest").agent.resuming("") == ()


def test_a_rerun_gets_the_history_of_its_own_run(desk):
    first, other = desk.launch("aider").agent, desk.launch("aider").agent
    again = desk.launch("aider", session=first.session).agent
    assert again.resuming("") == first.resuming("") != other.resuming("")


@pytest.mark.parametrize("words", ["--yes-always a.py b.py", "--new a.py b.py --model x"])
def test_a_restart_keeps_the_words_for_aider_in_their_order(desk, words):
    agent = desk.launch("aider", *words.split(), "--message", "- Mend it").agent
    ours = "aider --restore-chat-history --message On"
    assert agent.resuming("", "On")[:-2] == (*ours.split(), *words.split())


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("claude --new 'a task'", "--new"),
        ("claude --new value 'a task'", "--new"),
        ("claude -pX 'a task'", "-X"),
        ("opencode run --no-auto a task", "--no-auto"),
        ("gemini --promptInteractive='a task'", "--promptInteractive"),
        ("aider --mess 'a task' a.py", "--mess"),
        ("opencode --cors x --prompt 'a task' src", "--cors"),
        ("opencode --new --prompt 'a task' src", "--new"),
    ],
)
def test_a_flag_that_leaves_the_task_in_doubt_is_not_guessed_at(desk, command, flag):
    words = tuple(shlex.split(command))
    agent = desk.launch(*words).agent
    assert desk.argv[: len(words)] == words and not agent.resuming(ID)
    assert f"keep {flag};" in agent.warning and agent.warning in agent.note


def test_merged_settings_still_end_the_list_before_them(desk):
    desk.launch("claude", "--allowedTools", "Read", "--settings", "{}", "a task")
    assert desk.argv[1:4] + desk.argv[5:] == ("--allowedTools", "Read", "--settings", "a task")


def test_the_users_inline_settings_and_hooks_are_kept(desk):
    theirs = {"hooks": {"Stop": [{"hooks": ["theirs"]}]}, "permissions": {"deny": ["Bash"]}}
    desk.launch("claude", f"--settings={json.dumps(theirs)}", "--", "task")
    settings = desk.claude_settings()
    assert desk.argv[-2:] == ("--", "task")
    assert set(settings) == {"hooks", "permissions", "statusLine"}
    assert settings["permissions"] == theirs["permissions"]
    assert (
        len(settings["hooks"]["Stop"]) == 2 and {"hooks": ["theirs"]} in settings["hooks"]["Stop"]
    )


def test_the_users_settings_file_stays_where_it_is(desk):
    agent = desk.launch("claude", "--settings", "mine.json", "task").agent
    assert desk.argv[:-1] == ("claude", "--settings", "mine.json", "task", "--plugin-dir")
    assert "Stop" in json.loads(Path(desk.argv[-1], "hooks/hooks.json").read_text())["hooks"]
    assert agent.hooked and "does not report its cost" in agent.note


@pytest.mark.parametrize("setting", ["disableAllHooks", "allowManagedHooksOnly"])
def test_hooks_that_are_switched_off_stay_off(desk, setting):
    desk.write(".claude/settings.json", f'\ufeff{{"{setting}": true}}')
    assert not desk.launch("claude").agent.hooked and desk.argv == ("claude",)


def test_codex_trusts_our_hooks_only_and_keeps_its_work_in_the_tree(desk):
    desk.launch("codex", "task")
    given = [word for flag, word in zip(desk.argv, desk.argv[1:], strict=False) if flag == "-c"]
    hooks = tomllib.loads("\n".join(given))["hooks"]
    stop = {"event_name": "stop", "hooks": [hooks["Stop"][0]["hooks"][0] | {"async": False}]}
    canonical = json.dumps(stop, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    trusted = hooks.pop("state")
    assert trusted["/<session-flags>/config.toml:stop:0:0"] == {
        "trusted_hash": f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
    }
    assert len(trusted) == len(hooks)
    assert set(desk.argv) - set(given) == {"codex", "task", "-c", "--no-daemon"}


def test_our_flags_stand_on_the_same_side_of_a_subcommand_as_the_users(desk):
    desk.launch("codex", "-c", "sandbox_mode=read-only", "exec", "task")
    assert desk.argv[-2:] == ("exec", "task")


def test_codex_hooks_on_the_command_line_are_not_replaced(desk):
    agent = desk.launch("codex", "-c", "hooks.Stop=[]").agent
    assert not agent.hooked and desk.argv == ("codex", "-c", "hooks.Stop=[]", "--no-daemon")


def test_the_users_variable_is_merged_or_left_alone(desk, monkeypatch):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"plugin": ["mine"], "model": "x"}')
    merged = json.loads(desk.launch("opencode").agent.environment["OPENCODE_CONFIG_CONTENT"])
    assert (merged["model"], merged["plugin"][1:]) == ("x", ["mine"])
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"model": "x"} // a comment')
    agent = desk.launch("opencode").agent
    assert (agent.hooked, agent.environment) == (False, {})


@pytest.mark.parametrize(
    ("command", "nudge", "typed"),
    [
        ("claude", b"\x1bgo on\r", b".\x1b\x05\x15go on\r"),
        ("codex", b"\x1bgo on\r", b"\x1b\x05\x15go on\r"),
        ("claude", b"\x1b\r", b"\x1b\r"),
        ("cat", b"\x1bgo on\r", b"\x1bgo on\r"),
    ],
)
def test_a_nudge_neither_joins_the_task_nor_loses_it(desk, command, nudge, typed):
    guards = desk.launch(command, agent="", nudge=nudge).guards
    assert with_clearing(guards.nudge, guards.clear_keys) == typed
