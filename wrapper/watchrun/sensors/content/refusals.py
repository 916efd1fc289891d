"""HTTP's status 429 and the time of its reset, read by their shape in any language."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime, timedelta

from watchrun.core import thresholds
from watchrun.core.words.units import MAX_DURATION
from watchrun.sensors.content.deadlines import zone_named
from watchrun.sensors.content.times import DURATION, seconds_in
from watchrun.sensors.content.words import RETRY
from watchrun.system.debug import suppress

# A status is labelled, or set off by marks. A count or a line number is neither.
_STATUS = r"""(?ixa)
      (?:error|status|code|http[\d./s]*)\w{0,9}["']?[\s:=]{1,3}["']?429 (?![\w/]|[.,:-]\d)
    | (?<![\w.,/\#-])(?<!\w:) 429\ ?(?: :(?!\d) | [)\](\{。] | [-–]\  | too\ many )
    | (?: ^ | :\  ) 429\ (?= .* \b(?:retry|resets?)\b )
    | (?: :\  | [^\x00-\x7f]\ ?:? ) 429 (?= \s*$ | [,.;](?!\d) )"""
_CLOCK = r"""
    (?P<half>上午|午前|오전|下午|午後|晚上|오후)?\ ?
    (?<![\d.])(?P<hour>\d\d?)(?::|[時时点시]\ ?|(?<=\d\d)h)(?P<minute>\d\d)(?::(?P<second>\d\d))?
    (?:\.\d+|[分분])?\ ?(?P<meridiem>(?i:[ap]\.?m\b))?
    \ ?\(?(?P<zone>[A-Z][a-z]+/[\w/+-]+|(?:UTC|GMT)?[-+]\d\d?:?(?:\d\d)?|Z\b|[A-Z]{2,3}[TC]\b
    |MES?Z|МСК|北京时间|日本時間)?"""
_DATE = r"""
    (?: (?P<year>\d{4})[-/.年년]\ ?(?P<month>\d\d?)[-/.月월]\ ?(?P<day>\d\d?)[日일]?
      | (?P<first>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<last>\d{4})
      | (?P<nth>\d\d?)\ (?P<named>[A-Z][a-z]{2})\ (?P<of>\d{4}) )\D{0,8}?"""
_MOMENT = f"(?x)(?:{_DATE})?{_CLOCK}"
_EPOCH = r"(?<![\w.-])(\d{10})(?:\d{3}|\.\d+)?(?![\w-])"
_LENGTH = rf"(?i)(?<![\w.:-](?<![^\x00-\x7f]))(?:{DURATION}[,\s]{{0,2}}){{1,4}}"
_FIELD = (
    r"(?i)(?P<name>[\w-]*(?:retry|reset)[\w-]{0,20})[\"']?[:=] ?[\"']?(?P<value>[^\n\"'}]{1,40})"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
JUST_NOW = 120.0  # a time that is this recent is only the stamp of the answer
_AFTERNOON = ("下午", "午後", "晚上", "오후")


def after_429(text: str) -> str | None:
    """The text after a 429 status, or None. A time before the status is only the line's stamp."""
    text = unicodedata.normalize("NFKC", text)
    found = "429" in text and re.search(_STATUS, text)
    return text[found.end() :] if found else None


def may_name_reset(line: str) -> bool:
    """Whether a line after a refusal's first is about its reset, and not about anything else."""
    return bool(re.search(f"(?i)retry|reset|{RETRY}", line))


def is_worded(text: str) -> bool:
    """Whether a refusal is one English sentence, which says what each of its times is."""
    return text.isascii() and "\n" not in text and not re.search(rf"{_FIELD}|\d,\d{{3}}", text)


def is_field(line: str) -> bool:
    """A header, or a member of a JSON object."""
    return bool(re.match(r"\W*[A-Za-z][\w-]*\"?: ?\S", line))


def reset_in(text: str, wall: float) -> float | None:
    """The wall time of the reset that a refusal names. One in another zone may lie in the past.

    A field on retrying counts first, and else the latest reset, as each may be of another quota.
    """
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", unicodedata.normalize("NFKC", text))
    ends = {found["name"].lower(): _end(found, wall) for found in re.finditer(_FIELD, text)}
    if fields := [end for name, end in ends.items() if end and "retry" in name]:
        return max(fields)
    if fields := [end for end in ends.values() if end]:
        return max(fields)
    return _any_end(text, wall)


def _end(field: re.Match[str], wall: float) -> float | None:
    value = re.sub(r"^([\d.]+)[,;].*", r"\1", field["value"]).strip()
    if re.fullmatch(r"\d{1,9}(\.\d+)?", value):
        is_short = re.search(r"(?i:[_-]ms|millis\w*)$|Ms$", field["name"])
        return wall + float(value) / (1000 if is_short else 1)
    return _any_end(value.lower() if value.startswith("PT") else value, wall)


def _any_end(text: str, wall: float) -> float | None:
    moments = sorted(it for it in _moments(text, wall) if abs(it - wall) < MAX_DURATION)
    if ahead := [it for it in moments if it > wall + thresholds.AFTERMATH]:
        return ahead[0]
    text = re.sub(_MOMENT, " ", text).removeprefix("pt")
    lengths = [seconds_in(found[0]) or 0.0 for found in re.finditer(_LENGTH, text)]
    # A limit is often named by its period, such as five hours, which is longer than what is left.
    if length := min((it for it in lengths if 1 <= it < MAX_DURATION), default=0.0):
        return wall + length
    return next((it for it in reversed(moments) if it < wall - JUST_NOW), None)


def _moments(text: str, wall: float) -> Iterator[float]:
    yield from map(float, re.findall(_EPOCH, text))
    for found in re.finditer(_MOMENT, text):
        hour, is_pm = int(found["hour"]), (found["meridiem"] or " ")[0] in "pP"
        if found["meridiem"] or found["half"]:
            hour = hour % 12 + 12 * (is_pm or found["half"] in _AFTERNOON)
        for day in _days(found):
            with suppress(ValueError, OverflowError, OSError):
                now = datetime.fromtimestamp(wall, zone_named(found["zone"] or ""))
                clock = hour, int(found["minute"]), int(found["second"] or 0)
                then = datetime(*(day or now.timetuple()[:3]), *clock, tzinfo=now.tzinfo)
                is_tomorrow = not day and then.timestamp() < wall - thresholds.JUST_PAST
                yield (then + timedelta(days=is_tomorrow)).timestamp()


def _days(found: re.Match[str]) -> list[tuple[int, int, int] | None]:
    """The possible dates of a match. In 01/02/2027, either 01 or 02 may be the month."""
    if found["year"]:
        return [(int(found["year"]), int(found["month"]), int(found["day"]))]
    if found["last"]:
        year, first, other = int(found["last"]), int(found["first"]), int(found["other"])
        return [(year, first, other), (year, other, first)]
    if found["named"] in _MONTHS:  # as HTTP has it
        return [(int(found["of"]), _MONTHS.index(found["named"]) + 1, int(found["nth"]))]
    return [None]
