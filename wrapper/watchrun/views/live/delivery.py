"""Getting an answer to a worker as it was given, for `send` and for the live views.

Whatever follows an answer's first key could be read by the next question, and programs differ in
what a key does. So each further key waits until the screen shows that it still belongs.
"""

import contextlib
import fcntl
import re
import time
from collections.abc import Callable, Iterator

from watchrun.core.messages import Typed
from watchrun.core.model import Prompt
from watchrun.core.words.keys import ENTER, as_paste, is_text, parse_keys
from watchrun.core.words.text import quote
from watchrun.runs.control import Refused, ask, require_our_format
from watchrun.runs.directory import Run
from watchrun.runs.mirror import ScreenMirror
from watchrun.sensors.waits.choices import read_choices, read_offer
from watchrun.sensors.waits.first_key import (
    MOVES_ON_WITHIN,
    SHORT_ANSWER,
    SHOWS_WITHIN,
    Fate,
    FirstKey,
)
from watchrun.sensors.waits.menus import Menu, arrow_key
from watchrun.sensors.waits.questions import is_same_question, question_on
from watchrun.system.line_mode import LONGEST_LINE, in_line_mode, terminal_of
from watchrun.views.fleet import own_report

FRAME_TAKES = 0.06  # a program may draw one frame in several writes
TURN_WITHIN = 10.0
ONE_KEY = "which got only the first key, since it showed no sign of waiting for more"
_POLL = 0.02
_NO_ARROWS = re.compile(r"\(Use shortcuts\)")  # questionary's, where a digit moves the pointer


