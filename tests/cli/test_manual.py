"""The manual names everything that there is to look up, and its links lead somewhere."""

import re
from pathlib import Path

from watchrun.cli.commands import _build
from watchrun.cli.options import OPTIONS
from watchrun.core.events import EventKind
from watchrun.core.model import Phase
from watchrun.core.outcome import Outcome
from watchrun.core.report import RunReport

TOP = Path(__file__).parents[2]
DOCS = TOP / "docs"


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


def anchors(page):
    """The anchors that GitHub gives the headings of a page."""
    text = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.+)", text, re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links():
    """Each link in a page, and each mention of a page in the code, with its base folder."""
    for page in [*TOP.glob("*.md"), *DOCS.glob("*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8")):
            yield page, page.parent, link
    for source in [*TOP.glob("wrapper/**/*.py"), *TOP.glob("wrapper/**/*.toml")]:
        for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", source.read_text("utf-8")):
            yield source, TOP, link


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for source, base, link in links():
        path, _, anchor = link.partition("#")
        target = base / path if path else source
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{source.name}: {link}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    index = (TOP / "README.md").read_text("utf-8").partition("\n## Docs\n")[2]
    assert [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in index] == []
