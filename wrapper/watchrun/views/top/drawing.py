"""Cards and details as styled text. `Text` parses no markup, so a worker's words stay words."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby

from rich.table import Table
from rich.text import Text

from watchrun.core.model import Event, State, Timeout
from watchrun.core.units import format_duration
from watchrun.views.cards import STATE_TONES, Card, Finding, Group, Tone, Truth
from watchrun.views.timeline import Timeline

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
_LABEL, _AGE, _METER = 16, 10, 8
_TRUTHS = {"process": 10, "activity": 17, "transport": 11, "gate": 10}
_LANE_NAME, _LANE_SHARE = 12, 7
TIMELINE_MARGINS = _LANE_NAME + _LANE_SHARE


def summary(cards: Sequence[Card]) -> Text:
    groups = Counter(card.group for card in cards)
    states = Counter(card.state for card in cards if card.group is Group.LIVE)
    needy = groups[Group.ATTENTION]
    counts = (
        (needy, "needs you" if needy == 1 else "need you", Tone.BAD),
        *((states[state], state.value, STATE_TONES[state]) for state in State),
        (groups[Group.FINISHED], "finished", Tone.DONE),
    )
    marks = (_mark(f"{count:,} {words}", tone) for count, words, tone in counts if count)
    return Text("   ").join([Text("watchrun", "bold"), *marks])


def heading(width: int) -> Text:
    truths = (_fit(Text(name), size) for name, size in _TRUTHS.items())
    name = _fit(Text("run"), _name_width(width))
    line = Text.assemble(_fit(Text("verdict"), _LABEL), name, *truths, style=FAINT)
    return _spread(line, Text("progress", FAINT) if _has_room_for_age(width) else Text(), width)


def row(card: Card, now: float, width: int) -> tuple[Text, Text]:
    name = Text.assemble((card.name, "bold"))
    if name.cell_len + 12 < _name_width(width):
        name.append(f"  {card.command}", FAINT)
    truths = (_fit(_mark(truth.value, truth.tone), _TRUTHS[truth.name]) for truth in card.truths)
    first = Text.assemble(_fit(_label(card), _LABEL), _fit(name, _name_width(width)), *truths)
    age = Text("" if card.progressed is None else _ago(card.progressed, now), SOFT)
    belief = _fit(Text(f"  {_belief(card)}", FAINT), _LABEL)
    second = Text.assemble(belief, (card.reason, SOFT))
    aside = Text()
    if card.ended is not None:
        aside = Text(f"ended {_ago(card.ended, now)}", FAINT)
    elif card.timeout:
        aside = _timeout(card.timeout, card.tone, brief=width < 110)
    if not _has_room_for_age(width):
        return _spread(first, Text(), width), _spread(second, Text(" ").join([age, aside]), width)
    return _spread(first, age, width), _spread(second, aside, width)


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
    gauges = [Text(belief, SOFT)] if (belief := _belief(card)) else []
    if card.progressed is not None:
        gauges.append(Text(f"last progress {_ago(card.progressed, now)}", SOFT))
    if card.timeout:
        gauges.append(_timeout(card.timeout, card.tone, brief=False))
    return Text("\n").join(
        [
            Text.assemble((card.name, "bold"), "  ", _label(card), "  ", card.reason),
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
    first, last = (Text(_time_of_day(at), FAINT) for at in (found.start, found.end))
    lines.append(_lane("", _spread(first, last, len(found.states)), ""))
    return Text("\n").join(lines)


def evidence(findings: Sequence[Finding]) -> Table | Text:
    rows = []
    for finding in findings:
        glyph, style = _STANDINGS[finding.standing]
        standing = Text(f"{glyph} {finding.standing}", style)
        rows.append((Text(finding.source, "bold"), standing, Text(finding.detail, SOFT)))
    return _grid(rows, "There is no current evidence.")


def events(history: Sequence[Event]) -> Table | Text:
    rows = [
        (
            Text(_event_time(event), FAINT),
            Text.assemble((event.kind.replace("_", " "), "bold"), " ", (event.message, SOFT)),
        )
        for event in history
    ]
    return _grid(rows, "Nothing has happened yet.")


def _grid(rows: Sequence[tuple[Text, ...]], otherwise: str) -> Table | Text:
    if not rows:
        return Text(otherwise, FAINT)
    grid = Table.grid(padding=(0, 1), expand=True)
    for _ in rows[0][1:]:
        grid.add_column(no_wrap=True)
    grid.add_column(ratio=1, overflow="fold")
    for cells in rows:
        grid.add_row(*cells)
    return grid


def _mark(words: str, tone: Tone) -> Text:
    return Text(f"{_GLYPHS[tone]} {words}", COLOURS[tone])


def _label(card: Card) -> Text:
    return Text.assemble(_mark(card.label, card.tone), style="bold")


def _truth(truth: Truth) -> Text:
    return Text.assemble((f"{truth.name} ", FAINT), _mark(truth.value, truth.tone))


def _belief(card: Card) -> str:
    state = "" if card.label == card.state else card.state.value
    if card.state is State.DEAD or (card.state is State.UNKNOWN and not card.confidence):
        return state
    return f"{state} {card.confidence:.0%}" if state else f"{card.confidence:.0%} sure"


def _ago(then: float, now: float) -> str:
    return "just now" if now - then < 2.5 else f"{format_duration(now - then)} ago"


def _timeout(timeout: Timeout, tone: Tone, brief: bool) -> Text:
    full = _METER if timeout.used >= timeout.limit else int(timeout.used / timeout.limit * _METER)
    used = f"{format_duration(round(timeout.used))}/{format_duration(timeout.limit)}"
    return Text.assemble(
        (f"{used} " if brief else f"{timeout.kind} {used} ", FAINT),
        ("━" * full, COLOURS[tone]),
        ("─" * (_METER - full), TRACK),
    )


def _stretch(state: State | None, cells: int) -> Text:
    if state is None:
        return Text("·" * cells, TRACK)
    named = cells >= len(state) + 2
    words = state.value.center(cells) if named else _STATE_FILLS[state] * cells
    return Text(words, f"{COLOURS[STATE_TONES[state]]} reverse")


def _lane(name: str, track: Text, total: str) -> Text:
    return Text.assemble((name.ljust(_LANE_NAME), SOFT), track, (total.rjust(_LANE_SHARE), FAINT))


def _time_of_day(at: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(at))


def _event_time(event: Event) -> str:
    try:
        return _time_of_day(datetime.fromisoformat(event.time).timestamp())
    except ValueError:
        return ""


def _has_room_for_age(width: int) -> bool:
    return width >= 94


def _name_width(width: int) -> int:
    age = _AGE + 1 if _has_room_for_age(width) else 0
    return max(12, width - _LABEL - sum(_TRUTHS.values()) - age)


def _fit(text: Text, width: int) -> Text:
    """Exactly `width` cells, of which the last is blank."""
    text.truncate(width - 1, overflow="ellipsis", pad=True)
    return Text.assemble(text, " ")


def _spread(left: Text, right: Text, width: int) -> Text:
    left.rstrip()
    left.truncate(max(1, width - right.cell_len - bool(right)), overflow="ellipsis", pad=True)
    return Text.assemble(left, " " * bool(right), right)
