"""The list of runs. Only the rows in view are drawn, however many runs there are."""

from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.cache import LRUCache
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from watchrun.views.live.cards import Card
from watchrun.views.top import drawing
from watchrun.views.top.names import cut_names

ROW_HEIGHT = 2
GUTTER = 2
_CHOSEN = Style(color="#e8eaf0", bgcolor="#20243a")
_UNCHOSEN = Style(color="#e8eaf0", bgcolor="#0d0f14")
_BAR = ("▌ ", "#8f8bff")


class RunList(ScrollView, can_focus=True):
    """The cursor stays on its run when the order changes, so that a key never hits another."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "step(1)", show=False),
        Binding("up,k", "step(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("end,G", "jump(-1)", show=False),
        Binding("home,g", "jump(0)", show=False),
    ]

    class Moved(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.cards: list[Card] = []
        self._place: int | None = None  # none once the chosen run has gone, until a key moves it
        self._number: int | None = None
        self._names: frozenset[str] = frozenset()
        self._now = 0.0
        self._drawn: dict[tuple[int, int, bool], list[Strip]] = {}
        self._strips: LRUCache[object, Strip] = LRUCache(512)

    @property
    def chosen(self) -> Card | None:
        return None if self._place is None else self.cards[self._place]

    @property
    def chosen_is_gone(self) -> bool:
        return self._place is None and self._number is not None

    def let_go(self) -> None:
        """The next `show` chooses its first run."""
        self._place = self._number = None

    @property
    def row_width(self) -> int:
        return self.scrollable_content_region.width - GUTTER - 1

    def show(self, cards: list[Card], now: float) -> None:
        if self._number is None and cards:
            self._number = cards[0].id
        place = next((at for at, card in enumerate(cards) if card.id == self._number), None)
        if place != self._place:
            self.call_after_refresh(self._reveal)
        self.cards, self._place, self._now, self._drawn = cards, place, now, {}
        self._names = frozenset(card.name for card in cards)
        if self.virtual_size.height != len(cards) * ROW_HEIGHT:
            self.virtual_size = Size(0, len(cards) * ROW_HEIGHT)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        place, line = divmod(y + self.scroll_offset.y, ROW_HEIGHT)
        width = self.size.width - self.scrollbar_size_vertical
        if place >= len(self.cards):
            return Strip.blank(width, self.rich_style)
        chosen = place == self._place
        if (place, width, chosen) not in self._drawn:
            self._drawn[place, width, chosen] = self._row(self.cards[place], width, chosen)
        return self._drawn[place, width, chosen][line]

    def _row(self, card: Card, width: int, chosen: bool) -> list[Strip]:
        room = width - GUTTER - 1
        name = cut_names(self._names, drawing.name_width(room) - 1).get(card.name, card.name)
        return [
            self._strip(text, chosen, width) for text in drawing.row(card, name, self._now, room)
        ]

    def _strip(self, text: Text, chosen: bool, width: int) -> Strip:
        """Most lines are as they were a second ago, and Textual keeps what it made of a strip."""
        key = text.plain, tuple(text.spans), chosen, width
        if key not in self._strips:
            margin, style = (_BAR, _CHOSEN) if chosen else (" " * GUTTER, _UNCHOSEN)
            strip = Strip(Text.assemble(margin, text).render(self.app.console)).apply_style(style)
            self._strips[key] = strip.adjust_cell_length(width, style)
        return self._strips[key]

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self._move((offset.y + self.scroll_offset.y) // ROW_HEIGHT)

    def action_step(self, by: int) -> None:
        self._move(0 if self._place is None else self._place + by)

    def action_page(self, by: int) -> None:
        self.action_step(by * max(1, self.size.height // ROW_HEIGHT))

    def action_jump(self, place: int) -> None:
        self._move(place % max(1, len(self.cards)))

    def _move(self, place: int) -> None:
        if not self.cards:
            return
        self._place = max(0, min(place, len(self.cards) - 1))
        self._number = self.cards[self._place].id
        self._reveal()
        self.refresh()
        self.post_message(self.Moved())

    def _reveal(self) -> None:
        row = Region(0, (self._place or 0) * ROW_HEIGHT, 1, ROW_HEIGHT)
        self.scroll_to_region(row, animate=False, immediate=True)
