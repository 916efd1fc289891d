"""Reading one config file. Every error names the file and the key."""

import contextlib
import datetime
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from watchrun.cli.options import OPTIONS, Option, Settings, define_kind
from watchrun.cli.values import parse_pattern, positive_duration
from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.policy import Meaning, Rule
from watchrun.core.words import toml_file

MAX_RULES = 500
# In the order in which they are tried.
_MEANINGS = {
    meaning.replace("_", "-"): meaning
    for meaning in (Meaning.FATAL, Meaning.LIMIT, Meaning.TURN_DONE, Meaning.COST,
                    Meaning.PROGRESS, Meaning.NOISE)
}  # fmt: skip
_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Config(NamedTuple):
    defaults: Settings
    profiles: dict[str, Settings]


class _Misread(UserError):
    """Already says where it is."""


@contextlib.contextmanager
def _at(where: str) -> Iterator[None]:
    try:
        yield
    except _Misread:
        raise
    except UserError as error:
        raise _Misread(f"{where}: {error}") from error


def parse(path: Path, data: bytes) -> Config:
    table = toml_file.load(path, data)
    prefix, tool = "", table.get("tool")
    if path.name == "pyproject.toml" or (isinstance(tool, dict) and len(table) == 1):
        prefix, table = "tool.watchrun.", tool.get("watchrun", {}) if isinstance(tool, dict) else {}
    where = f"{path}: {prefix}"
    top = _entries(table, where, [*OPTIONS, "timeouts", "rules", "profiles"])
    profiles = {}
    for name, body in _entries(top.pop("profiles", {}), f"{where}profiles.").items():
        inner = f"{where}profiles.{name}."
        profiles[name] = _settings(_entries(body, inner, [*OPTIONS, "timeouts", "rules"]), inner)
    return Config(_settings(top, where), profiles)


def _entries(table: object, where: str, known: Iterable[str] = ()) -> dict[str, Any]:
    """Keys match in any letter case, and known ones with _ for -."""
    if not isinstance(table, dict):
        raise UserError(f"{where.rstrip('.')}: must be a table")
    found: dict[str, Any] = {}
    for written, value in table.items():
        key = written.strip().lower().replace("_", "-") if known else written.lower()
        if known and key not in known:
            raise UserError(f"{where}{written}: unknown key{did_you_mean(key, known, 0)}")
        if key in found:
            raise UserError(f"{where}{written}: set twice, in two spellings")
        found[key] = value
    return found


def _settings(table: dict[str, Any], where: str) -> Settings:
    settings: Settings = {}
    for key, value in table.items():
        if key == "timeouts":
            settings[key] = {}
            for written, duration in _entries(value, f"{where}timeouts.").items():
                with _at(f"{where}timeouts.{written}"):
                    if (kind := _kind(written)) in settings[key]:
                        raise UserError("set twice, in two spellings")
                    settings[key][kind] = positive_duration(_text(duration))
        elif key == "rules":
            settings[key] = _rules(value, f"{where}rules.")
        else:
            with _at(f"{where}{key}"):
                settings[key] = _value(OPTIONS[key], value)
    return settings


def _kind(key: str) -> str:
    """A setting added at the end of a file lands in its last table, where any key would do."""
    if key.replace("_", "-") in OPTIONS:
        raise UserError("this is a setting; move it above the first [table], or into a profile")
    return define_kind(key)


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise UserError("must be a string or a number")
    return str(value)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _value(option: Option, value: object) -> object:
    if option.parse and option.adds_up:
        return option.combine([option.parse(_text(each)) for each in _listed(value)])
    if option.key == "deadline" and isinstance(value, datetime.time):
        value = value.isoformat()
    if option.parse:
        return option.parse(_text(value))
    if (word := str(value).strip().lower()) not in _SWITCH:
        raise UserError("must be true or false")
    return _SWITCH[word]


def _rules(table: object, where: str) -> tuple[Rule, ...]:
    found = _entries(table, where, ["phases", *_MEANINGS])
    rules = []
    for kind, patterns in _entries(found.get("phases", {}), f"{where}phases.").items():
        with _at(f"{where}phases.{kind}"):
            rules += [Rule(each, Meaning.PHASE, _kind(kind)) for each in _patterns(patterns)]
    for key, meaning in _MEANINGS.items():
        with _at(f"{where}{meaning}"):
            patterns = _patterns(found.get(key, []))
            if meaning is Meaning.COST and any(re.compile(p).groups != 1 for p in patterns):
                raise UserError(r"needs one group, around the amount, as in 'Cost: \$([\d.]+)'")
            if meaning in (Meaning.FATAL, Meaning.LIMIT) and any(map(_matches_all, patterns)):
                raise UserError("a pattern matches every line; look for a stray | or *")
            rules += [Rule(each, meaning) for each in patterns]
    if len(rules) > MAX_RULES:
        raise UserError(f"{where.rstrip('.')}: more than the limit of {MAX_RULES} patterns")
    return tuple(rules)


def _matches_all(pattern: str) -> bool:
    return all(re.search(pattern, line) for line in ("", "x"))


def _patterns(value: object) -> list[str]:
    patterns = _listed(value)
    for pattern in patterns:
        if not isinstance(pattern, str) or not pattern:
            raise UserError("must be a regular expression, or a list of them")
        parse_pattern(pattern)
    return patterns
