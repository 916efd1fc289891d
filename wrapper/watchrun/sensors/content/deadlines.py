"""Reading the wait that a line announces: "retrying in 45s", "resets 3am (Europe/Berlin)"."""

import re
import time
from datetime import datetime, timedelta, timezone, tzinfo

from watchrun.core import thresholds
from watchrun.core.words.units import MAX_DURATION
from watchrun.sensors.content.times import DURATION, seconds_in
from watchrun.sensors.content.words import RETRY
from watchrun.system.debug import suppress

_GOES_ON = (
    rf"(?:{RETRY}|\b(?:again|resum(?:e|es|ing)|continu(?:e|es|ing)|restarting|resets?|next|scheduled"
    r"|starts|available|wak(?:e|ing)|nouvel|новая)\b)"
)
_RESTS = (
    r"\b(?:sleep(?:ing)?|wait(?:ing)?|paus(?:e|ing)|back(?:ing)?.?off|cool(?:ing)?.?down"
    r"|warte|esperando)\b"
)
_BETWEEN = r"(?:\W{1,3}(?!\w+ed\b|took|done)[\w/#]+){0,4}?\W{1,3}"  # and nothing that is past
_LENGTH = (
    rf"(?:about\s|~)?(?P<length>(?:{DURATION}(?:,?\s(?:and\s)?)?){{1,4}}"
    r"|\d\d?:\d\d(?::\d\d)?(?![\d:]))"
)
_DURATIONS = [
    re.compile(f"(?i){pattern}")
    for pattern in (
        rf"{_GOES_ON}{_BETWEEN}(?:in|after|en|dans|em|tra|za|через)\W{{1,2}}{_LENGTH}",
        rf"{_RESTS}:?\s(?:for\s|another\s|up\sto\s)?{_LENGTH}(?!\s?(?:so\sfar|elapsed|already))",
        rf"{_LENGTH}\s?(?:后|後|후).{{0,3}}{RETRY}",
        r"(?:\bretry.after\W{1,3}|\bsleep\s)(?P<length>\d{1,6})(?![\w.:-])",
    )
]
_DAY = (
    r"(?:\d{4}-\d\d-\d\dT|(?:[a-z]{3,9}\.?\s\d\d?(?:st|nd|rd|th)?(?:,?\s\d{4})?"
    r"|\d{4}-\d\d-\d\d|[a-z]{3,6}day|tomorrow),?\s(?:at\s)?)"
)
_TIME = re.compile(
    r"(?i)(?:resets|until|scheduled\sfor"
    rf"|(?:{_GOES_ON}|{_RESTS}){_BETWEEN}(?:at|on|until|till|um|bis)):?\s"
    rf"(?P<day>{_DAY})?(?P<time>\d\d?(?::\d\d){{0,2}}\s?[ap]\.?m\b|\d\d?(?::\d\d){{1,2}})(?:\.\d+)?"
    r"\s?\(?(?P<zone>[a-z]+/[\w/+-]+|(?:utc|gmt)?[-+]\d\d?:?(?:\d\d)?|(?-i:Z|[A-Z]{2,3}[TC])\b)?"
)
# The zones that people abbreviate and the tz database does not, in hours from UTC.
_ZONES = {"Z": 0, "PST": -8, "PDT": -7, "MDT": -6, "CST": -6, "CDT": -5, "EDT": -4, "BST": 1}
_ZONES |= {"CEST": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_ZONES |= {"MEZ": 1, "MESZ": 2, "MSK": 3, "МСК": 3, "北京时间": 8, "日本時間": 9}


def announced_length(text: str) -> float | None:
    found = next(filter(None, (pattern.search(text) for pattern in _DURATIONS)), None)
    length = found["length"] if found else ""
    return float(length) if length.isdecimal() else seconds_in(length)


def announced_time(text: str, wall: float) -> float | None:
    """The wall time that the text names: its next occurrence, or one that has only just passed."""
    if found := _TIME.search(text):
        from dateutil import parser  # few programs ever name a time

        day = (found["day"] or "").lower()
        with suppress(ValueError, OverflowError, OSError):
            today = datetime.fromtimestamp(wall, zone_named(found["zone"] or ""))
            midnight = today.replace(hour=0, minute=0, second=0, microsecond=0)
            then = parser.parse(f"{day.replace('tomorrow', '')} {found['time']}", default=midnight)
            past = then.timestamp() < wall - thresholds.JUST_PAST
            if "tomorrow" in day or (past and not day):
                then += timedelta(days=1)
            elif past and "day" in day:
                then += timedelta(weeks=1)
            elif (
                past and then.month < today.month and not re.search(r"\d{4}", day)
            ):  # January, said in December
                then = then.replace(year=today.year + 1)
            return then.timestamp()
    return None


def end_of(text: str, wall: float) -> float | None:
    """The wall time at which the wait that was announced at `wall` ends."""
    length = announced_length(text)
    end = announced_time(text, wall) if length is None else wall + length
    return end if end and 0 < end < wall + MAX_DURATION else None


def end_of_limit(text: str, wall: float) -> float | None:
    """When a limit resets. In a line that reports one, any time is taken for the reset."""
    ends = (f"retry {text[found.start() :]}" for found in re.finditer(r"\b(?:in|at|on)\s", text))
    return next(filter(None, (end_of(each, wall) for each in (text, *ends))), None)


def zone_named(name: str) -> tzinfo | None:
    """The time zone of this name or offset. None stands for the local zone."""
    from dateutil import tz

    if offset := re.search(r"([-+])(\d\d?):?(\d\d)?$", name * ("/" not in name)):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(span if offset[1] == "+" else -span)
    if name in _ZONES and name not in time.tzname:
        return timezone(timedelta(hours=_ZONES[name]))
    return tz.gettz(name) if name else None
