"""A described agent under the real command, from its hooks to its resumption."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import HANGS

BOT = f"""#!{sys.executable}
import json, subprocess, sys
words = sys.argv[1:]
def tell(**fields):
    hook = words[words.index("--on-event") + 1]
    subprocess.run(hook, shell=True, input=json.dumps(fields), text=True)
print(json.dumps(words[: words.index("--on-event")]), file=open("starts", "a"))
tell(event="started", chat="chat-7")
if "--chat" not in words:
    sys.exit(3)
tell(event="finished", reply="Half done.")
print(input("> "), file=open("heard", "a"), flush=True)
tell(event="finished", reply="All done.")
input("> ")
"""
DESCRIPTION = """
command = {programs = "bot", switches = "--careful"}
add = {args = ["--on-event", "$hook"], hooks = true}
resume.args = ["--chat", "$session", "$message", "$flags"]
hooks.on = [
    {match = {event = "started"}, send = {TURN = "start", SESSION = "{chat}"}},
    {match = {event = "finished"}, send = {TURN = "done", MESSAGE = "{reply}"}},
]
"""


def install(box, name, source):
    (path := box.work / name).write_text(source)
    path.chmod(0o755)


def test_it_is_resumed_and_told_of_its_gate(box):
    install(box, "bot", BOT)
    (folder := box.root / "config/watchrun/agents").mkdir(parents=True)
    (folder / "bot.toml").write_text(DESCRIPTION)
    flags = ("--detach", "--name", "job", "--unattended", "--backoff", "0")
    gate = "test -e heard || { echo nothing heard; exit 1; }"
    box.watchrun(*flags, "--gate", gate, "--", "./bot", "--careful", "the task")
    assert box.until(lambda run: run["ended_at"])["exit_status"] == 0
    first, second = box.lines("starts")
    assert first == '["--careful", "the task"]'
    assert second.startswith('["--chat", "chat-7", "') and second.endswith('", "--careful"]')
    assert "nothing heard" in box.lines("heard")[0]
    assert "hooks were added" in box.tell("why")


def test_a_conversation_that_is_gone_is_begun_again(box):
    install(box, "bot", '#!/bin/sh\necho "$1" >> starts; exit $((43 - WATCHRUN_ATTEMPT % 3 / 2))\n')
    (folder := box.root / "config/watchrun/agents").mkdir(parents=True)
    (folder / "bot.toml").write_text("command = {programs = 'bot', lost = 42}\nresume.args = '-r'")
    flags = ("--agent", "auto", "--restart", "on-failure", "--backoff", "0", "--max-restarts", "3")
    box.watchrun("--detach", "--name", "job", *flags, "--", "./bot", "task")
    assert box.until_lines("starts", 4) == ["task", "-r", "task", "-r"]


def test_pause_warns_of_a_server_that_was_already_running(box):
    install(box, "codex", f"#!/bin/sh\n{HANGS}\n")
    pid_file = box.root / "codex/app-server-daemon/daemon.pid"
    pid_file.parent.mkdir(parents=True)
    home = str(box.root / "codex")
    box.watchrun("--detach", "--name", "job", "--", "./codex", CODEX_HOME=home)
    worker = box.until(lambda run: run["pids"]["worker"])["pids"]["worker"]

    def warns(pid):
        pid_file.write_text(f'{{"pid":{pid}}}')
        said = box.watchrun("pause", "job")
        box.tell("resume")
        return b"background server" in said.stdout + said.stderr

    with subprocess.Popen(["true"]) as gone:
        pass
    assert [warns(each) for each in (os.getpid(), worker, gone.pid)] == [True, False, False]


def test_a_task_on_stdin_is_read_again_only_by_an_attempt_that_begins_again(box):
    script = 'echo "$1:$(head -c 4 /dev/stdin)" >> starts; exit $((40 + WATCHRUN_ATTEMPT))'
    install(box, "bot", f"#!/bin/sh\n{script}\n")
    (folder := box.root / "config/watchrun/agents").mkdir(parents=True)
    (folder / "bot.toml").write_text("command = {programs = 'bot', lost = 42}\nresume.args = '-r'")
    (box.work / "task").write_text("Mend the totals")
    flags = "--agent auto --restart on-failure --backoff 0 --max-restarts 2"
    box.finish(f"watchrun {flags} -- ./bot < task")
    assert box.lines("starts") == [":Mend", "-r:", ":Mend"]


def test_the_recipe_goes_on_to_the_second_agent_when_a_limit_resets_too_late(box):
    recipes = (Path(__file__).parents[2] / "docs/recipes.md").read_text()
    line = recipes.partition("## Another agent takes over\n\n")[2].partition("\n\n")[0]
    limit = "You've hit your weekly limit · resets in 3d"
    install(box, "claude", f'#!/bin/sh\n[ "$1" = -p ] && echo "{limit}"; exit 1\n')
    install(box, "codex", '#!/bin/sh\n[ "$1" = exec ] && echo "$2" > done.txt\n')
    install(box, "pytest", "#!/bin/sh\ntest -e done.txt\n")
    env = box.env | {"PATH": f"{box.work}:{box.env['PATH']}", "task": "Mend it"}
    done = subprocess.run(["sh", "-c", line], cwd=box.work, env=env, capture_output=True, text=True)
    assert (done.returncode, box.lines("done.txt")) == (0, ["Mend it"])
    assert "past the 30m that it may wait" in done.stderr


@pytest.mark.parametrize(("status", "outcome"), [(0, "finished"), (1, "gave_up")])
def test_words_that_a_headless_agent_may_only_quote_count_once_it_has_failed(box, status, outcome):
    words = "ERROR: Quota exceeded. Check your plan and billing details."
    install(
        box,
        "codex",
        f'#!/bin/sh\n[ "$1" = exec ] || exit\necho "{words}"; {HANGS}; exit {status}\n',
    )
    box.watchrun("--detach", "--name", "job", "--unattended", "--", "./codex", "exec", "Mend it")
    box.until(lambda run: (run["progress_age"] or 0) > 5)
    box.release()
    assert box.until(lambda run: run["ended_at"])["outcome"] == outcome
    assert "limit_wait" not in box.kinds()
