"""Output that came through the worker's descriptor, though its tree was not seen to write it.

It may be the worker's, so the log must get it. It may also be `logs --follow`, which would print
again whatever is logged. So it is held until the worker writes, which keeps the order, or until
the run ends. Logging it never sets off more logging.
"""

from watchrun.core.stored.records import Kind
from watchrun.relay.journal import Journal

MOST_HELD = 4 << 20
MOST_BEFORE_THE_END = 256 << 10  # or each line of the worker's would log an echo of all before it


class Backlog:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._held = bytearray()
        self._has_gap = False
        self._allowance = MOST_BEFORE_THE_END

    def hold(self, data: bytes, after_a_gap: bool) -> None:
        if after_a_gap:
            self._held.clear()
        self._held += data
        self._has_gap |= after_a_gap or len(self._held) > MOST_HELD
        del self._held[:-MOST_HELD]

    def log_if_allowed(self) -> None:
        if len(self._held) <= self._allowance:
            self._allowance -= len(self._held)
            self.log()

    def log(self) -> None:
        if self._has_gap:
            self._journal.note(Kind.GAP)
        if self._held:
            self._journal.output(Kind.UNATTRIBUTED, bytes(self._held))
        self._held, self._has_gap = bytearray(), False
