"""The two data files beside this one, as types. Strings are regular expressions, but for names."""

import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

Read = Callable[[Sequence[str]], dict[str, bytes]]
_NEVER = "(?!)"
_T = TypeVar("_T")


class Language(Struct, frozen=True, forbid_unknown_fields=True):
    """A block is a function, a class or a call. Its head is what precedes its body."""

    files: str  # paths that may hold tests
    passed_over: str  # paths where runners do not look
    comment: str
    string: str
    block: str  # its start; one with no `name` is named by its first string
    opener: Literal[":", "(", "{"]  # the body is indented, a callback, or in braces
    assertion: str
    idle: str  # statements that check nothing
    collected: str = ""  # paths that a runner takes by default
    mark: str = _NEVER  # a decorator, attribute or annotation, up to its brackets
    later_replaces: bool = False  # of two tests with one name, only the last exists
    test: str = _NEVER  # in a head
    test_mark: str = _NEVER
    group: str = _NEVER  # in a head: a block that holds tests
    uncollected: str = _NEVER  # in a head
    set_up: str = _NEVER  # in marks or a head: a block that runs before the tests beside it
    skip_mark: str = _NEVER  # in marks or a head
    skip_call: str = _NEVER  # in a test, a set-up, a group or a file
    skip_around: str = _NEVER  # in a group or a file
    skip_alias: str = _NEVER  # gives a skip mark a name of its own
    skip_maker: str = _NEVER  # in a function that a test calls, or is marked with
    label: str = _NEVER  # the name of a mark or a tag, in marks or in a group or a file
    imports: str = _NEVER  # a package, and the names that are taken from it
    module_paths: tuple[str, ...] = ()  # where module {} may lie, below a folder above the test
    always: str = _NEVER  # a skip with no condition
    only: str = _NEVER  # in a head: skips the rest of the file
    entry: str = ""  # paths that are built though no other file declares them
    declares: str = _NEVER  # module {}
    link: str = _NEVER  # brings in the file of tests that has this name
    removal: str = _NEVER  # unbinds the `name` of a test or a group


class SettingsFile(Struct, frozen=True, forbid_unknown_fields=True):
    """The whole file counts, unless one of the last four fields picks a part."""

    file: str
    below: Literal["no", "edited", "any"] = "no"  # whether it counts beneath the gate's folder
    may_grow: bool = False  # it is a list, and only what leaves it counts
    keys: tuple[str, ...] = ()  # of TOML or JSON, with dots, and not patterns
    sections: str = ""  # of an INI file
    passages: str = ""  # a line, with what is indented under it
    elements: str = ""  # of XML


class Filter(Struct, frozen=True, forbid_unknown_fields=True):
    """Each `term` in what is `given` leaves out the tests that it matches, or `selects` them."""

    on: Literal["label", "name", "path"]
    given: str  # in a command, whose words are quoted as for a shell, or in settings
    term: str = r"[\w./*@-]+"
    selects: bool = False


class CheckTool(Struct, frozen=True, forbid_unknown_fields=True):
    programs: str
    settings: tuple[SettingsFile, ...]
    runs: tuple[str, ...] = ()
    collects: str = ""  # matches `path::head of the test's group` for the tests that it finds
    package_file: str = ""  # the tool enters only folders that have this file
    roots: str = _NEVER  # the setting that lists where the tool looks
    descends: str = ""  # a word or setting that the tool needs to enter subfolders
    filters: tuple[Filter, ...] = ()
    read_in: tuple[str, ...] = ()  # the files that may set `roots`, `descends` and `filters`


class CheckTools(Struct, frozen=True, forbid_unknown_fields=True):
    litter: str
    expected: str  # paths of expected output
    interpreters: str  # words that are followed by a script
    runners: str  # programs that are given the paths of tests
    workspaces: str  # words that run a script in each package below
    entry: str  # the passages that start the tests of a script
    checking: str  # names of the scripts and targets that belong to a gate, and not to a build
    tools: tuple[CheckTool, ...]


@functools.cache
def languages() -> dict[str, Language]:
    return _load("languages.toml", dict[str, Language])


@functools.cache
def tools() -> CheckTools:
    return _load("tools.toml", CheckTools)


def language_of(path: str) -> Language | None:
    return next((each for each in languages().values() if re.search(each.files, path)), None)


def decoded(data: bytes) -> str:
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return data.decode(encoding, "replace").replace("\r\n", "\n")


def _load(name: str, shape: type[_T]) -> _T:
    return msgspec.toml.decode(Path(__file__).with_name(name).read_bytes(), type=shape)
