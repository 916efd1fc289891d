"""A run's screen, rebuilt from its log and kept up to date."""

from watchrun.runs.directory import SCREEN_TAIL, Run
from watchrun.terminal.emulator import Emulator
from watchrun.terminal.playback import play


class ScreenMirror:
    """Use it as a context manager: it holds the log open."""

    def __init__(self, run: Run) -> None:
        opening, self.reader = run.screen_source()
        self.emulator = play(Emulator(), opening)

    def __enter__(self) -> "ScreenMirror":
        return self

    def __exit__(self, *_: object) -> None:
        self.reader.__exit__()

    def catch_up(self) -> bool:
        """Whether anything was written since the last call."""
        self.reader.skip_to_last(SCREEN_TAIL)
        records = self.reader.read(2 * SCREEN_TAIL)
        play(self.emulator, records)
        return bool(records)

    def current(self) -> Emulator:
        self.catch_up()
        return self.emulator

    def lines(self) -> list[str]:
        """The screen now, without its blank rows at the bottom."""
        rows = self.current().display()
        while rows and not rows[-1]:
            rows.pop()
        return rows
