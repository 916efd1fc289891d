"""`rerun`: a run that is over, started again with its settings."""

import os
import sys
from argparse import Namespace
from typing import Any, NoReturn, get_type_hints

import msgspec
from msgspec.structs import replace

from watchrun.cli import config, flags, launch, saving
from watchrun.cli.options import OPTIONS, Settings, merge
from watchrun.core.errors import UserError
from watchrun.core.policy import Launch, Rule
from watchrun.core.stored.account import SavedLaunch
from watchrun.core.words.text import printable
from watchrun.runs import copies
from watchrun.runs.directory import Run
from watchrun.runs.home import Home

VETTED_SINCE = 3  # the first format whose settings all passed the rules of trust
_TABLES: dict[str, Any] = {
    "timeouts": dict[str, float],
    "rules": tuple[Rule, ...],
    "untrusted": config.Untrusted,
}


def rerun(found: Namespace) -> NoReturn:
    home = Home()
    run = home.find(found.run)
    if (meta := run.meta()).adopted:
        raise UserError(f'"{run.name}" was adopted, so how it was started is not known')
    # Asked before anything is prepared or said. `Home.create` asks again, under its lock.
    name = flags.settings_of(found).get("name", meta.name)
    copies.refuse_beside_a_copy(replace(meta, name=name), home.runs())
    before, session = _saved(run), "" if found.fresh else run.snapshot().session
    named = found.config and os.path.abspath(found.config)
    _enter(os.fsdecode(before.cwd))
    settings, missing = _settings(home, before, found, named, meta.format)
    command = tuple(map(os.fsdecode, before.command))
    source = named or os.fsdecode(before.config), found.profile or before.profile
    saved = saving.saved(settings, command, *source, found.no_config or before.no_config)
    again, program = launch.prepare(settings, command, saved, session)
    how = "" if found.fresh else _resumption(again, session)
    if how:
        again = replace(again, resumes=True, session=session)
    _say(f'starting "{run.name}" again, {how or "from the beginning"}')
    if missing:
        listed = ", ".join(f"--{key}" for key in missing)
        _say(f"not carried over, as secrets are never stored: {listed}; rerun takes them as flags")
    launch.begin(replace(again, rerun_of=copies.first_of(meta)), program, home)


def _saved(run: Run) -> SavedLaunch:
    if saved := run.load(SavedLaunch):
        return saved
    raise UserError(
        f'the settings of "{run.name}" are not stored; `watchrun why` shows its command'
    )


def _enter(folder: str) -> None:
    try:
        os.chdir(folder)
    except OSError as error:
        raise UserError(f"cannot enter the run's folder {folder}: {error.strerror}") from error
    os.environ["PWD"] = folder


def _settings(
    home: Home, before: SavedLaunch, found: Namespace, named: str | None, stored_in: int
) -> tuple[Settings, list[str]]:
    """The stored ones under what is asked for now, and the keys of the secrets that are missing."""
    stored = {key: restored(key, value) for key, value in before.settings.items()}
    asked = flags.settings_of(found)
    if named or found.profile:
        asked = config.settings(home, asked, named, found.profile, found.no_config)
    if stored_in < VETTED_SINCE and not (before.config or before.no_config):
        stored = config.vet_stored(home, stored, asked, before.profile, found.no_config)
    settings = merge(stored, asked)
    if wanted := [key for key in before.withheld if key not in settings]:
        settings |= _from_config(home, before, settings, wanted, found.no_config)
    return settings, [key for key in wanted if key not in settings]


def _from_config(
    home: Home, before: SavedLaunch, settings: Settings, wanted: list[str], no_config: bool
) -> Settings:
    """A secret that a config file gave may be there still."""
    source = os.fsdecode(before.config), before.profile, before.no_config or no_config
    try:
        now = config.settings(home, settings, *source)
    except UserError as error:
        _say(str(error))
        return {}
    return {key: now[key] for key in wanted if key in now}


def restored(key: str, value: object) -> object:
    """A setting as its parser gave it, from its JSON."""
    if key not in OPTIONS and key not in _TABLES:
        raise UserError(f'the run has the setting "{key}"; upgrade watchrun to start it again')
    kind = _TABLES.get(key, bool)
    if key in OPTIONS and (parse := OPTIONS[key].parse):
        one = get_type_hints(parse)["return"]
        kind = tuple[one, ...] if OPTIONS[key].repeats else one  # type: ignore[valid-type]
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise UserError(f'the stored setting "{key}" is damaged: {error}') from error


def _resumption(again: Launch, session: str) -> str:
    if again.restart_command:
        return "with its restart command"
    return "resuming its conversation" if again.agent and again.agent.resuming(session) else ""


def _say(text: str) -> None:
    print(f"watchrun: {printable(text)}", file=sys.stderr, flush=True)
