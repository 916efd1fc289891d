"""Getting an answer to a worker as it was given, for `send` and for the live views.

Whatever follows an answer's first key could be read by the next question, and programs differ in
what a key does. So each further key waits until the screen shows that it still belongs.
"""

import contextlib
import fcntl
import re
import time
from collections.abc import Iterator

from watchrun.core.messages import Typed
from watchrun.core.model import Process, Prompt
from watchrun.core.words.keys import ENTER, as_paste, is_text, parse_keys
from watchrun.core.words.text import quote
from watchrun.runs.control import Refused, ask, require_our_format
from watchrun.runs.directory import Run
from watchrun.runs.mirror import ScreenMirror
from watchrun.sensors.waits.choices import Choices, read_choices, read_offer
from watchrun.sensors.waits.first_key import (
    MOVES_ON_WITHIN,
    SHORT_ANSWER,
    SHOWS_WITHIN,
    Fate,
    FirstKey,
)
from watchrun.sensors.waits.menus import Menu, arrow_key
from watchrun.sensors.waits.questions import (
    is_same_question,
    question_on,
    read_question,
    without_hint,
)
from watchrun.sensors.waits.widgets import (
    has_switches,
    is_field,
    is_steered,
    listed_keys,
    numbers_below,
    row_taken,
    rows_beside,
    takes_other_row,
)
from watchrun.system.line_mode import LONGEST_LINE, in_line_mode, reading_of, terminal_of
from watchrun.terminal.emulator import Emulator
from watchrun.terminal.picture import Span
from watchrun.views.fleet import own_report
from watchrun.views.live.field import BY_HAND, FRAME_TAKES, Field, soon
from watchrun.views.live.hiding import hides_typing, terminal_holder

TURN_WITHIN = 10.0
ONE_KEY = "which got only the first key, since it showed no sign of waiting for more"
_ONLY_FILTERS = "Enter was not pressed: the text only filters a list. Choose from that"
_NO_ARROWS = re.compile(r"\(Use shortcuts\)")  # questionary's, where a digit moves the pointer


