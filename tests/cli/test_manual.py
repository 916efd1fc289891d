"""The manual names everything that there is to look up."""

import re
from pathlib import Path

from watchrun.cli.commands import _build
from watchrun.cli.options import OPTIONS
from watchrun.core.events import EventKind
from watchrun.core.model import Phase
from watchrun.core.outcome import Outcome
from watchrun.core.report import RunReport

DOCS = Path(__file__).parents[2] / "docs"


def missing(page, words):
    quoted = " ".join(re.findall(r"`([^`\n]+)`", (DOCS / page).read_text("utf-8")))
    return set(words) - set(re.findall(r"[\w-]+", quoted))


def test_every_command_and_flag():
    top, commands = _build()
    flags = {flag for parser in (top, *commands.values()) for flag in parser._option_string_actions}
    assert missing("commands.md", {*commands, *flags} - {"-h"}) == set()


def test_every_field_phase_and_event():
    kinds = set(EventKind) - {EventKind.TEST}
    assert missing("commands.md", [*RunReport.__struct_fields__, *Phase, *kinds]) == set()
    assert missing("report.md", Outcome) == set()


def test_every_config_key():
    assert missing("config.md", OPTIONS) == set()
