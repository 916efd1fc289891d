"""Turning the JSON lines that an agent writes into worker messages, by its description's table.

The supervisor reads them as they come, and the process that reads a worker's last words reads the
rest. Both keep one bookmark, in the agent's folder and under a lock, so that neither they nor a
replacement tell anything twice.
"""

import contextlib
import fcntl
import glob
import json
import re
import time
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from watchrun.agents import hook
from watchrun.agents.tails import CLOCK_SLACK, Place, Printed, added_to, text_before
from watchrun.core.declared import read_cost
from watchrun.runs.log import LogReader
from watchrun.sensors.screen.rules import TooSlow, time_limit
from watchrun.system import clock
from watchrun.system.debug import suppress

BOOKMARK = "bookmark.json"
IDS_KEPT = 1024
MESSAGES_AT_ONCE = 256
SEND_PATIENCE = 0.5
_TERM = r"([0-9]{1,10}(?:\.[0-9]+)?)(k?)"

Table = dict[str, Any]
Batch = tuple[Table, int | None, list[Table]]  # the rules, the number of a file if any, and lines


class Bookmark(Struct):
    """`began` is the attempt's start on the wall clock, and `launched_at` on the log's.

    `requests` has the tokens of the latest requests, and `steps` the latest calls that were told.
    `asked` counts the requests that are no subagent's. The `main` file is the first with a line of
    this attempt's, and any other is a subagent's.

    A conversation's cost goes on from where an earlier start left it. `paid` has those earlier
    totals and `totals` this attempt's. `current` has the files whose latest dated line is no older
    than the attempt that read it.
    """

    launched_at: float = 0.0
    began: float = 0.0
    printed_until: float = 0.0
    places: dict[str, Place] = {}
    is_over: bool = False
    tokens: int = 0
    requests: dict[int, int] = {}
    steps: list[int] = []
    asked: int = 0
    main: int | None = None
    paid: dict[str, float] = {}
    totals: dict[str, float] = {}
    current: set[int] = set()

    @property
    def usage(self) -> bytes:
        costs = [max(0.0, total - self.paid.get(it, 0.0)) for it, total in self.totals.items()]
        tokens = [b"TOKENS=%d" % self.tokens, b"REQUESTS=%d" % self.asked]
        return b"\n".join(tokens * bool(self.tokens) + [b"COST=%.9f" % sum(costs)] * bool(costs))


class LineReader:
    def __init__(self, table: str, log: LogReader) -> None:
        self._table, self._printed = Path(table), Printed(log)

    def tell(self, launched_at: float, seconds: float, address: str) -> None:
        with suppress(OSError):
            for message in self.read(launched_at, seconds):
                hook.send(message, address, SEND_PATIENCE)

    def read(self, launched_at: float, seconds: float, last: bool = False) -> list[bytes]:
        """The news of this attempt, as far as `seconds` of CPU allow. None follows the `last`."""
        path = self._table.with_name(BOOKMARK)
        with open(self._table, "rb") as locked:
            fcntl.flock(locked, fcntl.LOCK_EX)
            mark = _bookmark(path, launched_at)
            if mark.is_over:
                return []
            before, usage = msgspec.json.encode(mark), mark.usage
            deadline = time.thread_time() + seconds
            messages: list[bytes] = []
            for table, file, events in self._batches(json.load(locked), mark):
                for event in filter(None, events):
                    messages += map(hook.datagram, _messages(table, file, event, mark))
                if time.thread_time() > deadline or (len(messages) > MESSAGES_AT_ONCE and not last):
                    break
            mark.is_over = last
            if (after := msgspec.json.encode(mark)) != before or not path.exists():
                _store(path, after)
        # The totals go first, lest a full socket hold them back until the next attempt.
        return [mark.usage] * (mark.usage != (b"" if last else usage)) + messages

    def _batches(self, tables: list[Table], mark: Bookmark) -> Iterator[Batch]:
        for table in tables:
            paths = (path for pattern in table["files"] for path in sorted(glob.glob(pattern)))
            known = {path: number for number, path in enumerate(mark.places)}
            for path in sorted(paths, key=lambda path: known.get(path, len(known))):
                with contextlib.suppress(OSError):  # it is not there yet, or no longer
                    for line in added_to(path, mark.places, mark.began):
                        event = _in_file(table, line, path, mark.places[path])
                        yield table, list(mark.places).index(path), [event]
        if table := next((each for each in tables if each["output"]), {}):
            for at, lines in self._printed.batches(max(mark.launched_at, mark.printed_until)):
                mark.printed_until = at if lines else mark.printed_until
                yield table, None, list(map(_object, lines))


