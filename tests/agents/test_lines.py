"""The lines that agents write, in the shapes that real ones wrote them."""

import json
import os
import re
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from watchrun.agents import tails, workspace
from watchrun.agents.lines import LineReader
from watchrun.core.declared import Declared, hear
from watchrun.core.errors import UserError
from watchrun.core.stored.records import Kind, Record
from watchrun.system import clock


class Log:
    def __init__(self):
        self.records = []

    def read(self):
        records, self.records = self.records, []
        return records


class Channel:
    """An agent's file and its output, and what the keeper has heard from them."""

    def __init__(self, desk, *command):
        self.desk, self.agent, self.log = desk, desk.launch(*command).agent, Log()
        self.folder, self.path = Path(self.agent.lines).parent, desk.root / "lines.jsonl"
        self.begin()

    def begin(self):
        self.launched_at, self.heard = clock.now(), Declared()
        self.reader = LineReader(self.agent.lines, self.log)

    def follow(self, path):
        event = {"hook_event_name": "Other", "transcript_path": str(path)}
        self.desk.hook(workspace.hook_command(self.folder), event)
        self.path = path
        return self

    def add(self, *lines):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            for line in lines:
                if isinstance(line, dict):
                    line = json.dumps({"timestamp": stamp()} | line) + "\n"
                file.write(line if isinstance(line, bytes) else line.encode())
        return self.read()

    def read(self, last=False):
        for message in self.reader.read(self.launched_at, 60, last):
            self.heard = hear(self.heard, message, clock.now())
        return self.heard

    @property
    def steps(self):
        return [(step.action, step.outcome) for step in self.heard.steps]

    @property
    def running(self):
        return [call.action for call in self.heard.calls.running]


def stamp(ago=0):
    return datetime.fromtimestamp(time.time() - ago, UTC).isoformat()


def call(name, command, **more):
    arguments = json.dumps({"cmd": command, "yield_time_ms": 1000} | more)
    payload = {"type": "function_call", "name": "exec_command", "call_id": name}
    return {"payload": payload | {"arguments": arguments}}


def item(name, kind, **fields):
    return {"payload": {"type": "item_completed", "item": {"type": kind, "id": name} | fields}}


def ran(name, code, text="out"):
    command = ["/bin/bash", "-c", "make"]
    return item(name, "CommandExecution", command=command, exit_code=code, aggregated_output=text)


def answer(name, text):
    return {"payload": {"type": "function_call_output", "call_id": name, "output": text}}


def exited(name, code, text):
    head = f"Chunk ID: 7f\nWall time: 0.1 seconds\nProcess exited with code {code}\n"
    return answer(name, f"{head}Original token count: 9\nOutput:\n{text}")


def usage(name, total):
    payload = {"response_id": name, "usage": {"total_tokens": total}}
    return {"type": "token_usage_record", "payload": payload}


@pytest.fixture
def codex(desk):
    return Channel(desk, "codex", "task").follow(desk.root / "rollout [1].jsonl")


def test_codex_says_how_each_call_went(codex):
    codex.add(call("1", "make"))
    assert (codex.running, codex.steps) == (["Bash: make"], [])
    codex.add(
        ran("1", 0), answer("1", "Chunk ID: 1\nProcess exited with code 0"),
        call("2", "make", workdir="lib"), ran("2", 2), answer("2", "Chunk ID: 2"),
        call("3", "patch a"), answer("3", "apply_patch verification failed: no such lines"),
        call("4", "patch b"), item("4", "FileChange", status="completed"),
        answer("4", "Wall time: 0 seconds\nOutput:\nSuccess."),
        item("5", "McpToolCall", status="failed", server="wiki", tool="find", arguments={"q": "x"}),
        call("6", "serve"), answer("6", "Chunk ID: 6\nOutput:\nfailed to bind, trying again"),
    )  # fmt: skip
    assert codex.running == []
    assert codex.steps == [
        ("Bash: make", "ok"),
        ("Bash: make lib", "failed"),
        ("Bash: patch a", "failed"),
        ("Bash: patch b", "edited"),
        ("mcp__wiki__find: x", "failed"),
    ]


