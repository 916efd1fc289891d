"""The samples log. A record holds only the fields that differ from the record before."""

from collections.abc import Iterable, Iterator

import msgspec

from watchrun.core.stored.records import Kind, Record
from watchrun.core.stored.samples import Sample
from watchrun.runs.directory import SAMPLES, SHARE_OF_CAP, Run
from watchrun.runs.log import LogWriter
from watchrun.system.debug import suppress

WHOLE_EVERY = 60  # so that a reader who starts anywhere soon has every field
_WHOLE = b"="


class SampleWriter:
    def __init__(self, run: Run, cap: int) -> None:
        self._log = LogWriter(run.path, SAMPLES, int(cap * SHARE_OF_CAP[SAMPLES]), lambda _: b"")
        self._last: Sample | None = None
        self._count = 0

    def append(self, time: float, sample: Sample) -> None:
        last, fields = self._last, msgspec.structs.asdict(sample)
        if last is None or self._log.error or self._count % WHOLE_EVERY == 0:
            data = _WHOLE + msgspec.json.encode(sample)
        else:
            data = msgspec.json.encode({k: v for k, v in fields.items() if v != getattr(last, k)})
        self._last, self._count = sample, self._count + 1
        self._log.append(Kind.SAMPLE, time, data)
        self._log.flush()


def read_samples(records: Iterable[Record]) -> Iterator[tuple[float, Sample]]:
    fields: dict[str, object] | None = None
    for kind, time, data in records:
        if kind is Kind.GAP:
            fields = None
        elif kind is Kind.SAMPLE and (fields is not None or data.startswith(_WHOLE)):
            base, fields = {} if data.startswith(_WHOLE) else fields or {}, None
            with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                merged = base | msgspec.json.decode(data.removeprefix(_WHOLE), type=dict)
                sample, fields = msgspec.convert(merged, Sample), merged
                yield time, sample
