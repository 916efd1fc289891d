"""`watchrun [OPTIONS] -- COMMAND`. Every launch pays for what is imported here."""

from typing import NoReturn

from watchrun.cli import config
from watchrun.cli.options import launch_from
from watchrun.cli.program import resolve
from watchrun.core.errors import UserError
from watchrun.keeper import keeper
from watchrun.relay.start import start
from watchrun.runs.home import Home


def launch(words: list[str], command: tuple[str, ...]) -> NoReturn:
    home = Home()
    if words:
        from watchrun.cli import flags

        flags.add_launch_flags(parser := flags.Parser(prog="watchrun", add_help=False))
        found = parser.parse(words)
        given = flags.settings_of(found)
        settings = config.settings(home, given, found.config, found.profile, found.no_config)
    else:
        settings = config.settings(home, {}, None, None)
    if not command:
        raise UserError("no command after --; for example: watchrun -- agent.py")
    start(launch_from(settings, command), resolve(command), home, keeper.main)