class Delivery:
    """One answer. Its first key is refused once the generation or the prompt's id has passed."""

    def __init__(self, run: Run, generation: int | None = None, prompt: str = "") -> None:
        self._run, self._generation, self._meant_for = run, generation, prompt
        require_our_format(run)
        found = own_report(run)
        self._prompt = found.prompt if found.prompt and prompt in ("", found.prompt.id) else None
        holder = terminal_holder(found)
        self._device = terminal_of(holder) if holder else ""
        self._is_agent = bool(found.agent)
        self.is_paused = found.process is Process.PAUSED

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
        """For keys that follow others at one question, and so have no prompt's id to carry.

        Only a widget or a field outlasts a key. Elsewhere, the same words may be a new question.
        """
        time.sleep(MOVES_ON_WITHIN)  # the key before may have answered it
        with ScreenMirror(self._run) as screen:
            shown = screen.current()
            stays = is_steered(shown) or (
                is_field(shown) and not read_offer(shown, question_on(shown))
            )
            if not (stays and self._still_asks(screen, question)):
                raise Refused("that question has gone from the screen", stale=True)
        self.press(keys)

    def paste(self, text: str) -> None:
        """As a terminal pastes, without the control characters that could act as keys."""
        keys = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]", b"", text.encode())
        keys = re.sub(rb"\r?\n", ENTER, keys)
        with ScreenMirror(self._run) as screen:
            is_bracketed = screen.current().takes_pastes
        self.press(as_paste(keys) if is_bracketed else keys)

    def type(self, text: bytes, enter: bool, freely: bool = False) -> bool:
        """Whether all of it was typed. Of a `yes`, a program that acts on one key gets the `y`.

        Text that is typed `freely` is meant for whatever is on the screen.
        """
        if enter and not freely:  # the line end of `echo`, or of a file, is that same Enter
            text = re.sub(rb"(?:\r?\n)+\Z", b"", text)
        words = text.decode(errors="ignore")
        is_plain = is_text(text) and words.encode() == text and words.strip(" _")
        is_short = bool(SHORT_ANSWER.fullmatch(words.strip()))
        is_watched = is_plain and (is_short or not freely) and not in_line_mode(self._device)
        prompt = self._waiting(enter and not freely, is_short) if is_watched else None
        is_unasked = prompt is None and is_watched and enter and not (freely or self._is_agent)
        if self.is_paused and (prompt or is_unasked) and len(words) + enter > 1:
            raise Refused(f'nothing was typed: "{self._run.name}" is paused. Resume it first')
        if is_unasked:
            with ScreenMirror(self._run) as screen:
                if not Field(screen, self._device, self.press).type_unasked(words):
                    return False
            text = b""
        if prompt is None:
            self.press(text + ENTER * enter, paced=enter)
            return True
        with self._turn(prompt) as screen:
            offer = read_offer(screen.current(), prompt.text)
            if enter and isinstance(offer, Menu) and (label := _named(offer, words)):
                self._pick(screen, offer, prompt, label)
            elif freely or not enter:
                return self._spell(screen, prompt, words + "\r" * enter)
            elif prompt.choices and _is_a_key(offer, words):
                return self._spell(screen, prompt, words.strip() + "\r")
            else:
                return self._fill_in(screen, prompt, words)
            return True

    def choose(self, label: str) -> None:
        """`label` is one of the prompt's choices, in any case, or the key that is typed for one."""
        if (prompt := self._prompt) is None:
            raise Refused("no such question is known to wait now", stale=bool(self._meant_for))
        keyed = zip(prompt.choices, prompt.keys, strict=False)
        alike = [each for each in prompt.choices if each.casefold() == label.casefold()] or [
            each for each, keys in keyed if label and keys == f"{label}<Enter>"
        ]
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

    def _waiting(self, is_answer: bool, is_short: bool) -> Prompt | None:
        """The question that waits, if it might take these letters for commands."""
        prompt = self._prompt
        if prompt is None and self._meant_for:
            return None  # the keeper refuses it
        if prompt and (prompt.choices or (is_short and not is_answer)):
            return prompt
        with ScreenMirror(self._run) as screen:  # a script may answer before a verdict has it
            shown = screen.current()
            question = question_on(shown)
            labels = tuple(dict(read_choices(shown, question)))
            asks = read_question(shown, shown.display()).prompting
            # A widget hides the cursor. An agent's own box is known to be a field of text.
            may_be_a_widget = asks or self._meant_for or is_field(shown) or not shown.cursor_visible
            is_unknown = may_be_a_widget and not self._is_agent
            is_in_doubt = is_answer and (is_unknown or has_switches(shown))
        if is_in_doubt or (labels and (is_short or is_answer)):
            return prompt or Prompt("", question, labels)
        return None

    def _still_asks(self, screen: ScreenMirror, question: str) -> bool:
        is_same = is_same_question(question, question_on(screen.current()))
        return is_same and not in_line_mode(self._device)

    @contextlib.contextmanager
    def _turn(self, prompt: Prompt) -> Iterator[ScreenMirror]:
        """One answer at a time, or another's arrow could come between our look and our Enter."""
        with open(self._run.path / "run.json", "rb") as lock:

            def is_ours() -> bool:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    return True
                return False

            if not soon(is_ours, TURN_WITHIN):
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
        fate = Field(screen, self._device, self.press).try_first(first, keys[0])
        # Only a field of text may take keys without showing them.
        wants_more = fate is not Fate.ACTED_ON and not (fate is Fate.UNSEEN and prompt.choices)
        if wants_more:
            self.press(keys[1:].encode(), paced=True)
        return wants_more

    def _fill_in(self, screen: ScreenMirror, prompt: Prompt, words: str) -> bool:
        """Make `words` the text of a field, and press Enter once they are seen to be."""
        shown, field = screen.current(), Field(screen, self._device, self.press)
        offer = read_offer(shown, prompt.text)
        is_filter = _is_filtered(shown, offer)
        is_secret = prompt.secret or hides_typing(shown, reading_of(self._device))
        if why := _why_not_typed(shown, () if is_filter else offer, words, is_secret):
            raise Refused(f"nothing was typed: {why}")
        if numbers := numbers_below(shown):
            words = numbers.get(words.strip().casefold(), words)
        elif is_field(shown) and (is_filter or not offer):
            field.clear(is_secret)  # which brings back the rows that its old text had hidden
            is_filter = _is_filtered(shown, read_offer(screen.current(), prompt.text))
        listed = _picture_of_list(screen.current())
        is_open: bool | None
        if is_secret:
            is_open = field.type_hidden(words)
        elif (is_open := field.type_in_view(words, bool(offer))) is None:
            return False
        if is_filter or len(listed) > 1:
            field.settle()
        if is_filter and row_taken(screen.current()) != words.strip():
            self._pick_filtered(screen, prompt, words)
        elif is_open:
            has_filtered = len(listed) > 1 and listed != _picture_of_list(screen.current())
            if has_filtered and takes_other_row(screen.current(), words):
                raise Refused(_ONLY_FILTERS)
            self.press(ENTER, paced=True)
        return True

    def _pick_filtered(self, screen: ScreenMirror, prompt: Prompt, words: str) -> None:
        """The text has filtered a list, whose pointer may be on any of the matches."""

        def match() -> tuple[Menu, str] | None:
            menu = read_offer(screen.current(), prompt.text)
            label = _named(menu, words) if isinstance(menu, Menu) else ""
            return (menu, label) if label and isinstance(menu, Menu) else None

        if not (soon(match, SHOWS_WITHIN) and (found := match())):
            raise Refused(_ONLY_FILTERS)
        self._pick(screen, found[0], prompt, found[1])

    def _pick(self, screen: ScreenMirror, menu: Menu, prompt: Prompt, label: str) -> None:
        """Move one step at a time, and press Enter once the pointer is seen on the choice."""
        question = without_hint(question_on(screen.emulator))
        known = {item.label for item in menu.items}

        def look() -> Menu | None:
            offer = read_offer(screen.current(), prompt.text)
            is_same = without_hint(question_on(screen.emulator)) == question
            return offer if is_same and isinstance(offer, Menu) else None

        def step(key: bytes, start: Menu) -> Menu | None:
            """The menu once its pointer has moved, or as it is when the time is up."""
            self.press(key)
            soon(lambda: (now := look()) and _pointed(now) != _pointed(start), SHOWS_WITHIN)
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


