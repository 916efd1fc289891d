"""docs/first-night.md, typed into a shell as it stands."""

import re
from pathlib import Path

from harness import until

TOP = Path(__file__).parents[2]
PROMPT = b"prompt$ "


def steps():
    """Each block of commands, with the block of output that the page shows after it."""
    page = (TOP / "docs/first-night.md").read_text("utf-8")
    blocks = re.findall(r"^```(sh|text)\n(.*?)^```", page, re.M | re.S)
    for (kind, commands), (next_kind, shown) in zip(blocks, [*blocks[1:], ("", "")], strict=True):
        if kind == "sh":
            yield commands, shown if next_kind == "text" else ""


def enter(shell, command):
    """Type one command, and give what it printed."""
    start = len(shell.output)
    shell.type(f"{command}\n")
    until(lambda: shell.output[start:].endswith(PROMPT), seconds=90)
    printed = shell.output[start : -len(PROMPT)].decode()
    plain = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]|\x1b\].*?\x07|[\r\x07]", "", printed)
    return plain.split("\n", command.count("\n") + 1)[-1]


def test_the_commands_print_what_the_page_shows(box):
    (box.work / "samples").symlink_to(TOP / "samples")
    box.env |= {"HOME": str(box.root), "TERM": "dumb"}
    shell = box.shell()
    (install, _), *rest = steps()
    assert "pip install ." in install  # it needs the network, so .ci/run tries the install
    assert rest
    for commands, shown in rest:
        printed = "".join(enter(shell, line) for line in re.split(r"(?<!\\)\n", commands.strip()))
        pattern = ".*".join(re.escape(part.strip()) for part in shown.split("…"))
        assert shown and re.search(pattern, printed, re.S), f"{commands}\n{printed}"
