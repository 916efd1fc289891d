"""A run's report and its diff, each on a screen of its own."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Markdown, Static

from watchrun.runs.directory import Run
from watchrun.views.live.cards import Tone
from watchrun.views.report.outline import parser, report_text
from watchrun.views.report.patch import read_patch
from watchrun.views.top.drawing import COLOURS, FAINT, SOFT

_LINES = {"+": COLOURS[Tone.GOOD], "-": COLOURS[Tone.BAD], "@": COLOURS[Tone.WAITING]}


class ReadingScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,m,d,q", "dismiss", "Back")]
    AUTO_FOCUS = "VerticalScroll"

    def __init__(self, content: str | Text) -> None:
        """A string is Markdown."""
        super().__init__()
        self._content = content

    def compose(self) -> ComposeResult:
        if isinstance(self._content, str):
            yield VerticalScroll(Markdown(self._content, parser_factory=parser))
        else:
            yield VerticalScroll(Static(self._content))
        yield Footer(compact=True)


def _diff_text(run: Run) -> Text:
    patch = read_patch(run)
    text = Text.assemble((patch.note, FAINT))
    for file in patch.files:
        text.append(f"\n\n{file.title} ", "bold").append(file.size, FAINT)
        for line in file.lines:
            text.append(f"\n{line}", _LINES.get(line[:1], SOFT))
    return text


def read(run: Run, what: str) -> str | Text:
    return _diff_text(run) if what == "diff" else report_text(run)
