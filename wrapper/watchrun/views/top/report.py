"""A run's report, on a screen of its own."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Markdown

from watchrun.views.report.outline import parser


class ReportScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,m,q", "dismiss", "Back")]
    AUTO_FOCUS = "VerticalScroll"

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    def compose(self) -> ComposeResult:
        yield VerticalScroll(Markdown(self._text, parser_factory=parser))
        yield Footer(compact=True)
