"""A known answer such as `y<Enter>`, at a question that may act on its first key."""

from typing import NamedTuple

from watchrun.core.words.keys import ENTER, is_text
from watchrun.runs.directory import Run
from watchrun.runs.mirror import ScreenMirror
from watchrun.sensors.waits.choices import read_choices
from watchrun.sensors.waits.first_key import SHORT_ANSWER, Fate, FirstKey
from watchrun.sensors.waits.questions import question_on
from watchrun.system.clock import now
from watchrun.system.debug import suppress


class ShortAnswer(NamedTuple):
    """It is typed as its `first` key, and then its `rest` unless the program has acted."""

    run: Run
    first: bytes
    rest: bytes
    watch: FirstKey

    def wants_rest(self, in_line_mode: bool) -> bool | None:
        """None while it is too early to tell. The user wrote the keys, so in doubt they go."""
        with suppress(OSError), ScreenMirror(self.run) as screen:
            fate = self.watch.fate(screen.current(), in_line_mode, now())
            return None if fate is None else fate is not Fate.ACTED_ON
        return True


def short_answer(run: Run, keys: bytes) -> ShortAnswer | None:
    """None for any other keys, and at a question that offers no choices."""
    text = keys.decode(errors="ignore")
    is_short = is_text(keys.removesuffix(ENTER)) and SHORT_ANSWER.fullmatch(text.removesuffix("\r"))
    if is_short and len(text) > 1 and text.encode() == keys:
        with suppress(OSError), ScreenMirror(run) as screen:
            if read_choices(screen.current(), question_on(screen.emulator)):
                watch = FirstKey(screen.emulator, text[0], now())
                return ShortAnswer(run, text[0].encode(), text[1:].encode(), watch)
    return None
