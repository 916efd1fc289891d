"""The command that takes over from a full conversation, and what it is told."""

import json
import subprocess
import sys

import pytest

from watchrun.agents.hook import prompt_parts
from watchrun.core.lifecycle.effects import Advice
from watchrun.core.lifecycle.inputs import Prompted
from watchrun.core.words.advice import in_words
from watchrun.keeper.hearing import Hearing

BOT = f"""#!{sys.executable}
import json, sys
from pathlib import Path
starts = Path("../starts")
with starts.open("a") as file:
    print(json.dumps(sys.argv[1:]), file=file)
count = len(starts.read_text().splitlines())
Path("draft.py" if count == 1 else "fixed" if count == 3 else "../idle").write_text("x = 1")
sys.exit("Error: prompt is too long" if count == 2 else 0)
"""
DESCRIPTION = """
command = {programs = "bot", switches = "--careful", headless = "--careful"}
resume.args = ["--again", "$message", "$flags"]
screen.error = "^Error: "
"""


def test_it_gets_the_task_the_changed_files_and_the_gates_output(box):
    (program := box.root / "bot").write_text(BOT)
    program.chmod(0o755)
    (folder := box.root / "config/watchrun/agents").mkdir(parents=True)
    (folder / "bot.toml").write_text(DESCRIPTION)
    subprocess.run(["git", "init", "-q"], cwd=box.work, check=True)
    gate = "test -e fixed || { echo totals are wrong; exit 1; }"
    flags = ("--detach", "--name", "job", "--unattended", "--no-confirm-done", "--gate", gate)
    box.watchrun(*flags, "--", str(program), "Mend the totals", "--careful")
    run = box.until(lambda run: run["ended_at"])
    assert (run["exit_status"], run["restarts"]) == (0, 0)
    message, flag = json.loads((box.root / "starts").read_text().splitlines()[2])
    assert message.startswith("Mend the totals\n\n") and flag == "--careful"
    assert "changed: draft.py" in message and "| totals are wrong" in message


@pytest.mark.parametrize(
    ("command", "begins"),
    [
        (("claude", "--model", "x", "do it"), ("--model", "x", "do it\n\nNOTE")),
        (("claude", "修复总计"), ("修复总计\n\nNOTE",)),
        (("opencode", "src"), ("src",)),
        (("claude", "--session-id", "x", "do it"), ("do it\n\nNOTE", "--settings")),
        (("claude", "-p"), ("NOTE", "-p")),
        (("claude", "--model", "x"), ("--model", "x", "--settings")),
        (("codex", "exec", "-m", "x"), ("exec", "NOTE", "-m", "x")),
        (
            ("gemini", "--prompt=do it", "-y"),
            ("--prompt=do it\n\nNOTE", "-y", "--session-id", "ID"),
        ),
        (("aider", "a.py", "-m", "do it"), ("a.py", "-m", "do it\n\nNOTE")),
    ],
)
def test_the_users_words_keep_their_places(desk, command, begins):
    argv = desk.launch(*command).agent.beginning_anew("ID", "NOTE")
    assert argv[1 : 1 + len(begins)] == begins


@pytest.mark.parametrize(
    "command",
    [("claude", "-c", "do it"), ("codex", "resume", "--last", "do it"), ("opencode", "-s", "x")],
)
def test_a_command_that_names_an_old_conversation_begins_no_fresh_one(desk, command):
    assert desk.launch(*command).agent.anew == ()


@pytest.mark.parametrize(("lines", "lost"), [(1, None), (3000, None), (3000, 2), (9000, None)])
def test_a_long_prompt_arrives_whole_or_is_known_to_be_missing(lines, lost):
    task = "\n".join(["  每行 FATAL=no"] * lines)
    parts = [part for n, part in enumerate(prompt_parts(task)) if n != lost]
    is_whole = lost is None and lines < 9000
    assert Hearing(None).take(parts) == [Prompted(), *[Prompted(task)] * is_whole]


def test_the_users_messages_keep_their_lines_behind_a_bar():
    words = in_words(Advice("Go on.", prompts=("a\n  b\x1b",)), "", "")
    assert words.splitlines()[1:] == ["| a", "|   b\ufffd", "|", "Go on."]
