"""A scene is what the model does in one night, and what must be true in the morning."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from .desk import Desk
from .mock import Request
from .products import Product
from .project import GATE, Files
from .replies import Reply, Run, Say

# Only the waits differ from a real night's, which are minutes long.
HASTE = ("--stall-after", "15s", "--timeout", "remote=20s", "--backoff", "1s")


@dataclass
class Morning:
    exit_status: int
    status: dict[str, Any]
    report: dict[str, Any]
    report_text: str
    events: list[dict[str, Any]]
    requests: list[Request]

    def logged(self, kind: str) -> list[str]:
        return [event["message"] for event in self.events if event["kind"] == kind]


class Scene:
    """`flags` are those that an agent needs, by its name, to be able to play the scene."""

    gate = GATE
    needs_tools = needs_a_person = False
    agents: tuple[str, ...] = ()
    modes: tuple[str, ...] = ("interactive", "headless")
    flags: ClassVar[dict[str, tuple[str, ...]]] = {}
    patience = 180.0
    haste: tuple[str, ...] = HASTE

    def __init__(self, product: Product, desk: Desk) -> None:
        self.product, self.desk = product, desk

    @classmethod
    def suits(cls, product: Product, mode: str) -> bool:
        is_able = product.has_tools or not cls.needs_tools
        return is_able and mode in cls.modes and (not cls.agents or product.name in cls.agents)

    def prepare(self) -> None:
        """What the user did before the launch."""

    def __call__(self, requests: list[Request]) -> Reply:
        raise NotImplementedError

    def aside(self, request: str) -> Reply:
        """The answer to a request for a title or a summary."""
        return Say("Billing")

    def faults(self, morning: Morning) -> Iterator[str]:
        raise NotImplementedError

    def remark(self) -> str:
        """What was measured, to stand before the story of a night that went right."""
        return ""

    def false_alarms(self, morning: Morning) -> list[str]:
        alarms = [] if self.needs_a_person else morning.logged("needs_input")
        return [f"needs_input: {alarm}" for alarm in alarms]

    def edit(self, files: Files) -> Run | Say:
        """An agent without tools takes its edits from the model's prose."""
        if self.product.has_tools:
            writes = (
                f"printf %s {shlex.quote(text)} > {name}" if text else f"rm {name}"
                for name, text in files.items()
            )
            return Run(" && ".join(writes), "Editing.")
        blocks = (
            f"{name}\n```python\n{'<' * 7} SEARCH\n{self.desk.read(name)}"
            f"{'=' * 7}\n{text}{'>' * 7} REPLACE\n```\n"
            for name, text in files.items()
        )
        return Say("\n".join(blocks))
