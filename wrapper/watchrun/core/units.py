"""Durations and sizes, read as people type them and written as people read them."""

import re
import time

from msgspec import Struct

from watchrun.core.errors import UserError

MAX_DURATION = 366 * 86400.0
MAX_WALL_TIME = 1e10  # in the year 2286, so a time in milliseconds is past it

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
        raise UserError(f'"{text}" is not a duration; write it like 0.2s, 30s, 5m or 1h30m')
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
        year, month, day = time.localtime(start)[:3]
        # mktime carries a day past the month's end, and allows for a change to summer time.
        times = (time.mktime((year, month, day + n, *self.clock, 0, 0, 0, -1)) for n in (0, 1))
        return next(at for at in times if at > start)


def parse_deadline(text: str) -> Deadline:
    """`8h`, `07:30`, `7:30am` or `7am`."""
    found = re.fullmatch(r"(\d\d?)(?::(\d\d)(?::00)?)?\s*(?:([ap])\.?m\.?)?", text.strip().lower())
    if found and (found[2] or found[3]):
        hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
        if minute < 60 and (1 <= hour <= 12 if half else hour < 24):
            return Deadline(clock=(hour % 12 + 12 * (half == "p") if half else hour, minute))
    if (found and found[3]) or ":" in text:
        raise UserError(f'"{text}" is not a time of day; write it like 07:30, or like 8h')
    if not (seconds := parse_duration(text)):
        raise UserError(f'"{text}" must be longer than zero')
    return Deadline(seconds)


def parse_size(text: str) -> int:
    """Bytes in `50M`, `1.5 GB` or `512KiB`. Every prefix is a power of 1024."""
    match = re.fullmatch(rf"({_NUMBER})\s*(?:([kmgt])i?)?b?", text.strip().lower())
    if not match or len(match[1]) > 18:
        raise UserError(f'"{text}" is not a size; write it like 512K, 50M or 1G')
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def parse_amount(text: str) -> float:
    """Money in `5`, `12.50` or `$5`."""
    match = re.fullmatch(rf"[$€£]?\s*({_NUMBER}(?:e-\d+)?)\s*[$€£]?", text.strip().lower())
    if not match or len(match[1]) > 30:
        raise UserError(f'"{text}" is not an amount; write it like 5 or 12.50')
    return float(match[1])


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