def _bookmark(path: Path, launched_at: float) -> Bookmark:
    """A new attempt counts from nothing, and reads on from where the last one stopped."""
    mark = Bookmark()
    with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
        mark = msgspec.json.decode(path.read_bytes(), type=Bookmark)
    if mark.launched_at == launched_at:
        return mark
    began = time.time() - (clock.now() - launched_at)
    if began < mark.began and launched_at < mark.launched_at:  # the caller's attempt has ended
        return Bookmark(is_over=True)
    paid = mark.paid | mark.totals
    return Bookmark(launched_at, began, places=mark.places, paid=paid, current=mark.current)


def _store(path: Path, data: bytes) -> None:
    draft = path.with_suffix(".new")
    draft.write_bytes(data)
    draft.replace(path)


def _object(line: bytes) -> Table:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(line), dict):
            return found
    return {}


def _in_file(table: Table, line: bytes, path: str, place: Place) -> Table:
    if not table["text"]:
        return _object(line)
    event = {"line": line.decode(errors="replace").rstrip()}
    with contextlib.suppress(TooSlow), time_limit():
        if any(re.fullmatch(rule["match"]["line"], event["line"]) for rule in table["on"]):
            event["before"] = text_before(path, place.offset - len(line))
    return event


def _messages(
    table: Table, file: int | None, event: Table, mark: Bookmark
) -> Iterator[dict[str, str]]:
    written = _wall_time(hook.lookup(event, table["time"]))
    is_past = written is not None and written < mark.began - CLOCK_SLACK
    if file is not None and (written is not None or not table["time"]):
        (mark.current.discard if is_past else mark.current.add)(file)
        mark.main = file if mark.main is None and not is_past else mark.main
    if is_past:
        return
    aside = f"file {file + 1}" if file is not None and mark.main not in (None, file) else ""
    try:
        with time_limit():
            found = list(hook.translated(table, event))
    except (RecursionError, TooSlow):
        return
    for _, one, fields in found:
        key = zlib.crc32(name.encode(errors="replace")) if (name := fields.get("ID")) else None
        if "TOKENS" in fields:
            is_first = _count(fields.pop("TOKENS"), key, mark)
            if is_first and not (fields.get("SUBAGENT") or aside):
                mark.asked += 1
                fields = {"ANSWERED": "1"} | fields
        if name and "COST" in fields and (total := read_cost(fields.pop("COST"))) is not None:
            totals = mark.totals if file is None or file in mark.current else mark.paid
            totals[name] = max(total, totals.get(name, 0.0))
        if key is not None and "STEP" in fields:
            if key in mark.steps:
                fields = {"CALL": "", "ID": fields["ID"]}
            else:
                mark.steps = [*mark.steps[-IDS_KEPT:], key]
        if aside and "STEP" in fields and "TURN" not in fields:
            fields.setdefault("SUBAGENT", aside)
        if fields.keys() - {"ID", "SUBAGENT"}:
            at = _wall_time(hook.lookup(one, f"item.{table['time']}")) or written
            yield fields | ({"AGO": f"{time.time() - at:.3f}"} if at else {})


def _count(amounts: str, request: int | None, mark: Bookmark) -> bool:
    """One request may be written of several times, as its answer grows. True for the first."""
    terms = (re.fullmatch(_TERM, each.strip()) for each in amounts.split("+"))
    tokens = sum(round(float(term[1]) * (1000 if term[2] else 1)) for term in terms if term)
    known = 0
    if request is not None:
        known = mark.requests.pop(request, 0)
        mark.requests[request] = max(known, tokens)
        if len(mark.requests) > IDS_KEPT:
            del mark.requests[next(iter(mark.requests))]
    mark.tokens += max(0, tokens - known)
    return tokens > 0 and not known


def _wall_time(value: object) -> float | None:
    """From ISO 8601, or from seconds since 1970."""
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if isinstance(value, int | float):
            return float(value)
        return datetime.fromisoformat(str(value)).timestamp()
    return None