def _why_not_typed(screen: Emulator, offer: Menu | Choices, words: str, is_secret: bool) -> str:
    """Why some of these keys would act as commands, if they would."""
    if has_switches(screen):
        return "this question takes no text. Use the arrows, Space and Enter"
    if _would_choose(offer, words):
        return f"that is none of the choices. {BY_HAND}"
    is_listed = words.strip()[:1].casefold() in listed_keys(screen)
    if is_listed and not SHORT_ANSWER.fullmatch(words.strip()):
        return f"answer with one of the listed keys. {BY_HAND}"
    if "\n" in words and (is_secret or (is_field(screen) and not screen.takes_pastes)):
        return "this field would take a line break for Enter"
    if "\t" in words and "\n" not in words:
        return f"this field may take a tab for a command. {BY_HAND}"
    return ""


def _is_filtered(screen: Emulator, offer: Menu | Choices) -> bool:
    """A menu that leaves the cursor shown has a field beside it."""
    return isinstance(offer, Menu) and screen.cursor_visible and "Up" in offer.arrows


def _picture_of_list(screen: Emulator) -> list[tuple[Span, ...]]:
    drawn = screen.picture(cursor=False)
    return [drawn[y] for y in rows_beside(screen)]


def _pointed(menu: Menu) -> str:
    return menu.items[menu.at].label


def _place(menu: Menu, label: str, known: set[str]) -> int | None:
    """Some menus add a hint to the row with the pointer, and drop it from the last."""
    usable = {n: item.label for n, item in enumerate(menu.items) if item.usable}
    places = [n for n, shown in usable.items() if shown == label] or [
        n
        for n, shown in usable.items()
        if shown not in known and (_adds_a_hint(shown, label) or _adds_a_hint(label, shown))
    ]
    return places[0] if len(places) == 1 else None


def _adds_a_hint(row: str, label: str) -> bool:
    return row.startswith((f"{label} (", f"{label} - "))


def _named(menu: Menu, words: str) -> str:
    """The label of the one item that has these words for its label or its number."""
    wanted = words.strip().casefold()
    labels = [it.label for it in menu.items if it.label == words.strip()] or [
        it.label for it in menu.items if wanted in (it.label.casefold(), it.number or None)
    ]
    return labels[0] if len(labels) == 1 else ""


def _is_a_key(offer: Menu | Choices, words: str) -> bool:
    """One key, or the name of a choice that is typed."""
    wanted = words.strip().casefold()
    typed = () if isinstance(offer, Menu) else offer
    names = {name.removesuffix("<Enter>").casefold() for choice in typed for name in choice}
    is_stray_digit = isinstance(offer, Menu) and wanted.isdigit()
    return (len(wanted) == 1 and not is_stray_digit) or wanted in names


def _would_choose(offer: Menu | Choices, words: str) -> bool:
    """Whether a program that acts on one key might take the first of these for a choice."""
    first = words.strip()[:1].casefold()
    return isinstance(offer, Menu) or any(keys[:1].casefold() == first for _, keys in offer)


def _not_on_offer(label: str, prompt: Prompt) -> Refused:
    others = ", ".join(quote(each) for each in prompt.choices if each != label)
    return Refused(f"{quote(label)} is not on offer now" + f"; there are {others}" * bool(others))
