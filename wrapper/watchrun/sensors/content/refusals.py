"""HTTP's status 429 and the time of its reset, read by their shape in any language."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime, timedelta

from watchrun.core import thresholds
from watchrun.core.words.units import MAX_DURATION
from watchrun.sensors.content.deadlines import zone_named
from watchrun.sensors.content.times import DURATION, seconds_in
from watchrun.system.debug import suppress

# A status is labelled, or set off by marks. A count or a line number is neither.
_STATUS = r"""(?ixa)
      (?:error|status|code|http[\d./s]*)\w{0,9}["']?[\s:=]{1,3}["']?429 (?![\w/]|[.,:-]\d)
    | (?<![\w.,/\#-])(?<!\w:) 429\ ?(?: :(?!\d) | [)\](\{。] | [-–]\  | too\ many )
    | (?: :\  | [^\x00-\x7f]\ ?:? ) 429 (?= \s*$ | [,.;](?!\d) )"""
_CLOCK = r"""
    (?P<half>上午|午前|오전|下午|午後|晚上|오후)?\ ?
    (?<![\d.])(?P<hour>\d\d?)(?::|[時时点시]\ ?|(?<=\d\d)h)(?P<minute>\d\d)(?::(?P<second>\d\d))?
    (?:\.\d+|[分분])?\ ?(?P<meridiem>(?i:[ap]\.?m\b))?
    \ ?\(?(?P<zone>[A-Z][a-z]+/[\w/+-]+|(?:UTC|GMT)?[-+]\d\d?:?(?:\d\d)?|Z\b|[A-Z]{2,3}[TC]\b)?"""
_DATE = r"""
    (?: (?P<year>\d{4})[-/.年년]\ ?(?P<month>\d\d?)[-/.月월]\ ?(?P<day>\d\d?)[日일]?
      | (?P<first>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<last>\d{4}) )\D{0,8}?"""
_MOMENT = f"(?x)(?:{_DATE})?{_CLOCK}"
_EPOCH = r"(?<![\w.-])(\d{10})(?:\d{3}|\.\d+)?(?![\w-])"
_LENGTH = rf"(?i)(?<![\w.:-](?<![^\x00-\x7f]))(?:{DURATION}[,\s]{{0,2}}){{1,4}}"
_SECONDS = r"(?i)(?:retry|reset)[\w-]{0,20}[\"']?[:=]\s?[\"']?(\d{1,6}(?:\.\d+)?)(?![\w:/.-])"
_AFTERNOON = ("下午", "午後", "晚上", "오후")


def after_429(text: str) -> str | None:
    """What follows the status, if the line has one. A time before it is only the line's stamp."""
    text = unicodedata.normalize("NFKC", text)
    found = "429" in text and re.search(_STATUS, text)
    return text[found.end() :] if found else None


def reset_in(text: str, wall: float) -> float | None:
    """The wall time that a refusal names. It may have passed, if it is that of another zone."""
    text = unicodedata.normalize("NFKC", text)
    moments = sorted(it for it in _moments(text, wall) if abs(it - wall) < MAX_DURATION)
    if ahead := [it for it in moments if it > wall + thresholds.AFTERMATH]:
        return ahead[0]
    text = re.sub(_MOMENT, " ", text)
    lengths = [seconds_in(found[0]) or 0.0 for found in re.finditer(_LENGTH, text)]
    lengths += map(float, re.findall(_SECONDS, text))
    # A limit is often named by its period, such as five hours, which is longer than what is left.
    if length := min((it for it in lengths if 1 <= it < MAX_DURATION), default=0.0):
        return wall + length
    return moments[-1] if moments else None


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
    """Either of the first two numbers in 01/02/2027 may be the month."""
    if found["year"]:
        return [(int(found["year"]), int(found["month"]), int(found["day"]))]
    if found["last"]:
        year, first, other = int(found["last"]), int(found["first"]), int(found["other"])
        return [(year, first, other), (year, other, first)]
    return [None]
