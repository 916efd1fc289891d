"""`watchrun [OPTIONS] -- COMMAND`. Every launch pays for what is imported here."""

import os
from typing import NoReturn

from msgspec.structs import replace

from watchrun.cli import config, saving
from watchrun.cli.options import Settings, launch_from
from watchrun.cli.program import resolve
from watchrun.core.errors import UserError
from watchrun.core.policy import Launch
from watchrun.core.stored.account import SavedLaunch
from watchrun.core.words.text import printable
from watchrun.relay.start import start
from watchrun.runs.handover import Handover, Program
from watchrun.runs.home import Home
from watchrun.system.debug import suppress
from watchrun.system.startup import quick_imports


def launch(words: list[str], command: tuple[str, ...]) -> NoReturn:
    home = Home()
    if words:
        from watchrun.cli import flags

        flags.add_launch_flags(parser := flags.FlagParser(prog="watchrun", add_help=False))
        found = parser.parse(words)
        given = flags.settings_of(found)
        source = found.config, found.profile, found.no_config
    else:
        given, source = {}, (None, None, False)
    settings = config.settings(home, given, *source)
    if not command:
        raise UserError("no command after --; for example: watchrun -- agent.py")
    begin(*prepare(settings, command, saving.saved(settings, command, *source)), home)


def prepare(
    settings: Settings, command: tuple[str, ...], saved: SavedLaunch | None, session: str = ""
) -> tuple[Launch, Program]:
    """What a first launch and `rerun` have in common. Nothing has started yet.

    `session` is that of the earlier run, if its conversation is to go on.
    """
    config.require_trust(Home(), settings)
    if "notify-url" in settings.get("flags", ()):  # just typed, so most likely to hold a slip
        from watchrun.cli.notifying import check_urls

        check_urls(settings["notify-url"])
    prepared = replace(launch_from(settings, command), saved=saved)
    program = resolve(command)
    if prepared.guards.gate:
        from watchrun.cli.gates import refuse_unknown

        refuse_unknown(prepared.guards)
    if prepared.guards.nudge and prepared.agent_choice != "none":
        from watchrun.agents.resolve import with_fitted_nudge

        prepared = with_fitted_nudge(prepared)
    if prepared.agent_choice not in ("", "none"):
        from watchrun.agents.resolve import with_agent

        return with_agent(prepared, program, Home(), session, settings.get("flags", ()))
    if not prepared.agent_choice and (prepared.guards.max_cost or prepared.guards.max_tokens):
        from watchrun.agents.resolve import refuse_idle_caps

        refuse_idle_caps(prepared, settings.get("flags", ()))
    return prepared, program


def begin(prepared: Launch, program: Program, home: Home) -> NoReturn:
    if prepared.guards.unattended or prepared.guards.gate_rounds or prepared.agent:
        from watchrun.worktree.neighbours import warn_of_other_agents

        warn_of_other_agents(home)
    if prepared.agent and prepared.agent.warning:
        with suppress(OSError):
            os.write(2, f"watchrun: warning: {printable(prepared.agent.warning)}\n".encode())
    start(prepared, program, home, _keep)


def _keep(handover: Handover) -> NoReturn:
    """The keeper loads its modules after the fork, while the relay loads its own."""
    with quick_imports():
        from watchrun.keeper import keeper
    keeper.main(handover)