class Delivery:
    """One answer. Its first key is refused once the generation or the prompt's id has passed."""

    def __init__(self, run: Run, generation: int | None = None, prompt: str = "") -> None:
        self._run, self._generation, self._meant_for = run, generation, prompt
        require_our_format(run)
        found = own_report(run)
        self._prompt = found.prompt if found.prompt and prompt in ("", found.prompt.id) else None
        holder = found.pids.worker if found.adopted else found.pids.keeper
        self._device = terminal_of(holder) if holder and found.takes_input else ""

    def press(self, keys: bytes, paced: bool = False) -> None:
        """Exactly these keys."""
        longest = max(map(len, re.split(rb"[\r\n\x04]", keys)))
        if longest > LONGEST_LINE and in_line_mode(self._device):
            raise Refused(
                f"nothing was typed: the line has {longest:,} bytes, and the terminal of"
                f' "{self._run.name}" would drop all past {LONGEST_LINE:,}'
            )
        ask(self._run, Typed(keys, paced, self._generation, self._meant_for))
        self._meant_for = ""

    def press_at(self, question: str, keys: bytes) -> None:
        """For keys that follow others at one question, and so have no prompt's id to carry."""
        time.sleep(MOVES_ON_WITHIN)  # the key before may have answered it
        with ScreenMirror(self._run) as screen:
            shown = question_on(screen.current())
        if not is_same_question(question, shown):
            raise Refused("that question has gone from the screen", stale=True)
        self.press(keys)

    def paste(self, text: str) -> None:
        """As a terminal pastes, without the control characters that could act as keys."""
        keys = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]", b"", text.encode())
        keys = re.sub(rb"\r?\n", ENTER, keys)
        with ScreenMirror(self._run) as screen:
            is_bracketed = screen.current().takes_pastes
        self.press(as_paste(keys) if is_bracketed else keys)

    def type(self, text: bytes, enter: bool) -> bool:
        """Whether all of it was typed. A program that acts on one key gets only the first."""
        words = text.decode(errors="ignore")
        is_plain = is_text(text) and words.encode() == text
        prompt = self._key_prompt(words) if is_plain else None
        if prompt is None:
            self.press(text + ENTER * enter, paced=enter)
            return True
        with self._turn(prompt) as screen:
            offer = read_offer(screen.current(), prompt.text)
            if enter and isinstance(offer, Menu) and (label := _named(offer, words)):
                self._pick(screen, offer, prompt, label)
                return True
            return self._spell(screen, prompt, words + "\r" * enter)

    def choose(self, label: str) -> None:
        """`label` is one of the prompt's choices, or the only one that differs in case alone."""
        if (prompt := self._prompt) is None:
            raise Refused("no such question is known to wait now", stale=bool(self._meant_for))
        alike = [each for each in prompt.choices if each.casefold() == label.casefold()]
        label = alike[0] if len(alike) == 1 else label
        with self._turn(prompt) as screen:
            offer = read_offer(screen.current(), prompt.text)
            if isinstance(offer, Menu):
                return self._pick(screen, offer, prompt, label)
            if label not in dict(offer):
                raise _not_on_offer(label, prompt)
            keys = parse_keys(dict(offer)[label])
            if in_line_mode(self._device):
                return self.press(keys, paced=True)
            self._spell(screen, prompt, keys.decode())

    def _key_prompt(self, words: str) -> Prompt | None:
        """The question that waits, if it might act on the first key of these words."""
        prompt, is_short = self._prompt, SHORT_ANSWER.fullmatch(words.strip())
        if in_line_mode(self._device):
            return None
        if prompt or self._meant_for or not is_short:
            return prompt if prompt and (prompt.choices or is_short) else None
        with ScreenMirror(self._run) as screen:  # a script may answer before a verdict has it
            question = question_on(screen.current())
            labels = tuple(dict(read_choices(screen.emulator, question)))
        return Prompt("", question, labels) if labels else None

    @contextlib.contextmanager
    def _turn(self, prompt: Prompt) -> Iterator[ScreenMirror]:
        """One answer at a time, or another's arrow could come between our look and our Enter."""
        with open(self._run.path / "run.json", "rb") as lock:

            def is_ours() -> bool:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    return True
                return False

            if not _soon(is_ours, TURN_WITHIN):
                raise Refused("nothing was typed: another answer is still on its way")
            self._meant_for = prompt.id
            with ScreenMirror(self._run) as screen:
                yield screen

    def _spell(self, screen: ScreenMirror, prompt: Prompt, keys: str) -> bool:
        """The first key, and the rest if the program shows that it is collecting a line."""
        first = FirstKey(screen.current(), keys[0], time.monotonic())
        if len(keys) == 1 or not (prompt.choices or first.is_in_a_line):
            self.press(keys.encode(), paced=len(keys) > 1)
            return True
        self.press(keys[0].encode())
        fate = None
        while fate is None:
            time.sleep(_POLL)
            fate = first.fate(screen.current(), in_line_mode(self._device), time.monotonic())
        # Only a field of text may take keys without showing them.
        wants_more = fate is Fate.ECHOED or (fate is Fate.UNSEEN and not prompt.choices)
        if wants_more:
            self.press(keys[1:].encode(), paced=True)
        return wants_more

    def _pick(self, screen: ScreenMirror, menu: Menu, prompt: Prompt, label: str) -> None:
        """Move one step at a time, and press Enter once the pointer is seen on the choice."""
        question, known = question_on(screen.emulator), {item.label for item in menu.items}

        def look() -> Menu | None:
            offer = read_offer(screen.current(), prompt.text)
            is_same = isinstance(offer, Menu) and question_on(screen.emulator) == question
            return offer if is_same and isinstance(offer, Menu) else None

        def step(key: bytes, start: Menu) -> Menu | None:
            """The menu once its pointer has moved, or as it is when the time is up."""
            self.press(key)
            _soon(lambda: (now := look()) and _pointed(now) != _pointed(start), SHOWS_WITHIN)
            time.sleep(FRAME_TAKES)
            return look()

        if (place := _place(menu, label, known)) is None:
            raise _not_on_offer(label, prompt)
        visited = set()
        while place != menu.at:
            visited.add(_pointed(menu))
            arrow = arrow_key(menu.arrows[place > menu.at], screen.emulator.application_keys)
            number = menu.items[place].number
            by_number = len(number) == 1 and _NO_ARROWS.search(question)
            moved = step(number.encode() if by_number else parse_keys(arrow), menu)
            if moved is None:
                raise Refused("Enter was not pressed: the menu has gone from the screen")
            menu, place = moved, _place(moved, label, known)
            if place is None or _pointed(menu) in visited:
                raise Refused(f"nothing was chosen: the pointer does not stop on {quote(label)}")
        self.press(ENTER)


def _soon(holds: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL)
    return True


def _pointed(menu: Menu) -> str:
    return menu.items[menu.at].label


def _place(menu: Menu, label: str, known: set[str]) -> int | None:
    """Some menus add a hint in brackets to the row with the pointer, and drop it from the last."""
    usable = {n: item.label for n, item in enumerate(menu.items) if item.usable}
    places = [n for n, shown in usable.items() if shown == label] or [
        n
        for n, shown in usable.items()
        if shown not in known and (shown.startswith(f"{label} (") or label.startswith(f"{shown} ("))
    ]
    return places[0] if len(places) == 1 else None


def _named(menu: Menu, words: str) -> str:
    """The label of the one item that has these words for its label or its number."""
    wanted = words.strip().casefold()
    labels = [it.label for it in menu.items if wanted in (it.label.casefold(), it.number or None)]
    return labels[0] if len(labels) == 1 else ""


def _not_on_offer(label: str, prompt: Prompt) -> Refused:
    others = ", ".join(quote(each) for each in prompt.choices if each != label)
    return Refused(f"{quote(label)} is not on offer now" + f"; there are {others}" * bool(others))