def test_the_hook_of_codex_leaves_commands_to_the_transcript(desk, codex):
    event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": "make"}
    desk.hook(workspace.hook_command(codex.folder), event | {"transcript_path": str(codex.path)})
    assert desk.heard.steps == () and desk.heard.reports_starts
    assert "PreToolUse" not in " ".join(desk.argv)  # `exec` would print each


@pytest.mark.parametrize(
    "end",
    [
        [ran("1", 1, "touch: a: Read-only file system\n")],
        [exited("1", 1, "touch: a: Read-only file system\n")],
        [answer("1", "approval policy is never")],
        [
            item("1", "CommandExecution", status="failed"),
            answer("1", 'exec_command failed: CreateProcess { message: "Rejected(no)" }'),
        ],
    ],
)
def test_a_denial_of_codex_is_named(codex, end):
    assert codex.add(call("1", "make"), *end).denied[1] == "Bash: make"
    assert codex.steps == [("Bash: make", "failed")]


def test_a_slow_command_of_codex_is_one_step_however_often_it_is_waited_for(codex):
    waits = {"payload": {"type": "function_call", "name": "write_stdin", "call_id": "2"}}
    codex.add(call("1", "make"), answer("1", "Chunk ID: 1\nProcess running"), waits)
    assert (codex.running, codex.steps) == (["write_stdin:"], [])
    [step] = codex.add(ran("1", 2, "3 failed"), exited("2", 2, "3 failed")).steps
    assert (step.result, step.outcome, codex.running) == ("3 failed", "failed", [])


def test_without_hooks_codex_is_read_from_what_it_prints(desk):
    codex = Channel(desk, "codex", "exec", "--json", "--disable", "hooks", "task")
    made = {"id": "item_1", "type": "command_execution", "command": "make"}
    for event, running in (
        ({"type": "item.started", "item": made}, ["Bash: make"]),
        ({"type": "item.completed", "item": made | {"exit_code": 2}}, []),
        ({"type": "turn.completed", "usage": {"input_tokens": 9, "output_tokens": 1}}, []),
    ):
        codex.log.records = [Record(Kind.STDOUT, clock.now(), f"{json.dumps(event)}\n".encode())]
        codex.read()
        assert codex.running == running
    assert (codex.steps, codex.heard.tokens) == ([("Bash: make", "failed")], 10)


def test_pruning_removes_the_link_and_never_the_transcript(desk, codex):
    codex.add(ran("1", 0))
    os.utime(codex.folder, (0, 0))
    desk.launch("codex", "another task")
    assert codex.path.exists() and not codex.folder.exists()


def test_each_request_counts_once_and_only_in_its_own_attempt(codex):
    past = usage("0", 7) | {"timestamp": stamp(ago=600)}
    assert codex.add(past, usage("1", 100), usage("1", 150), usage("2", 50)).tokens == 200
    codex.begin()
    assert codex.add(usage("3", 30)).tokens == 30


def test_a_new_reader_goes_on_where_the_last_stopped_and_none_follows_the_last(codex):
    codex.add(ran("1", 0))
    codex.reader, codex.heard = LineReader(codex.agent.lines, Log()), Declared()
    assert len(codex.add(ran("2", 1)).steps) == 1
    codex.read(last=True)
    assert len(codex.add(ran("3", 1)).steps) == 1


def test_a_subagents_steps_are_its_own(desk, codex):
    codex.add(ran("1", 0))
    first, second = codex.follow(desk.root / "other.jsonl").add(ran("2", 0)).steps
    assert first.subagent == "" != second.subagent


def test_half_a_line_waits_for_its_end(codex):
    line = json.dumps(ran("1", 0)) + "\n"
    assert not codex.add(line[:30]).steps and codex.add(line[30:]).steps


