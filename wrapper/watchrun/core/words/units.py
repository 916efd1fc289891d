"""Durations and sizes, read as people type them and written as people read them."""

import math
import re
import time
from datetime import UTC, datetime

from msgspec import Struct

from watchrun.core.errors import UserError

MAX_DURATION = 366 * 86400.0
MAX_WALL_TIME = 1e10  # in the year 2286, so a time in milliseconds is past it
MAX_COUNT = 10**15
DOLLARS = "$"  # what every known agent counts in

_TIMES = {
    "": 1,
    "k": 1e3,
    "thousand": 1e3,
    "m": 1e6,
    "million": 1e6,
    "b": 1e9,
    "g": 1e9,
    "billion": 1e9,
}
_SECONDS = {
    name: seconds
    for names, seconds in (
        ("ms msec msecs millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
        ("w week weeks", 604800),
    )
    for name in names.split()
}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"


def _misread(text: str, what: str, examples: str) -> UserError:
    cause = ""
    if re.search(r"\d,\d", text):
        cause = "a comma could mark decimals or thousands, so "
    elif re.fullmatch(r"(?i)\s*\d+\s*[dhm]\s*\d+\s*", text):
        cause = "its last number has no unit, so "
    return UserError(f'"{text}" is not {what}; {cause}write it like {examples}')


def refuse_thousands(text: str) -> None:
    """In much of the world `1.500` is fifteen hundred."""
    if found := re.search(r"(?<![\d.])([1-9]\d{0,2})\.(\d{3})(?!\d)", text):
        whole, rest = found.groups()
        raise UserError(
            f'the point in "{text}" could mark thousands or decimals;'
            f" write {whole}{rest} or {float(found[0]):.2f}"
        )


def parse_duration(text: str) -> float:
    """Seconds in `90`, `0.2s`, `1h30m` or `2 minutes`."""
    typed = text.strip().lower()
    part = rf"({_NUMBER})\s*([a-z]+)\s*"
    parts = re.findall(part, typed) if re.fullmatch(f"(?:{part})+", typed) else []
    if re.fullmatch(_NUMBER, typed):
        seconds = float(typed)
    elif parts and all(unit in _SECONDS for _, unit in parts):
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    else:
        raise _misread(text, "a duration", "0.2s, 30s, 5m or 1h30m")
    if seconds > MAX_DURATION:
        raise UserError(f'"{text}" is longer than the limit of a year')
    return seconds


class Deadline(Struct, frozen=True):
    """A duration, or the next time that the local clock reads `clock`, as (hour, minute)."""

    seconds: float = 0.0
    clock: tuple[int, int] | None = None

    def after(self, start: float) -> float:
        """Its wall time, for a run that begins at `start`."""
        if self.clock is None:
            return start + self.seconds
        from datetime import date, datetime, timedelta

        day = date.fromtimestamp(start)
        today = datetime(day.year, day.month, day.day, *self.clock)
        # When summer time ends an hour comes twice, and `fold` picks the second. An hour that is
        # skipped when it starts counts as the one after.
        first, second = today.timestamp(), today.replace(fold=1).timestamp()
        times = first, max(first, second), (today + timedelta(days=1)).timestamp()
        return next(at for at in times if at > start)


def parse_deadline(text: str) -> Deadline:
    """`8h`, `07:30`, `7:30am`, `7.30pm` or `7am`."""
    typed = text.strip().lower()
    if found := re.fullmatch(r"(0?[1-9]|1[012])(?:[:.]([0-5]\d)(?::00)?)?\s*([ap])\.?m\.?", typed):
        return Deadline(clock=(int(found[1]) % 12 + 12 * (found[3] == "p"), int(found[2] or 0)))
    if found := re.fullmatch(r"([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)(?::00)?", typed):
        return Deadline(clock=(int(found[1]) % 24, int(found[2])))
    if ":" in typed or re.search(r"\d\s*[ap]\.?m", typed):
        raise UserError(f'"{text}" is not a time of day; write it like 07:30, or like 8h')
    _refuse_time_or_length(text)
    if not (seconds := parse_duration(text)):
        raise UserError(f'"{text}" must be longer than zero')
    return Deadline(seconds)


def _refuse_time_or_length(text: str) -> None:
    spellings = (
        r"(\d\d?)()",  # 7
        r"(\d\d?)[.,](\d\d?)",  # 07.30, which as a TOML number is 7.3
        r"(\d\d?)\s*h?\s*([0-5]\d)",  # 0730, 7h30
        r"(\d\d?)[.,]([0-5]\d)\s*h",  # 7.30 h
        r"(0\d)()\s*h",  # 07h
    )
    for spelling in spellings:
        if (found := re.fullmatch(spelling, text.strip().lower())) and int(found[1]) <= 24:
            hour, minute = int(found[1]), int(found[2].ljust(2, "0"))
            if minute >= 60 or found[2] == "5":  # a fraction of an hour
                minute = round(minute * 0.6)
            length = f"{hour}h{minute}m" if minute else f"{hour}h"
            raise UserError(
                f'"{text}" could be a time of day or a length;'
                f" write {hour % 24:02}:{minute:02} for the time, or {length} for the length"
            )


def parse_size(text: str) -> int:
    """Bytes in `50M`, `1.5 GB` or `512KiB`. Every prefix is a power of 1024."""
    match = re.fullmatch(rf"({_NUMBER})\s*(?:([kmgt])i?)?b?", text.strip().lower())
    if not match or len(match[1]) > 18:
        raise _misread(text, "a size", "512K, 50M or 1.5G")
    refuse_thousands(text)
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def parse_amount(text: str) -> float:
    """Money in `5`, `12.50` or `$5`."""
    match = re.fullmatch(rf"[$€£]?\s*({_NUMBER}(?:e-\d+)?)\s*[$€£]?", text.strip().lower())
    if not match or len(match[1]) > 30:
        raise _misread(text, "an amount", "1500 or 12.50")
    return float(match[1])


def parse_large_count(text: str) -> int:
    """`48200`, `1,500,000`, `500k`, `1.5M` or `2 million`. Every prefix is a power of 1000."""
    typed = re.sub(r"\s*tokens?$", "", text.strip().lower())
    if re.fullmatch(r"\d{1,3}([,_ ]\d{3})+|\d{1,3}(\.\d{3}){2,}", typed):
        typed = re.sub(r"\D", "", typed)
    match = re.fullmatch(rf"({_NUMBER}(?:e\+?\d\d?)?)\s*([a-z]*)", typed)
    if not match or match[2] not in _TIMES or len(match[1]) > 18:
        raise _misread(text, "a count", "200000, 500k or 1.5M")
    if not match[2] and re.fullmatch(r"\d{1,3}\.\d{3}", match[1]):
        raise UserError(
            f'the point in "{text}" could mark decimals; write {typed.replace(".", "")}'
        )
    if (count := round(float(match[1]) * _TIMES[match[2]], 3)) % 1:
        raise UserError(f'"{text}" is not a whole number; write it like 200000, 500k or 1.5M')
    if count > MAX_COUNT:
        raise UserError(f'"{text}" is more than the limit of {MAX_COUNT:,}')
    return int(count)


def currency_in(text: str) -> str:
    return found[0] if (found := re.search("[$€£¥₹₩]", text)) else ""


def format_cost(amount: float, currency: str = DOLLARS) -> str:
    """`$1,204.50`. Less than 1 keeps three digits, as in `$0.004` and `$0.125`."""
    decimals = min(9, 2 - math.floor(math.log10(amount))) if 0 < amount < 1 else 2
    whole, _, fraction = f"{amount:,.{decimals}f}".partition(".")
    return f"{currency}{whole}.{fraction.rstrip('0').ljust(2, '0')}"


def format_duration(seconds: float) -> str:
    """The two largest units: `0.2s`, `12s`, `4m10s`, `1h30m`, `2d3h`."""
    if 0.05 <= seconds < 0.95:
        return f"{seconds:.1f}s"
    whole = max(0, round(seconds))
    for size, unit, lesser, lesser_unit in ((86400, "d", 3600, "h"), (3600, "h", 60, "m"),
                                            (60, "m", 1, "s")):  # fmt: skip
        if whole >= size:
            rest = whole % size // lesser
            return f"{whole // size}{unit}" + (f"{rest}{lesser_unit}" if rest else "")
    return f"{whole}s"


def format_time(wall: float, now: float) -> str:
    """A local time of day, with its date unless that is within a day of `now`."""
    return time.strftime(
        "%H:%M" if abs(wall - now) < 86400 else "%b %d %H:%M", time.localtime(wall)
    )


def format_size(count: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if count < 1024 or unit == "GB":
            break
        count /= 1024
    return f"{count:.1f} {unit}" if count < 10 and unit != "B" else f"{count:.0f} {unit}"


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def iso(wall: float) -> str:
    return datetime.fromtimestamp(wall, UTC).isoformat(timespec="milliseconds")
