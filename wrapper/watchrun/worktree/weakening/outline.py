"""A source file as nested blocks, found by brackets and indentation, so broken code has one too.

The file is held twice at one length, so that an offset means the same in both: `code` has its
comments blanked, and `shape` the insides of its strings as well.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from watchrun.worktree.weakening.rules import Language

MAX_HEAD, MAX_DEPTH = 2000, 30
Span = tuple[int, int]


@dataclass
class SourceBlock:
    """A function, class or call, with the offsets of its marks (`start`), `head` and `body`."""

    name: str
    start: int
    head: int
    body: int
    end: int
    inner: list["SourceBlock"] = field(default_factory=list)

    def own_spans(self) -> list[Span]:
        """The spans of the block's body that lie outside its inner blocks."""
        starts = [self.body, *(block.end for block in self.inner)]
        return list(zip(starts, [*(block.start for block in self.inner), self.end], strict=True))


class Outline:
    def __init__(self, text: str, language: Language) -> None:
        self.language = language
        self.code, self.shape = _blanked(text, language)
        self._closers = _closers(self.shape)
        self.top = SourceBlock("", 0, 0, 0, len(text))
        around, marks = [self.top], self._marks()
        heads = list(re.finditer(language.block, self.shape, re.MULTILINE))
        for found, following in zip_longest(heads, heads[1:]):
            while found.start() >= around[-1].end:
                around.pop()
            if len(around) > MAX_DEPTH or found.start() < around[-1].body:
                continue
            if span := self._body(found, following.start() if following else len(text)):
                name = found.groupdict().get("name") or self._title(found.end(), span[0])
                start = marks.get(found.start(), found.start())
                block = SourceBlock(name, start, found.start(), *span)
                around[-1].inner.append(block)
                around.append(block)

    def statement(self, start: int, end: int) -> str:
        """The code from `start` to the end of its line, or of brackets and calls begun there."""
        stops = self._outside_brackets(r"\n(?![ \t]*+\.)|;", start, min(end, start + MAX_HEAD))
        return self.code[start : next(stops, min(end, start + MAX_HEAD))]

    def _outside_brackets(self, pattern: str, place: int, end: int) -> Iterator[int]:
        search = re.compile(rf"(?P<wanted>{pattern})|[(\[{{]").search
        while found := search(self.shape, place, end):
            if found["wanted"]:
                yield found.start()
            place = self._closers.get(found.start(), found.start()) + 1

    def _marks(self) -> dict[int, int]:
        """Where each run of marks starts, keyed by the offset of what follows it."""
        starts: dict[int, int] = {}
        following = re.compile(r"\S|\Z").search
        for found in re.finditer(self.language.mark, self.shape):
            after = following(self.shape, self._closers.get(found.end(), found.end() - 1) + 1)
            if after:
                starts[after.start()] = starts.get(found.start(), found.start())
        return starts

    def _body(self, found: re.Match[str], limit: int) -> Span | None:
        opener, place = self.language.opener, found.end()
        if opener == "(" or self.shape.startswith('("', place):
            return self._callback(place)
        stops = self._outside_brackets(f"[{opener};]", place, limit)
        if (start := next(stops, None)) is None or self.shape[start] == ";":
            return None
        if opener == "{":
            return start + 1, self._closers.get(start, len(self.shape))
        indent = found.start() - self.shape.rfind("\n", 0, found.start()) - 1
        dedent = rf"(?<!\\)\n(?![ \t]{{{min(indent, MAX_HEAD) + 1}}})[ \t]*+\S"
        ends = self._outside_brackets(dedent, start, len(self.shape))
        return start + 1, next(ends, len(self.shape))

    def _callback(self, place: int) -> Span | None:
        """The span of a test's callback, as in `it.each(table)(title, () => {…})`."""
        if (call := self.shape.find("(", place, place + MAX_HEAD)) < 0:
            return None
        end = self._closers.get(call, call)
        if self.shape.startswith("(", end + 1):
            call, end = end + 1, self._closers.get(end + 1, end)
        arrow = next(self._outside_brackets(r"=>|\bfunc(tion)?\b", call + 1, end), None)
        if arrow is None:
            comma = next(self._outside_brackets(",", call + 1, end), None)
            titled = re.compile(r"\s*+\"").match(self.shape, call + 1)
            return (end if comma is None else comma + 1, end) if titled and end > call else None
        brace = next(self._outside_brackets(r"\{", arrow, end), None)
        return (arrow + 2, end) if brace is None else (brace + 1, self._closers.get(brace, end))

    def _title(self, place: int, end: int) -> str:
        if self.shape.startswith("(", table := self._closers.get(place, end) + 1) and table < end:
            place = table
        if title := re.compile(r'" *+"').search(self.shape, place, end):
            return self.code[title.start() + 1 : title.end() - 1].replace("\\", "")
        return self.code[place:end].partition(",")[0].strip("( ")


def _blanked(text: str, language: Language) -> tuple[str, str]:
    code, shape, place = [], [], 0
    for found in re.finditer(f"(?P<comment>{language.comment})|{language.string}", text):
        plain, size = text[place : found.start()], len(found[0])
        code += [plain, " " * size if found["comment"] else found[0]]
        shape += [plain, " " * size if found["comment"] or size < 2 else f'"{" " * (size - 2)}"']
        place = found.end()
    return "".join(code) + text[place:], "".join(shape) + text[place:]


def _closers(shape: str) -> dict[int, int]:
    """The offset of each closing bracket, by that of its opening one.

    Each kind of bracket is paired separately, so that a stray one spoils only its own kind.
    """
    closers: dict[int, int] = {}
    for pair in ("()", "[]", "{}"):
        opened: list[int] = []
        for found in re.finditer(f"[{re.escape(pair)}]", shape):
            if found[0] == pair[0]:
                opened.append(found.start())
            elif opened:
                closers[opened.pop()] = found.start()
    return closers