def test_broken_and_endless_lines_are_passed_over(codex):
    endless = ran("0", 0, "x" * tails.LONGEST_LINE)
    odd = {"timestamp": 1e400, "payload": [{"type": 1}, None]}, usage("1", "9" * 5000)
    codex.add(b"\xff{\n", "[]\n", "[" * 100_000 + "\n", "\n", endless, *odd, ran("1", 1))
    assert (codex.steps, codex.heard.tokens) == ([("Bash: make", "failed")], None)


def test_a_file_that_is_written_anew_is_read_again_and_counts_nothing_twice(codex):
    codex.add(ran("1", 0, "long " * 200), usage("1", 5))
    codex.path.unlink()
    assert codex.add(ran("1", 0), usage("1", 5), ran("2", 1)).tokens == 5
    assert [outcome for _, outcome in codex.steps] == ["ok", "failed"]


def test_a_pipe_in_place_of_a_file_is_not_read(codex):
    os.mkfifo(codex.path)
    assert codex.read() == Declared()


def test_no_text_of_the_conversation_is_kept(codex):
    codex.add(call("1", "login hunter2"), ran("1", 1, "hunter2 is wrong"))
    own = [path for path in codex.folder.iterdir() if not path.is_symlink()]
    assert codex.steps and not any(b"hunter2" in path.read_bytes() for path in own)


def test_claude_counts_cached_tokens_and_each_answer_once_in_its_file_and_its_output(desk):
    claude = Channel(desk, "claude", "-p", "task").follow(desk.root / "transcript.jsonl")

    def said(name, output):
        used = {"input_tokens": 3, "cache_read_input_tokens": 900, "output_tokens": output}
        message = {"id": name, "usage": used, "content": [{"type": "text"}]}
        return {"type": "assistant", "message": message}

    assert claude.add(said("a", 1), said("a", 97)).tokens == 1000
    printed = f"{json.dumps(said('a', 97))}\n{json.dumps(said('b', 7))}\n".encode()
    claude.log.records = [
        Record(Kind.STDOUT, clock.now(), it) for it in (printed[:-9], printed[-9:])
    ]
    assert claude.read().tokens == 1910


def test_claudes_totals_count_once_however_often_it_is_resumed(desk):
    claude = Channel(desk, "claude", "-p", "-c", "task").follow(desk.root / "transcript.jsonl")

    def total(amount):  # the one kind of line that has no time
        return json.dumps({"type": "cost-state", "sessionId": "s", "totalCostUSD": amount}) + "\n"

    assert claude.add({"type": "user", "timestamp": stamp(ago=60)}, total(10)).cost is None
    assert claude.add({"type": "user"}, total(11)).cost == 1
    claude.begin()
    result = {"type": "result", "session_id": "s", "total_cost_usd": 13}
    claude.log.records = [Record(Kind.STDOUT, clock.now(), json.dumps(result).encode() + b"\n")]
    assert claude.add({"type": "user"}, total(13)).cost == 2


def test_claudes_turns_are_its_own_requests_and_its_result_tells_of_their_end(desk):
    claude = Channel(desk, "claude", "-p", "task", "--max-turns", "2")
    lines = [
        {"type": "assistant", "message": {"id": name, "usage": {"input_tokens": count}}} | more
        for name, count, more in (
            ("a", 5, {}),
            ("a", 9, {}),
            ("b", 5, {"parent_tool_use_id": "t"}),
            ("c", 0, {}),
            ("d", 1, {}),
        )
    ]
    errors = ["Reached maximum number of turns (2)"]
    lines.append({"type": "result", "subtype": "error_max_turns", "errors": errors})
    printed = "".join(json.dumps(line) + "\n" for line in lines).encode()
    claude.log.records = [Record(Kind.STDOUT, clock.now(), printed)]
    heard = claude.read()
    assert (heard.requests, heard.said.cue) == (2, "fatal")
    assert re.search(claude.agent.caps[0].reached[0], heard.said.text)


