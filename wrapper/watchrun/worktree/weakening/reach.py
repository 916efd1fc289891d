"""What a gate is made of: the scripts, recipes and programs that it reached at the launch."""

import functools
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from itertools import pairwise

from watchrun.core.words.shell_steps import calls, inner_command, unwrapped
from watchrun.worktree.weakening import excerpts
from watchrun.worktree.weakening.rules import CheckTool, Read, decoded, tools

MAX_PARTS, MAX_NESTING, MAX_SCRIPT = 60, 8, 200_000
_RECIPE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_PACKAGE: tuple[str, ...] = ("package.json",)
_PACKAGE_RUNNERS = ("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "turbo", "lerna")
_FOLDER_FLAGS = ("-C", "--directory", "--prefix", "--cwd", "--dir")
_KEYWORDS = ("if", "then", "else", "do", "!", "{", "time")
Excerpt = Callable[[str], str]


class GateReach:
    """The scripts, recipes and programs that a gate reached at the launch.

    `parts` is keyed by path and label. `paths` has every word as a path, whether it is one or not.
    A workspace's package is followed only if it holds a `changed` path.
    """

    def __init__(self, gate: str, folder: str, top: str, before: Read, changed: list[str]) -> None:
        self.parts: dict[tuple[str, str], Excerpt] = {}
        self.commands: list[str] = []
        self.words: set[str] = set()
        self.paths: set[str] = set()
        self.test_paths: set[str] = set()
        self.folders: set[str] = set()
        self.is_whole = True
        self._top, self._before, self._changed = top, before, changed
        self._texts: dict[str, str | None] = {}
        self._follow(gate, folder or ".", 0, named=True)

    def tools(self) -> list[CheckTool]:
        indirect = {name for tool in _named(self.words) for name in tool.runs}
        return _named(self.words | indirect)

    def _follow(self, command: str, folder: str, depth: int, named: bool = False) -> None:
        if depth > MAX_NESTING or len(command) > MAX_SCRIPT:
            self.is_whole = False
            return
        for call in calls(command):
            words = unwrapped([word for word in call.words if word not in _KEYWORDS])
            if not words or words[0] in ("echo", "printf"):
                continue
            if (inner := inner_command(words)) is not None:
                self._follow(inner, folder, depth + 1, named)
            elif words[0] == "cd" and len(words) > 1:
                folder = folder if "$" in words[1] else self._path(folder, words[1])
            else:
                self._command(words, folder, depth + 1, named)

    def _command(self, words: list[str], folder: str, depth: int, named: bool) -> None:
        programs = [posixpath.basename(word) for word in words]
        self.commands.append(shlex.join(words))
        self.folders.add(folder)
        self.words.update(programs)
        paths = {word: self._path(folder, word.partition("::")[0]) for word in words[1:]}
        self.paths.update(paths.values())
        if any(re.fullmatch(tools().runners, program) for program in programs):
            self.test_paths.update(
                path
                for word, path in paths.items()
                if word[:1] != "-" and not re.fullmatch(tools().runners, word)
            )
        for script in _scripts(words):
            if named or re.search(tools().checking, script):
                self._script(self._path(folder, script), folder, depth)
        for place, program in enumerate(programs):
            if program in _RECIPE_FILES or program in _PACKAGE_RUNNERS:
                self._runner(program, words[place + 1 :], folder, depth)
                break

    def _runner(self, program: str, words: list[str], folder: str, depth: int) -> None:
        files, names = _RECIPE_FILES.get(program, _PACKAGE), []
        for flag, word in pairwise(["", *words]):
            if flag in _FOLDER_FLAGS:
                folder = self._path(folder, word)
            elif flag in ("-f", "--file", "--justfile"):
                files = (word,)
            elif re.fullmatch(r"(?!\d+$|run$)\w[\w:./-]*", word):
                names.append("test" if word == "t" else word)
        paths = [self._path(folder, file) for file in files]
        is_wide = any(re.fullmatch(tools().workspaces, word) for word in (program, *words))
        for path in paths + self._packages(folder) if is_wide and files == _PACKAGE else paths:
            for name in names or [""]:
                if program in _RECIPE_FILES:
                    label = f"the {name or 'first'} target"
                    excerpt = functools.partial(excerpts.recipe, name)
                else:
                    label = f"the {name} script"
                    excerpt = functools.partial(excerpts.package_script, name)
                if text := self._add(path, label, excerpt):
                    here = folder if path in paths else posixpath.dirname(path)
                    self._follow(excerpt(text), here, depth)

    def _packages(self, folder: str) -> list[str]:
        above = {each for path in self._changed for each in parents(path)} - {".", folder}
        wanted = [f"{each}/{_PACKAGE[0]}" for each in sorted(above) if folder in parents(each)]
        return list(self._before(wanted))

    def _script(self, path: str, folder: str, depth: int) -> None:
        if not (text := self._add(path, "", excerpts.without_comments)):
            return
        if re.match(r"#!.*sh\b", text) or (
            text[:2] != "#!" and re.search(r"(sh|/\w+)$", f"/{path}")
        ):
            beside = r"\$\(dirname \"?\$\{?(0|BASH_SOURCE(\[0\])?)\}?\"?\)"
            here = posixpath.relpath(f"/{posixpath.dirname(path)}", f"/{folder}")
            self._follow(re.sub(beside, lambda _: here, text), folder, depth)
        else:
            self.words.update(re.findall(r"[\w-]+", text[:MAX_SCRIPT]))

    def _add(self, path: str, label: str, excerpt: Excerpt) -> str | None:
        """Record a part of the gate. Returns its file's text at the launch, if the part is new."""
        if (path, label) in self.parts or path.startswith(("/", "..")):
            return None
        if len(self.parts) >= MAX_PARTS:
            self.is_whole = False
            return None
        self.parts[path, label] = excerpt
        if path not in self._texts:
            data = self._before([path]).get(path)
            self._texts[path] = decoded(data[:MAX_SCRIPT]) if data and b"\0" not in data else None
        return self._texts[path]

    def _path(self, folder: str, word: str) -> str:
        if self._top and f"{word}/".startswith(f"{self._top}/"):
            return posixpath.relpath(word, self._top)
        return posixpath.normpath(posixpath.join(folder, word))


def parents(path: str) -> list[str]:
    return [".", *(path[: found.start()] for found in re.finditer("/", path))]


def _named(words: set[str]) -> list[CheckTool]:
    return [tool for tool in tools().tools if any(map(re.compile(tool.programs).fullmatch, words))]


def _scripts(words: list[str]) -> Iterator[str]:
    if "/" in words[0]:
        yield words[0]
    elif words[0] in (".", "source"):
        yield from words[1:2]
    operands = [word for word in words if not word.startswith("-") or word in ("-c", "-m")]
    for place, (program, word) in enumerate(pairwise(operands)):
        if re.fullmatch(tools().interpreters, posixpath.basename(program)):
            if word == "-m" and operands[place + 2 :]:
                yield operands[place + 2].replace(".", "/") + ".py"
            elif re.fullmatch(r"[\w./][^*$\n]*", word):
                yield word
