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

    def lines(self) -> list[str]:
        """The screen now, without its blank rows at the bottom."""
        self.reader.skip_to_last(SCREEN_TAIL)
        rows = play(self.emulator, self.reader.read(2 * SCREEN_TAIL)).display()
        while rows and not rows[-1]:
            rows.pop()
        return rows
