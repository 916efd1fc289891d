"""Cards and details as styled text. `Text` parses no markup, so a worker's words stay words."""

import textwrap
import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import groupby

from rich.color import Color
from rich.style import Style
from rich.text import Text

from watchrun.core.model import State
from watchrun.core.words.text import excerpt
from watchrun.core.words.units import format_duration
from watchrun.terminal.picture import Colour, Picture
from watchrun.views.live.cards import STATE_TONES, Card, Group, Meter, Tone, Truth
from watchrun.views.live.detail import EventRow, EvidenceRow
from watchrun.views.live.timeline import Timeline

SOFT, FAINT, TRACK = "#b7bdcc", "#8a92a6", "#3a4052"
COLOURS = {
    Tone.GOOD: "#4ad295",
    Tone.WAITING: "#74b0ff",
    Tone.ASKING: "#f7b955",
    Tone.BAD: "#ff8078",
    Tone.PAUSED: "#74b0ff",
    Tone.DONE: FAINT,
    Tone.PLAIN: FAINT,
    Tone.UNKNOWN: "#bda2f2",
}
_GLYPHS = {
    Tone.GOOD: "●",
    Tone.WAITING: "◐",
    Tone.ASKING: "◆",
    Tone.BAD: "▲",
    Tone.PAUSED: "‖",
    Tone.DONE: "✓",
    Tone.PLAIN: "○",
    Tone.UNKNOWN: "?",
}
_STATE_FILLS = {
    State.PROGRESSING: "=",
    State.IDLE: "-",
    State.STALLED: "/",
    State.DEAD: "_",
    State.UNKNOWN: "?",
}
_STANDINGS = {"fresh": ("●", ""), "stale": ("○", FAINT), "unread": ("?", COLOURS[Tone.ASKING])}
_LABEL, _AGE, _METER, _LEAST_NAME = 16, 10, 8, 11
_TRUTHS = {"process": 10, "activity": 17, "transport": 10, "gate": 12}
_LANE_NAME, _LANE_SHARE, _EVENT_WORD = 12, 7, 20
TIMELINE_MARGINS = _LANE_NAME + _LANE_SHARE


def summary(cards: Sequence[Card]) -> Text:
    groups = Counter(card.group for card in cards)
    states = Counter(card.state for card in cards if card.group is Group.LIVE)
    needy = groups[Group.ATTENTION]
    counts = (
        (needy, "needs you" if needy == 1 else "need you", Tone.BAD),
        *((states[state], _state_word(state), STATE_TONES[state]) for state in State),
        (groups[Group.FINISHED], "ended", Tone.PLAIN),
    )
    marks = (_mark(f"{count:,} {words}", tone) for count, words, tone in counts if count)
    return Text("   ").join([Text("watchrun", "bold"), *marks])


def heading(width: int) -> Text:
    truths = (_fit(Text(name), size) for name, size in _truths_for(width).items())
    name = _fit(Text("run"), name_width(width))
    line = Text.assemble(_fit(Text("verdict"), _LABEL), name, *truths, style=FAINT)
    return _spread(line, Text("progress", FAINT) if _has_room_for_age(width) else Text(), width)


