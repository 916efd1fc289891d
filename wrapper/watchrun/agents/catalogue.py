"""Reading descriptions: the user's own, then those that ship. An error names file and key."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from watchrun.agents.description import Conditional, Description
from watchrun.agents.templates import BUILT_IN, FOR_RESUMING, Values, merged
from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.words import toml_file
from watchrun.core.words.keys import parse_keys
from watchrun.system import paths

SHIPPED = Path(__file__).with_name("shipped")
MAX_SIZE = 1 << 20
RESERVED = ("auto", "none")


def user_folder() -> Path:
    return paths.user_config().with_name("agents")


def _files(folder: Path) -> dict[str, Path]:
    found = sorted(folder.glob("[!.]*.[tT][oO][mM][lL]"))
    return {path.stem.lower(): path for path in found}


def _known() -> dict[str, Path]:
    own = _files(user_folder())
    return own | {name: path for name, path in _files(SHIPPED).items() if name not in own}


def every() -> Iterator[Description]:
    return map(read, _known().values())


def named(name: str) -> Description:
    known = _known()
    if name.lower() not in known:
        hint = did_you_mean(name.lower(), known) or f"; there are {', '.join(sorted(known))}"
        raise UserError(f'no agent named "{name}"{hint} (your own go in {user_folder()})')
    return read(known[name.lower()])


def read(path: Path) -> Description:
    table = _load(path)
    try:
        if (name := path.stem.lower()) in RESERVED:
            raise UserError(f'"{name}" is a word of --agent; give the file another name')
        base = next((table.pop(key) for key in list(table) if key.lower() == "extends"), None)
        shape = inspect.type_info(Description)
        table = _tidy(table, shape, "")
        if base is not None:
            table = merged(table, _tidy(_load(_shipped(base)), shape, ""))
        description = msgspec.convert(table | {"name": name}, Description)
        _check(description)
    except msgspec.ValidationError as error:
        what, _, where = str(error).replace("`", "").partition(" - at $.")
        raise UserError(f"{path}: {where}: {what[0].lower()}{what[1:]}") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    return description


def _load(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_SIZE:
            raise UserError(f"{path}: larger than the limit of 1 MB")
        return toml_file.load(path, path.read_bytes())
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}") from error


def _shipped(name: object) -> Path:
    known = _files(SHIPPED)
    if (key := str(name).lower()) not in known:
        raise UserError(f'extends: "{name}" is not one of {", ".join(known)}')
    return known[key]


def _tidy(value: Any, shape: inspect.Type, where: str) -> Any:
    """Let keys have any letter case and - for _, and let one item stand for a list of one."""
    if isinstance(shape, inspect.UnionType):
        return _tidy(value, shape.types[0], where)
    if isinstance(shape, inspect.VarTupleType):
        items = value if isinstance(value, list) else [value]
        return [_tidy(item, shape.item_type, where) for item in items]
    if not isinstance(shape, inspect.StructType) or not isinstance(value, dict):
        return value
    fields, table = {each.encode_name: each.type for each in shape.fields}, {}
    for written, inner in value.items():
        key = written.strip().lower().replace("-", "_")
        if key not in fields:
            raise UserError(f"{where}{written}: unknown key{did_you_mean(key, fields, 0)}")
        if key in table:
            raise UserError(f"{where}{written}: set twice, in two spellings")
        table[key] = _tidy(inner, fields[key], f"{where}{written}.")
    return table


def _check(agent: Description) -> None:
    """Find at once what would otherwise fail only in the middle of some night."""
    for where, pattern in _patterns(agent):
        try:
            groups = re.compile(pattern).groups
        except (re.error, RecursionError, OverflowError) as error:
            raise UserError(f'{where}: "{pattern}" is not a regular expression: {error}') from error
        if where in ("screen.cost", "version.pattern") and groups != 1:
            raise UserError(f'{where}: "{pattern}" needs exactly one (group), around the number')
    for bound in (agent.version.since, agent.version.before or "0") if agent.version else ():
        if not re.fullmatch(r"\d{1,9}(\.\d{1,9})*", bound):
            raise UserError(f'version: "{bound}" is not a version such as "1.2"')
    for keys in (agent.keys.interrupt, agent.keys.clear, agent.keys.carry_on, agent.keys.compact):
        parse_keys(keys)
    if agent.hooks.follow_beside and not agent.hooks.follow:
        raise UserError('hooks: "follow_beside" needs a "follow"')
    values = Values(dict.fromkeys(BUILT_IN, "x"), agent.values)
    for name, content in agent.files.items():
        if Path(name).is_absolute() or ".." in Path(name).parts or not Path(name).name:
            raise UserError(f'files: "{name}" must name a file inside the folder')
        values.fill(content)
    for addition in agent.add:
        if bool(addition.json) != bool(addition.flag or addition.variable):
            raise UserError('add: "json" goes together with a "flag" or a "variable"')
        values.fill_object(addition.json or "{}")
        for word in addition.args:
            values.fill(word)
    for lines in agent.lines:
        if not lines.files and not lines.output:
            raise UserError('lines: give "files" to read, or "output = true"')
        if lines.text and (lines.output or not all("line" in on.match for on in lines.on)):
            raise UserError('lines: "text" is read from files only, and each rule matches a "line"')
        for pattern in lines.files:
            values.fill_glob(pattern)
    for word in (word for resume in agent.resume for word in resume.args):
        if "$" in word and word not in FOR_RESUMING:
            known = ", ".join(FOR_RESUMING)
            raise UserError(f'resume.args: "{word}" is not one of {known}, each a word to itself')


def _patterns(agent: Description) -> Iterator[tuple[str, str]]:
    for name in ("add", "lines", "resume", "screen", "elsewhere", "note", "cap", "unreported"):
        tables: tuple[Conditional, ...] = getattr(agent, name)
        for table in tables:
            keys = table.__struct_fields__ if name == "screen" else ("when", "unless")
            keys = tuple(key for key in keys if key != "after_failure")
            yield from ((f"{name}.{key}", each) for key in keys for each in getattr(table, key))
    for key in ("headless", "chores", "fed", "continues"):
        yield from ((f"command.{key}", each) for each in getattr(agent.command, key))
    yield from (("cap", each) for cap in agent.cap for each in (*cap.given, *cap.reached))
    yield from (("keys.dismiss", each) for each in agent.keys.dismiss)
    yield from (("hooks.varies", each) for each in agent.hooks.varies)
    for translation in agent.hooks.on:
        yield from (("hooks.on.match", each) for each in translation.match.values())
        yield from (("hooks.on.unless_recorded", it) for it in translation.unless_recorded.values())
    for lines in agent.lines:
        yield from (("lines.varies", each) for each in lines.varies)
        yield from (("lines.on.match", each) for on in lines.on for each in on.match.values())
    if agent.version:
        yield "version.pattern", agent.version.pattern
