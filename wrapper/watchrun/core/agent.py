"""What the keeper needs to know of the agent that a command starts."""

import os
import re
from collections.abc import Mapping
from enum import StrEnum, auto

from msgspec import Struct

# No real argument holds a NUL, so a word that the user typed is never taken for one of these.
SESSION = "\0session"
MESSAGE = "\0message"
NEW_SESSION = "\0new session"
LEFT_OF = "\0left of "  # and then the flag of a cap
SESSION_START = 8  # characters of an id, by which an agent may name its files
CARRY_ON = "You were interrupted. Carry on with the task from where you left off."


class Counted(StrEnum):
    COST = auto()
    REQUESTS = auto()


class OwnCap(Struct, frozen=True, omit_defaults=True):
    """A cap that the agent keeps itself, though only from each start.

    `counts` is None if watchrun cannot count toward it. With a `flag`, a later attempt can be told
    what is left. The agent says that it is met by a line in `reached`, or an exit in `statuses`.
    """

    name: str
    is_set: bool = False
    most: float = 0.0
    counts: Counted | None = None
    flag: str = ""
    reached: tuple[str, ...] = ()
    statuses: tuple[int, ...] = ()


class Agent(Struct, frozen=True, omit_defaults=True):
    """A description, resolved for one command line.

    `resume` is the argv of a later attempt, for the same program as the first. `resume_by_hand`
    is what a person would type, with no hooks. Either is empty if the agent cannot resume.
    `session` is an id that was chosen at launch, for an agent that has no hook to tell its own.
    It exits with one of `lost_statuses` if it has no such conversation to resume. A later attempt
    that begins again runs `afresh`, if that is set, since an id may be chosen only once, and a cap
    may be partly used.
    `anew` begins a fresh conversation, with a message after the task if it `has_task` in its argv.
    One that `is_fed` takes further messages on its stdin, and so may rightly wait after a turn.
    `lines` is the path of the table by which its JSON lines are read, if any are.
    A `warning` is shown at the launch.
    """

    name: str
    interactive: bool = True
    hooked: bool = False
    resume: tuple[str, ...] = ()
    resume_by_hand: tuple[str, ...] = ()
    needs_session: bool = True
    session: str = ""
    afresh: tuple[str, ...] = ()
    lost_statuses: tuple[int, ...] = ()
    interrupt_keys: bytes = b""
    clear_keys: bytes = b""
    continue_keys: bytes = b""
    compact_keys: bytes = b""
    anew: tuple[str, ...] = ()
    is_fed: bool = False
    environment: dict[str, str] = {}
    note: str = ""
    task: str = ""
    lines: str = ""
    warning: str = ""
    caps: tuple[OwnCap, ...] = ()
    tells_tokens: bool = True

    @property
    def resume_takes_message(self) -> bool:
        """If not, the message must be typed once the agent waits for input."""
        return MESSAGE in self.resume

    @property
    def has_task(self) -> bool:
        return any(MESSAGE in word for word in self.anew)

    def resuming(self, session: str, message: str = CARRY_ON) -> tuple[str, ...]:
        """The argv that goes on with this conversation, or () if the task must start afresh.

        The message must begin with a plain word, lest it be read as a flag or a slash command.
        """
        return self._filled(self.resume, session, message)

    def new_session(self) -> str:
        """The new id starts as the old one does, so the same patterns find the agent's files."""
        return self.session and self.session[:-12] + os.urandom(6).hex()

    def beginning_again(self) -> tuple[str, ...]:
        session = self.new_session()
        return tuple(session if word == NEW_SESSION else word for word in self.afresh)

    def beginning_anew(self, session: str, message: str) -> tuple[str, ...]:
        words = (session if word == NEW_SESSION else word for word in self.anew)
        return tuple(word.replace(MESSAGE, message.replace("\0", "")) for word in words)

    def within_caps(self, argv: tuple[str, ...], used: Mapping[Counted, float]) -> tuple[str, ...]:
        """Fill in what is left of each cap."""
        left = {
            LEFT_OF + cap.flag: f"{cap.most - used[cap.counts]:.6f}".rstrip("0").rstrip(".")
            for cap in self.caps
            if cap.counts
        }
        return tuple(left.get(word, word) for word in argv)

    def resuming_by_hand(self, session: str) -> tuple[str, ...]:
        """Only an agent that is not interactive needs a message to resume at all."""
        words = tuple(w for w in self.resume_by_hand if w != MESSAGE or not self.interactive)
        return self._filled(words, session, "Carry on")

    def _filled(self, words: tuple[str, ...], session: str, message: str) -> tuple[str, ...]:
        session = session or self.session
        # Any process of the run can name a session, so the name must not be able to pass as a flag.
        if self.needs_session and not re.fullmatch(r"\w[\w.:-]*", session):
            return ()
        values = {SESSION: session, MESSAGE: message.replace("\0", "")}
        return tuple(values.get(word, word) for word in words)
