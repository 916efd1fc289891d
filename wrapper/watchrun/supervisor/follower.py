"""Reading the output log into the observer, within a budget. When behind, it skips ahead."""

import bisect
import time

from watchrun.core.messages import Pulse
from watchrun.core.stored.files import Keyframe
from watchrun.core.stored.records import OUTPUT, Kind, Record
from watchrun.core.words.text import excerpt
from watchrun.runs.directory import Run
from watchrun.runs.log import HEADER, LogReader
from watchrun.sensors.observer import Observer
from watchrun.system.debug import suppress, swallowed

BYTES_A_TICK = 192 << 10
BYTES_IN_A_FLOOD = 24 << 10
SECONDS_A_TICK = 0.25
KEYFRAME_EVERY = 32 << 10
LOG_LAG = 2.0


class Follower:
    def __init__(self, run: Run, reader: LogReader, observer: Observer, launched_at: float) -> None:
        self._run, self._reader, self._observer = run, reader, observer
        self._count = self._unframed = 0
        self._latest = self._gap_at = 0.0
        self._attempt_at = launched_at
        self._fault = ""

    def catch_up(self, launched_at: float) -> int | None:
        """The bytes that the worker has output in all, or None if this round skipped some."""
        records: list[Record] = []
        size = 0
        while size <= BYTES_A_TICK and (more := self._reader.read(BYTES_A_TICK // 2)):
            records += more
            size += sum(len(record.data) + HEADER.size for record in more)
        if size > BYTES_A_TICK and self._reader.skip_to_last(BYTES_IN_A_FLOOD):
            self._unframed += size
            records = [record for record in records if record.kind not in OUTPUT]
            records += self._reader.read(2 * BYTES_IN_A_FLOOD)
        self._restore_attempt(records, launched_at)
        return self._count if self.feed(records) else None

    def _restore_attempt(self, records: list[Record], launched_at: float) -> None:
        """The record of a restart may have fallen into a gap, now or before the keeper told."""
        for kind, at, _ in records:
            if kind is Kind.ATTEMPT:
                self._attempt_at = at
            elif kind is Kind.GAP:
                self._gap_at = at
        if self._attempt_at < launched_at <= self._gap_at:
            self._attempt_at = launched_at
            bisect.insort_left(records, Record(Kind.ATTEMPT, launched_at), key=lambda r: r.time)

    def count(self, records: list[Record]) -> None:
        for kind, at, data in records:
            if kind in OUTPUT:
                self._latest = at
                self._unframed += len(data)
                self._count += len(data) - (data.count(b"\r\n") if kind is Kind.TERMINAL else 0)
            elif kind is Kind.ATTEMPT:
                self._count = 0

    def feed(self, records: list[Record]) -> bool:
        """Whether all the output was there, and was read."""
        deadline, whole, self._fault = time.thread_time() + SECONDS_A_TICK, True, ""
        self.count(records)
        for record in records:
            if record.kind in OUTPUT and time.thread_time() > deadline:
                record = Record(Kind.GAP, record.time)
            whole &= record.kind not in (Kind.GAP, Kind.UNATTRIBUTED)
            try:
                self._observer.record(record)
            except Exception as error:  # the other sensors go on, and the verdict says so
                self._fault = excerpt(f"{type(error).__name__}: {error}")
                swallowed(error)
        if self._unframed > KEYFRAME_EVERY and records:
            self._store_keyframe(records[-1].time)
        return whole

    def _store_keyframe(self, at: float) -> None:
        emulator, reader, self._unframed = self._observer.emulator, self._reader, 0
        frame = Keyframe(
            reader.segment, reader.offset, at, emulator.rows, emulator.columns, emulator.repaint()
        )
        with suppress(OSError):
            self._run.store(frame)

    def blind(self, pulse: Pulse | None) -> str:
        """Why the screen cannot be known, if it cannot."""
        if pulse and pulse.log_error:
            return f"the output log cannot be written ({pulse.log_error})"
        if pulse and pulse.output_at and pulse.output_at > self._latest + LOG_LAG:
            return "output is missing from the log"
        return self._fault