def test_a_fresh_conversations_file_is_no_subagents(desk):
    def answer(name):
        return {"type": "assistant", "message": {"id": name, "usage": {"input_tokens": 5}}}

    claude = Channel(desk, "claude", "-p", "task").follow(desk.root / "first.jsonl")
    assert claude.add(answer("a")).requests == 1
    claude.begin()
    assert claude.follow(desk.root / "second.jsonl").add(answer("b"), answer("c")).requests == 2
    assert claude.follow(desk.root / "subagent.jsonl").add(answer("d")).requests == 2


def test_gemini_says_how_each_call_went_and_when(desk, monkeypatch):
    monkeypatch.delenv("GEMINI_CLI_HOME", raising=False)
    gemini = Channel(desk, "gemini", "task")
    gemini.launched_at -= 100

    def message(name, tool, status, **response):
        result = [{"functionResponse": {"response": response}}]
        made = {"id": f"call-{name}", "name": tool, "args": {"command": "x", "description": name}}
        made |= {"status": status, "result": result, "timestamp": stamp()}
        said = {"id": name, "type": "gemini", "tokens": {"input": 90, "output": 10, "cached": 50}}
        return said | {"toolCalls": [made], "timestamp": stamp(ago=90)}

    chats, shell = desk.root / ".gemini/tmp/work/chats", "run_shell_command"
    gemini.path = chats / "session-2026-06-01T12-00-0000000z.jsonl"
    assert gemini.add(message("0", shell, "success")) == Declared()
    gemini.path = chats / f"session-2026-06-01T12-00-{gemini.agent.session[:8]}.jsonl"
    gemini.add(message("1", shell, "scheduled"))
    assert gemini.running == [f"{shell}: x"]
    heard = gemini.add(
        *[message("1", shell, "success", output="Output: a\nProcess Group PGID: 7")] * 2,
        message("2", shell, "success", output="Output: a\nExit Code: 3\nProcess Group PGID: 8"),
        message("3", shell, "success", output="Output: a\nExit Code: 3\nwas logged"),
        message("4", "replace", "error", error="no match"),
        message("5", "replace", "success", output="done"),
    )
    assert [outcome for _, outcome in gemini.steps] == ["ok", "failed", "ok", "failed", "edited"]
    assert (heard.tokens, gemini.running) == (500, [])
    assert heard.steps[0].at > gemini.launched_at + 50  # the call's own time, not its message's


@pytest.fixture
def qwen(desk, monkeypatch):
    for name in ("QWEN_HOME", "QWEN_RUNTIME_DIR"):
        monkeypatch.delenv(name, raising=False)
    qwen = Channel(desk, "qwen", "a task")
    qwen.path = desk.root / f".qwen/projects/-work/chats/{qwen.agent.session}.jsonl"
    return qwen


def test_qwen_says_how_each_call_went(qwen):
    def request(prompt):
        event = {"input_token_count": 90, "output_token_count": 10, "prompt_id": prompt}
        return {"type": "system", "systemPayload": {"uiEvent": event}}

    def used(name, tool, **result):
        call = {"functionCall": {"id": name, "name": tool, "args": {"what": name}}}
        answer = {"functionResponse": {"id": name, "name": tool, "response": {"output": "x"}}}
        ended = {"message": {"parts": [answer]}, "toolCallResult": result}
        return {"message": {"parts": [{"text": "Next."}, call]}}, ended

    heard = qwen.add(
        request("s########0"), request("s#memory-f91b#0"), *used("a", "glob", status="success"),
        *used("b", "edit", status="success"), *used("c", "edit", status="error"),
        *used("d", "shell", status="error", errorType="execution_denied"), used("e", "shell")[0],
    )  # fmt: skip
    outcomes = [
        ("glob: a", "ok"),
        ("edit: b", "edited"),
        ("edit: c", "failed"),
        ("shell: d", "failed"),
    ]
    assert (qwen.steps, qwen.running, heard.denied[1]) == (outcomes, ["shell: e"], "shell: d")
    assert (heard.tokens, heard.requests) == (200, 1)
    assert not qwen.add(request("s#memory-f91b#1")).is_answered
    assert qwen.add(*used("f", "glob", status="success"), request("s########0")).is_answered


