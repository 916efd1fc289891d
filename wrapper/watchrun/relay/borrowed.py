"""The outer terminal's modes, which other jobs and other runs may be using too."""

import threading

from watchrun.system import terminal


class BorrowedModes:
    """Raw input for as long as it is `taken`.

    The terminal goes on adding a return to each line feed, so that the lines of other jobs still
    start at the margin. That is turned off only while output must go out `verbatim`.
    """

    def __init__(self, outer: int, alone: bool) -> None:
        self._outer, self._alone = outer, alone
        self._lock = threading.Lock()
        self._saved: terminal.Modes | None = None
        self.verbatim = False

    @property
    def taken(self) -> bool:
        return self._saved is not None

    def take(self, modes: terminal.Modes) -> None:
        with self._lock:
            self._saved = modes
            self._apply()

    def renew(self) -> None:
        """After a stop from outside, the shell has set its own modes."""
        with self._lock:
            self._apply()

    def was_reset(self) -> bool:
        """Another run, or a pager, has ended and put back the modes that it found."""
        if reset := self.taken and terminal.line_by_line(terminal.modes(self._outer)):
            with self._lock:
                self._saved, self.verbatim = None, False
        return reset

    def give_back(self) -> None:
        """Modes that somebody else has set since are theirs to put back."""
        with self._lock:
            if self._saved and self._are_ours():
                terminal.set_modes(self._outer, self._saved)
            self._saved, self.verbatim = None, False

    def set_verbatim(self, verbatim: bool) -> None:
        with self._lock:
            if verbatim != self.verbatim and self._are_ours():
                self.verbatim = verbatim
                self._apply()

    def _are_ours(self) -> bool:
        """Modes that were raw when we came are another run's. It will restore the real ones."""
        saved = self._saved
        if saved is None or not terminal.in_foreground(self._outer):
            return False
        wanted = terminal.raw(saved)
        return self._alone or (
            not terminal.same_input(saved, wanted)
            and terminal.same_input(terminal.modes(self._outer), wanted)
        )

    def _apply(self) -> None:
        saved = self._saved
        if saved and terminal.in_foreground(self._outer):
            wanted = terminal.raw(saved, self.verbatim)
            if self._alone or not terminal.same_input(saved, wanted):
                terminal.set_modes(self._outer, wanted)
