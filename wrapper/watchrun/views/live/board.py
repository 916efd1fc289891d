"""The cards of all runs, for views that ask every second and from any thread."""

import threading
import time

from msgspec import Struct

from watchrun.core.errors import UserError
from watchrun.core.model import Moment
from watchrun.core.report import RunReport
from watchrun.core.words.text import printable
from watchrun.runs.home import Home
from watchrun.system import clock
from watchrun.views.fleet import Fleet
from watchrun.views.live.cards import Card, card_of

REFRESH = 1.0


class BoardReading(Struct, frozen=True):
    """`problems` says what could not be read. A card that has not changed is the same object."""

    taken: Moment
    cards: dict[int, Card]
    problems: tuple[str, ...] = ()

    def now(self) -> float:
        """The wall time, by whichever clock has moved more: a step back revives no verdict."""
        return self.taken.wall - clock.moment().until(self.taken)


class Board:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._fleet = Fleet(home)
        self._turn = threading.Lock()
        self._finished: dict[int, tuple[RunReport, Card]] = {}

    def reports(self) -> list[RunReport]:
        with self._turn:
            return self._fleet.reports()

    def read(self) -> BoardReading:
        with self._turn:
            return self._read()

    def _read(self) -> BoardReading:
        try:
            reports = self._fleet.reports(quick=True)
        except UserError as error:
            return BoardReading(clock.moment(), {}, (printable(str(error)),))
        cards, finished, now = {}, {}, time.time()
        for run in reports:
            known = self._finished.get(run.id)
            cards[run.id] = known[1] if known and _same(known[0], run) else card_of(run, now)
            if not run.live:
                finished[run.id] = run, cards[run.id]
        self._finished = finished
        return BoardReading(clock.moment(), cards, tuple(map(printable, self._fleet.unreadable)))


def _same(one: RunReport, other: RunReport) -> bool:
    return one is other or one == other