def test_qwen_tells_of_the_limit_that_it_sits_out_in_silence(qwen):
    def refused(prompt):
        event = {"status_code": 429, "error_message": "429 Wait 5m", "prompt_id": prompt}
        return qwen.add({"type": "system", "systemPayload": {"uiEvent": event}}).said

    assert refused("s#memory-f91b#0") is None
    said = refused("s########0")
    assert (said.cue, said.text) == ("limit", "429 Wait 5m")


def test_aider_says_how_each_edit_went(desk):
    aider = Channel(desk, "aider", "a.py")
    aider.path = aider.folder / "history.md"

    def block(new):
        return f"{'<' * 7} SEARCH\nold\n{'=' * 7}\n{new}\n{'>' * 7} REPLACE\n"

    def reply(prose, new):
        tokens = "> Tokens: 2.6k sent, 1k cache hit, 20 received. Cost: $0.01 message.  \n"
        return f"\n{prose}\n\na.py\n```python\n{block(new)}```\n\n{tokens}"

    refusal = (
        "> The LLM did not conform to the edit format.  \n> # 1 block failed to match!\n\n"
        f"{block('one')}\nThe SEARCH section must exactly match an existing block  \n"
    )
    heard = aider.add(
        "\n#### the task  \n", reply("First.", "one"), refusal, reply("Again.", "one"), refusal,
        reply("Now.", "two"), "> Applied edit to a.py  \n> Applied edit to b.py  \n",
        "> # Fix any errors below, if possible.  \n> a.py:1 E999  \n",
        "> Attempt to fix lint errors? (Y)es/(N)o [Yes]: y  \n",
    )  # fmt: skip
    first, again, other, lint = heard.steps
    assert [step.outcome for step in heard.steps] == ["failed", "failed", "edited", "failed"]
    assert first.call == again.call != other.call and first.action.startswith("edit: a.py ")
    assert "E999" in lint.result and heard.tokens == 3 * 2620


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("time = 'at'", 'give "files"'),
        ("files = '$nowhere/a'", "is not defined"),
        ("output = true\non = [{match = {a = '('}}]", "lines.on.match"),
        ("files = 'a'\ntext = true\non = [{match = {a = 'b'}}]", 'matches a "line"'),
    ],
)
def test_a_mistake_in_a_description_is_named(desk, table, complaint):
    desk.write(".config/watchrun/agents/bot.toml", f"command.programs = 'bot'\n[[lines]]\n{table}")
    desk.program("bot", "true")
    with pytest.raises(UserError, match=complaint):
        desk.launch("bot")


BOT = """
import json, os, sys
for line in {"used": 40}, {"refused": "rm " + os.environ["WATCHRUN_ATTEMPT"]}, {"used": 2}:
    print(json.dumps(line))
sys.exit(os.environ["WATCHRUN_ATTEMPT"] == "1")
"""
DESCRIPTION = """
command.programs = "bot"
[[lines]]
output = true
on = [
    {match = {used = '(?P<count>.+)'}, send = {TOKENS = "{count}"}},
    {match = {refused = '.+'}, send = {DENIED = "{refused}"}},
]
"""


def test_a_new_agent_is_one_file_and_its_last_lines_count(box):
    (bot := box.work / "bot").write_text(f"#!{sys.executable}{BOT}")
    bot.chmod(0o755)
    (folder := box.root / "config/watchrun/agents").mkdir(parents=True)
    (folder / "bot.toml").write_text(DESCRIPTION)
    flags = ("--name", "job", "--agent", "auto", "--restart", "on-failure", "--backoff", "0")
    done = box.watchrun(*flags, "--", "./bot")
    assert [json.loads(line).get("used") for line in done.stdout.splitlines()] == [40, None, 2] * 2
    assert box.until(lambda run: run["ended_at"])["tokens"] == 84
    report = box.tell("report")
    assert "Tokens: 84" in report and "rm 1" in report and "rm 2" in report
