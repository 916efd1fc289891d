"""The screen that a run's output records add up to."""

from collections.abc import Iterable

from watchrun.core.stored.records import OUTPUT, Kind, Record, as_shown, unpack_size
from watchrun.terminal.emulator import Emulator


def play(emulator: Emulator, records: Iterable[Record]) -> Emulator:
    for record in records:
        if record.kind in OUTPUT:
            emulator.feed(as_shown(record))
        elif record.kind is Kind.RESIZE:
            size = unpack_size(record.data)
            if size != (emulator.rows, emulator.columns):
                emulator.resize(*size)
        elif record.kind is Kind.GAP:
            emulator.resync()
        elif record.kind is Kind.ATTEMPT:  # the last one's question and modes ended with it
            emulator.reset()
    return emulator
