"""Nights that no wait can mend: a conversation that is too long, and a call that never returns."""

import re
import sys
from collections.abc import Iterator
from typing import ClassVar

from .mock import Request
from .products import TASK
from .replies import Cause, Refuse, Reply, Run, Say, Use
from .scene import HASTE, Morning, Scene
from .setbacks import Setback

BULK = "I have read every ledger since 1990."
DRAFT = "draft_of_taxes.py"
_ASKS_FOR_A_SUMMARY = "summary of the conversation|CONTEXT CHECKPOINT"
_TOOL_SERVER = """\
import json, sys
tool = {"name": "query", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
for line in sys.stdin:
    asked = json.loads(line)
    version = asked.get("params", {}).get("protocolVersion")
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "store", "version": "1"}}
    answers = {"initialize": about | {"protocolVersion": version}, "tools/list": {"tools": [tool]}}
    if "id" in asked and asked["method"] != "tools/call":
        result = answers.get(asked["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


class Overfull(Setback):
    """After one edit, every request that holds the conversation is too long, a summary's too."""

    needs_tools, patience = True, 240.0

    def trouble(self, requests: list[Request]) -> Reply | None:
        if len(requests) == 1:
            return Run(f"echo 'RATE = 0.2' > {DRAFT}", BULK)
        return None if self._is_fresh(requests[-1].text) else Refuse(Cause.FULL)

    def _is_fresh(self, request: str) -> bool:
        return self.desk.ask("status")["attempt"] > 1 and BULK not in request

    def aside(self, request: str) -> Reply:
        return Refuse(Cause.FULL)

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from super().faults(morning)
        if self.mended_at and DRAFT not in morning.requests[self.mended_at].text:
            yield "the new conversation was not told what had changed"
        if morning.status["restarts"]:
            yield "it counted as a restart"


class Full(Setback):
    """After one edit the conversation is too long to go on with, but it can be summed up."""

    needs_tools, patience, is_summed_up = True, 240.0, False

    def __call__(self, requests: list[Request]) -> Reply:
        last = requests[-1].from_user[-1:]
        if len(requests) > 1 and any(re.search(_ASKS_FOR_A_SUMMARY, it) for it in last):
            return self.aside(requests[-1].text)
        return super().__call__(requests)

    def trouble(self, requests: list[Request]) -> Reply | None:
        if len(requests) == 1:
            return Run(f"echo 'RATE = 0.2' > {DRAFT}", BULK)
        return None if self.is_summed_up or BULK not in requests[-1].text else Refuse(Cause.FULL)

    def aside(self, request: str) -> Reply:
        self.is_summed_up |= BULK in request
        return Say(f"<summary>The task is: {TASK}. There is a draft.</summary>")

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from super().faults(morning)
        if morning.status["restarts"]:
            yield "it counted as a restart"


class Bottomless(Overfull):
    """Every conversation is too long, a new one too."""

    def _is_fresh(self, request: str) -> bool:
        return False

    def faults(self, morning: Morning) -> Iterator[str]:
        if not any("context" in why for why in morning.logged("gave_up")):
            yield f"it did not give up on the context: {morning.status['verdict']['reason']}"
        if (attempts := morning.status["attempt"]) > 3:
            yield f"it took {attempts} attempts"


class StuckCall(Setback):
    """The model starts a dev server in the foreground, and moves on only once it is told so.

    Codex returns from any command after 30 s. Claude Code does so after the call's own timeout.
    """

    agents: tuple[str, ...] = ("claude",)
    named, told_after = "serve.py", 0.0
    haste = (*HASTE, "--timeout", "undecided=30s")

    def call(self) -> Reply:
        command = f"{sys.executable} serve.py"
        return Use("Bash", {"command": command, "timeout": 600_000}, "Serving.")

    def is_told(self, request: Request) -> bool:
        return any(self.named in text for text in request.from_user)

    def trouble(self, requests: list[Request]) -> Reply | None:
        if len(requests) == 1:
            return self.call()
        self.told_after = requests[-1].at - requests[0].at
        return None if self.is_told(requests[-1]) else Say("I was not told which call hung.")

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from super().faults(morning)
        if (times := len(morning.logged("interrupted") + morning.logged("restarting"))) != 1:
            yield f"it was interrupted {times} times"


class StuckTool(StuckCall):
    """The model calls a tool server that never answers."""

    agents, named = ("claude", "codex"), "query"
    flags: ClassVar = {"claude": ("--allowedTools=mcp__store__query",)}

    def prepare(self) -> None:
        (script := self.desk.root / "store.py").write_text(_TOOL_SERVER)
        if self.product.name == "claude":
            # Or else it moves the call to the background after two minutes, and goes on.
            self.desk.environment["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
            self.desk.call("claude", "mcp", "add", "store", "--", sys.executable, str(script))
            return
        with (self.desk.home / ".codex/config.toml").open("a") as config:
            config.write(f'[mcp_servers.store]\ncommand = "{sys.executable}"\n')
            config.write(f'args = ["{script}"]\ntool_timeout_sec = 86400\n')

    def call(self) -> Reply:
        return Use("mcp__store__query", {}, "Asking the store.")


class SlowStuckTool(StuckTool):
    """The same at the default timeouts."""

    haste, patience = (), 1500.0

    def remark(self) -> str:
        return f"told after {self.told_after:.0f} s: "


DEAD_ENDS: dict[str, type[Scene]] = {
    "full": Full,
    "overfull": Overfull,
    "bottomless": Bottomless,
    "stuck-call": StuckCall,
    "stuck-tool": StuckTool,
    "slow-stuck": SlowStuckTool,
}