def row(card: Card, short_name: str, now: float, width: int) -> tuple[Text, Text]:
    age = card.progress
    belief = _fit(Text(f"  {card.belief}", FAINT), _LABEL)
    second = Text.assemble(belief, (card.reason, SOFT))
    aside = Text()
    if card.ended is not None:
        aside = Text(f"{card.ending} {_ago(card.ended, now)}", FAINT)
    elif card.timeout:
        aside = _timeout(card.timeout, card.tone, brief=width < 110)
    if not _has_room_for_age(width):
        age, aside = "", Text(" ").join([Text(age, SOFT), aside])
    if card.task:  # the first line has no room for it in 80 columns
        second = Text.assemble(belief, excerpt(card.task, width // 2), (f"  {card.reason}", FAINT))
    first = _first_line(card.label, card.tone, short_name, card.command, card.truths, age, width)
    return first, _spread(second, aside, width)


@lru_cache(maxsize=256)
def _first_line(
    label: str, tone: Tone, name: str, command: str, truths: tuple[Truth, ...], age: str, width: int
) -> Text:
    """Seldom differs from a second ago, and is most of what a row costs."""
    title, sizes = Text.assemble((name, "bold")), _truths_for(width)
    if title.cell_len + 12 < name_width(width):
        title.append(f"  {command}", FAINT)
    marks = (_fit(_mark(truth.value, truth.tone), sizes[truth.name]) for truth in truths if sizes)
    line = Text.assemble(_fit(_label(label, tone), _LABEL), _fit(title, name_width(width)), *marks)
    return _spread(line, Text(age, SOFT), width)


def verdict(card: Card, now: float) -> Text:
    length = format_duration((card.ended or now) - card.started)
    facts = (
        f"run {card.id}",
        f"{'up' if card.ended is None else 'ran'} {length}",
        f"attempt {card.attempt}",
        f"generation {card.generation}",
        *([f"pid {card.pid}"] if card.pid else []),
        card.cwd,
    )
    gauges = [Text(words, SOFT) for words in (card.belief, card.cost) if words]
    if card.progress:
        gauges.append(Text(f"last progress {card.progress}", SOFT))
    if card.timeout:
        gauges.append(_timeout(card.timeout, card.tone, brief=False))
    return Text("\n").join(
        [
            Text.assemble(
                (card.name, "bold"), "  ", _label(card.label, card.tone), "  ", card.reason
            ),
            *(Text(remark, SOFT) for remark in card.remarks),
            *([Text(f"Task: {card.task}")] if card.task else []),
            Text("   ").join(gauges),
            Text("   ").join(map(_truth, card.truths)),
            Text(f"$ {card.command}", FAINT),
            Text(" · ".join(facts), FAINT),
        ]
    )


def timeline(found: Timeline | None) -> Text:
    if found is None:
        return Text("Nothing is recorded yet.", FAINT)
    states = Text()
    for state, cells in groupby(found.states):
        states.append_text(_stretch(state, len(list(cells))))
    lines = [_lane("verdict", states, format_duration(found.end - found.start))]
    for lane in found.lanes:
        track = Text()
        for lit, lit_cells in groupby(lane.cells):
            colour = TRACK if not lit else COLOURS[Tone.GOOD] if lane.progress else FAINT
            track.append(("━" if lit else "·") * len(list(lit_cells)), colour)
        lines.append(_lane(lane.name, track, f"{lane.share:.0%}" if lane.share else "never"))
    first, last = (Text(_date_and_time(at), FAINT) for at in (found.start, found.end))
    lines.append(_lane("", _spread(first, last, len(found.states)), ""))
    return Text("\n").join(lines)


def evidence(findings: Sequence[EvidenceRow], width: int) -> Text:
    rows, longest = [], max((len(finding.source) for finding in findings), default=0)
    for finding in findings:
        glyph, style = _STANDINGS[finding.standing]
        source = finding.source.ljust(longest), "bold"
        rows.append(
            (Text.assemble(source, (f" {glyph} {finding.standing}", style)), finding.detail)
        )
    return _columns(rows, width, "There is no current evidence.")


def events(history: Sequence[EventRow], width: int) -> Text:
    rows = []
    for entry in history:
        word = entry.word[:_EVENT_WORD], f"bold {COLOURS[entry.tone]}" if entry.tone else "bold"
        rows.append((Text.assemble((_event_time(entry), FAINT), " ", word), entry.message))
    return _columns(rows, width, "Nothing has happened yet.")


def screen(picture: Picture, cursor: bool = False) -> Text:
    text = Text()
    for y, spans in enumerate(picture):
        text.append("\n" * bool(y))
        for span in spans:
            look = span.colour, span.background, span.attributes
            text.append(span.text, _style(*look, cursor and span.cursor))
    return text


@lru_cache(maxsize=1024)
def _style(
    colour: Colour | None, background: Colour | None, attributes: tuple[str, ...], cursor: bool
) -> Style:
    colours = (Color.from_ansi(c) if isinstance(c, int) else c for c in (colour, background))
    shown = set(attributes) ^ {"reverse"} if cursor else attributes
    return Style(color=next(colours), bgcolor=next(colours)) + Style.parse(" ".join(shown))


def _columns(rows: Sequence[tuple[Text, str]], width: int, otherwise: str) -> Text:
    """Each row's words, folded beside its heading. A Rich table would cost a layout each time."""
    indent = max((head.cell_len for head, _ in rows), default=0) + 1
    text = Text()
    for head, words in rows:
        folded = textwrap.wrap(words, max(20, width - indent))
        text.append("\n" * bool(text)).append_text(head).append(" " * (indent - head.cell_len))
        text.append(("\n" + " " * indent).join(folded), SOFT)
    return text or Text(otherwise, FAINT)


def _mark(words: str, tone: Tone) -> Text:
    return Text(f"{_GLYPHS[tone]} {words}", COLOURS[tone])


def _label(label: str, tone: Tone) -> Text:
    return Text.assemble(_mark(label, tone), style="bold")


def _truth(truth: Truth) -> Text:
    return Text.assemble((f"{truth.name} ", FAINT), _mark(truth.value, truth.tone))


def _state_word(state: State) -> str:
    return "exited" if state is State.DEAD else state.value


def _ago(then: float, now: float) -> str:
    return "just now" if now - then < 2.5 else f"{format_duration(now - then)} ago"


def _timeout(timeout: Meter, tone: Tone, brief: bool) -> Text:
    full = int(min(timeout.share, 1) * _METER)
    used = f"{timeout.used}/{timeout.limit}"
    return Text.assemble(
        (f"{used} " if brief else f"{timeout.kind}: {used} ", FAINT),
        ("━" * full, COLOURS[tone]),
        ("─" * (_METER - full), TRACK),
    )


def _stretch(state: State | None, cells: int) -> Text:
    if state is None:
        return Text("·" * cells, TRACK)
    named = cells >= len(_state_word(state)) + 2
    words = _state_word(state).center(cells) if named else _STATE_FILLS[state] * cells
    return Text(words, f"{COLOURS[STATE_TONES[state]]} reverse")


def _lane(name: str, track: Text, total: str) -> Text:
    return Text.assemble((name.ljust(_LANE_NAME), SOFT), track, (total.rjust(_LANE_SHARE), FAINT))


def _date_and_time(at: float) -> str:
    return time.strftime("%d %b %H:%M:%S", time.localtime(at))


def _event_time(entry: EventRow) -> str:
    try:
        return _date_and_time(datetime.fromisoformat(entry.time).timestamp())
    except ValueError:
        return ""


def _has_room_for_age(width: int) -> bool:
    return width >= 104


def _truths_for(width: int) -> dict[str, int]:
    """The name comes first: the open run shows its truths anyway."""
    return _TRUTHS if width >= _LABEL + _LEAST_NAME + sum(_TRUTHS.values()) else {}


def name_width(width: int) -> int:
    age = _AGE + 1 if _has_room_for_age(width) else 0
    return max(_LEAST_NAME, width - _LABEL - sum(_truths_for(width).values()) - age)


def _fit(text: Text, width: int) -> Text:
    """Exactly `width` cells, of which the last is blank."""
    text.truncate(width - 1, overflow="ellipsis", pad=True)
    return Text.assemble(text, " ")


def _spread(left: Text, right: Text, width: int) -> Text:
    left.rstrip()
    left.truncate(max(1, width - right.cell_len - bool(right)), overflow="ellipsis", pad=True)
    return Text.assemble(left, " " * bool(right), right)
