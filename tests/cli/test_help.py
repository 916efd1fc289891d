"""`watchrun --help` leads with what most people need, and has a place for every command."""

import re

from watchrun.cli.commands import _build
from watchrun.cli.overview import COMMAND_GROUPS


def test_every_command_is_in_one_group():
    grouped = [word for words in COMMAND_GROUPS.values() for word in words]
    assert sorted(grouped) == sorted(_build()[1])


def test_the_first_screen_has_the_common_commands_and_the_rest_come_before_the_options(box):
    said = box.watchrun("--help", COLUMNS="80").stdout.decode()
    first_screen = "\n".join(said.splitlines()[:20])
    for needed in ("watchrun -- ", "  status ", "  why ", "  dashboard ", "  report ", "  stop "):
        assert needed in first_screen
    commands, _, options = said.partition("\noptions:")
    assert all(re.search(rf"^  {word}  ", commands, re.MULTILINE) for word in _build()[1])
    assert "--gate CMD" in options and "status  " not in options
    assert max(map(len, commands.splitlines())) <= 80


def test_help_takes_a_command(box):
    assert box.watchrun("help", "logs").stdout == box.watchrun("logs", "--help").stdout != b""
    assert box.watchrun("help").stdout == box.watchrun("--help").stdout
    assert b'did you mean "logs"' in box.watchrun("help", "lgos").stderr
