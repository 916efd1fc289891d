"""A line split into its shape, its numbers and its ids. Clocks, rates and symbols drop out."""

import re
from typing import NamedTuple

from watchrun.sensors.content.words import TIME_UNIT

LONGEST = 600
LONGEST_NUMBER = 24
NUMBER = "#"
_N = r"\d+(?:[.,]\d+)*"
_MARKS = r"\u0300-\u036f\u0900-\u0963\u0e31-\u0e4e"
_LETTER = rf"(?-i:[^\W\d_]|[{_MARKS}])"
_PER = rf"\s?(?:/|per\s)\s?(?:{TIME_UNIT}|it(?:er)?\b|step\b|op\b)"
_AFTER_ID_LABEL = r"""(?:(?<=request[ =])|(?<=[\W_]id[ =])|(?<=id:[ ])|(?<=id":")|(?<=id":[ ]"))"""
_TOKEN = re.compile(
    rf"""(?ix)
    (?-i:^|(?=[\w{_MARKS}-]))  # most places start no token, and most tokens are plain words
    (?:
    (?P<plain>(?!eta|tmp)[a-z]{{1,15}}+(?=\ |$))
  | (?P<labelled_id>{_AFTER_ID_LABEL}(?-i:(?=[\w-]*[A-Z\d])(?=[\w-]*[a-z]))[a-z0-9_-]{{16,}})
  | (?P<date>\d{{4}}[-/]\d\d[-/]\d\d|\d{{1,3}}(?:\.\d{{1,3}}){{3}})T?
  | (?P<clock>\d+(?::\d{{2,3}}){{1,3}}(?:[.,]\d+)?(?:Z\b|\s?[ap]m\b)?)
  | (?P<stamp>(?<![\d.])(?:1[6-9]|2[01])\d{{8}}(?:\d{{3}}){{0,3}}(?:\.\d+)?(?!\d)
      | 20\d{{6}}[T_-]?\d{{6}}(?:[.,]\d+)?Z?
      | (?<![\d.-])[0-2]\d(?P<by>[.-])[0-5]\d(?P=by)[0-5]\d(?:[.,]\d+)?(?![\d.-])
      | ^\W{{0,3}}\[\s*\+?\d+\.\d{{3,}}\])
  | (?P<long_id>[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}  # ahead of 4d, or 2s
      | (?<![a-z0-9])(?:(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{{6,}}
          | (?:(?<=[_=])|(?=[a-z]*\d))(?=\d*[a-z])[a-z0-9]{{16,}})(?![a-z0-9]))
  | (?P<timed>(?:{_N}\s?{TIME_UNIT}\s?)+(?:{_PER})?
      | {_N}\s?{_LETTER}{{0,12}}{_PER} | {_N}\s?[kmg]?(?:b|f|r|q|t)ps\b | [kmg]?i?b/s\b | \beta\b)
  | (?P<id>0x[0-9a-f]+ | \btmp\w{{6,}}
      | (?<![a-z0-9])(?=[a-z0-9]{{6}})[a-z]*\d+[a-z]+\d[a-z0-9]*(?![a-z0-9]))
  | (?P<number>{_N}(?:e[-+]?\d{{1,2}})?)(?:\s?(?P<unit>%|(?:[kmgt]i?b?|b|bytes)\b))?
  | (?P<word>{_LETTER}+)
    )
    """
)
_OFFSET = re.compile(r"0x[0-9a-fA-F]{1,8}")  # a longer one is an address in memory
_GROUPED = re.compile(r"\d{1,3}(?:(?:,\d{3})+(?:\.\d+)?|(?:\.\d{3}){2,})")


class Number(NamedTuple):
    """`value` is None for an id. `unit` is "%", "size" or empty."""

    value: float | None
    text: str
    start: int
    end: int
    unit: str = ""


class Tokens(NamedTuple):
    text: str
    shape: tuple[str, ...]
    numbers: tuple[Number, ...]
    times: tuple[str, ...]  # its clocks, durations and rates


def tokenize(text: str) -> Tokens:
    if len(text) > LONGEST:
        text = _ends(text)
    shape, numbers, times = [], [], []
    for found in _TOKEN.finditer(text):
        kind = found.lastgroup
        if kind in ("plain", "word"):
            shape.append(found[0])
        elif kind == "date":  # a date or an address names something, as a word does
            shape.append(found["date"])
        elif kind in ("number", "unit", "id", "long_id", "labelled_id"):
            shape.append(NUMBER)
            numbers.append(_number(found))
        else:
            times.append(found[0])
    return Tokens(text, tuple(shape), tuple(numbers), tuple(times))


def _ends(text: str) -> str:
    """The two ends of a long line, cut at spaces, since half a word would look new each time."""
    head, tail = text[: LONGEST // 2], text[-LONGEST // 2 :]
    return f"{head.rpartition(' ')[0] or head} {tail.partition(' ')[2] or tail}"


def _number(found: re.Match[str]) -> Number:
    digits, unit = found["number"], (found["unit"] or "").lower()
    if found[0].startswith("0x") and _OFFSET.fullmatch(found[0]):
        return Number(int(found[0], 16), found[0], *found.span())
    if digits is None or len(digits) > LONGEST_NUMBER:
        return Number(None, found[0], *found.span())
    if _GROUPED.fullmatch(digits):
        digits = digits.replace("," if "," in digits else ".", "")
    try:
        value = float(digits.replace(",", "."))
    except ValueError:  # a version, such as 1.2.3
        return Number(None, found[0], *found.span())
    if unit and unit != "%":
        value *= 1024 ** max(0, "bkmgt".find(unit[0]))
    return Number(value, found[0], *found.span(), unit if unit in ("", "%") else "size")
