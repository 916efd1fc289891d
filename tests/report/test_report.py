import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from harness import HANGS, WORKS
from watchrun.core.doubts import DoubtKind, PassDoubt
from watchrun.core.events import Event
from watchrun.core.lifecycle.state import Lifecycle
from watchrun.core.model import Assessment, Moment, Phase, State, Verdict
from watchrun.core.stored.history import FIRST_KEPT, LAST_KEPT, Entry, History
from watchrun.core.words.gate_output import without_escapes
from watchrun.core.words.units import iso
from watchrun.keeper import accountant
from watchrun.runs import events
from watchrun.runs.directory import Run
from watchrun.views.report import markdown
from watchrun.views.report.rounds import RoundReport
from watchrun.views.report.summary import summarise
from watchrun.worktree.record import ChangedFile, Commit, FileStatus

RELEASED = Path(__file__).parents[1] / "format/1/1-import"


def report(box):
    return json.loads(box.tell("report", "--json"))


@pytest.mark.parametrize(
    ("script", "flags", "outcome"),
    [
        ("true", (), "finished"),
        ("exit 3", (), "failed"),
        ("true", ("--gate", "true"), "passed"),
        ("true", ("--gate", "false"), "gate_failed"),
        ("exit 3", ("--restart", "on-failure", "--max-restarts", "0"), "gave_up"),
    ],
)
def test_the_outcome_comes_first(box, script, flags, outcome):
    box.finish(script, *flags)
    assert next(iter(report(box).items())) == ("outcome", outcome)
    headline = markdown.HEADLINES.get(outcome, outcome)
    assert box.tell("report").startswith(f"# job {headline}\n")


def test_a_night_is_told_while_it_lasts_and_after_its_logs_are_capped(box):
    box.detach(f"{HANGS}; seq 9000; {WORKS}", "--stall-after", "1s", "--log-size", "4K")
    box.until_event("stalled")
    assert (report(box)["outcome"], report(box)["waits"][0]["seconds"]) == ("running", None)
    box.release()
    box.until_event("recovered")
    box.tell("pause"), box.tell("resume"), box.tell("stop", "it is morning")
    told = report(box)
    assert told["outcome"] == "stopped" and told["waits"][0]["seconds"] > 0
    assert [e["kind"] for e in told["interventions"]] == ["paused", "resumed", "stop_requested"]
    assert all(told["seconds"][state] > 0 for state in ("progressing", "stalled", "paused"))
    assert sum(told["seconds"].values()) == pytest.approx(told["duration"], abs=2)
    assert re.search(
        r"\*\*stalled\*\* for \S+: .+\*\*stop requested\*\*: it is morning",
        box.tell("report"),
        re.S,
    )


def test_time_goes_to_sleep_and_to_unknown_once_a_verdict_has_expired(monkeypatch):
    awake, boot = [0.0], [0.0]
    monkeypatch.setattr(accountant.clock, "now", lambda: awake[0])
    monkeypatch.setattr(accountant.clock, "moment", lambda: Moment(boot[0], boot[0]))
    books = accountant.Accountant()
    life = Lifecycle()
    life.current.verdict = Verdict(Assessment(State.PROGRESSING, 1, ""), 1, Moment(15, 15))
    for at, slept, phase in ((0, 0, "running"), (20, 0, "paused"), (25, 3600, "ended")):
        awake[0], boot[0] = at, at + slept
        books.count(replace(life, phase=Phase(phase)))
    assert books.account().seconds == {"progressing": 15, "unknown": 5, "paused": 5, "asleep": 3600}


def test_it_is_whole_after_the_events_have_been_capped(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "FILE_LIMIT", 20_000)
    (run := Run(tmp_path / "1-job")).path.mkdir()
    kinds = ["stalled", *["verdict"] * 600, "recovered", *["answered"] * 900, "ended"]
    for second, kind in enumerate(kinds):
        events.append_event(run, Event(iso(second), kind, f"number {second}"))
    assert "stalled" not in {event.kind for event in events.EventReader(run).read()}
    told = summarise(run)
    assert told.counts == {
        "stalled": 1,
        "verdict": 600,
        "recovered": 1,
        "answered": 900,
        "ended": 1,
    }
    assert [(wait.event.message, wait.seconds) for wait in told.waits] == [("number 0", 601)]
    assert told.left_out == {"answered": 900 - FIRST_KEPT - LAST_KEPT}
    assert [told.interventions[n].message for n in (0, -1)] == ["number 602", "number 1501"]
    assert "700 more `answered`" in markdown.render(told)


def test_a_damaged_time_costs_only_a_duration():
    (history := History()).add([Event("noon", "paused", ""), Event(iso(0), "resumed", "")])
    assert history.entries()[0].seconds == 0


def test_a_released_run_has_a_report(tmp_path):
    told = summarise(Run(shutil.copytree(RELEASED, tmp_path / RELEASED.name)))
    assert (told.can_rerun, told.gate_rounds) == (False, 1)
    assert sum(told.seconds.values()) > 0 and told.last_output


@pytest.fixture(scope="module")
def plain():
    return summarise(Run(RELEASED))


def markup(summary):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown.render(summary))
    inline = [child for token in tokens for child in token.children or ()]
    return [token.type for token in (*tokens, *inline) if token.type != "text"]


PIECES = [
    "*",
    "_",
    "`",
    "```",
    "~~",
    "[a](b)",
    "![",
    "]",
    "<b>",
    "<http://x>",
    "\n# ",
    "\\",
    " ",
    "x",
]


@given(st.lists(st.sampled_from([*PIECES, "\x1b[2J", "&amp;", "|"])).map("".join))
@example(text="__")
def test_a_workers_text_adds_no_markup(plain, text):
    def saying(words):
        event = Event(iso(0), "stalled", words)
        return replace(
            plain, name=words, reason=words, command=(words,), last_message=words,
            gate_output=[words], highlights=[Entry(1, event)], commits=[Commit("a" * 40, words)],
            files=[ChangedFile(words, 1, 1, True, FileStatus.RENAMED, words)], changes_unknown=None,
            resume_command=words, task=words, question=f"{words}?", remarks=(words,),
            denied=[words], doubts=(PassDoubt(DoubtKind.WEAKENED, words),), changes_shared=words,
            rounds=[RoundReport(1, iso(0), False, words, words, [words], None)],
        )  # fmt: skip

    assert markup(saying(f"{text}a{text}")) == markup(saying("a"))
    assert "\x1b" not in markdown.render(saying(text))


def test_a_gates_failure_is_in_view_and_has_no_escape_codes(box):
    gate = r"printf '\033[31mFAILED test_sum\033[0m\n'; seq -f 'ok %g' 400; exit 1"
    box.finish("true", "--gate", gate)
    for shown in (box.tell("why"), box.tell("report"), box.tell("logs", "--gate")):
        assert "FAILED test_sum\n" in shown and "ok 400" in shown and "\ufffd" not in shown


def test_a_gates_lines_read_as_they_were_left():
    output = "\x1b]0;title\x07\x1b[1m10%\r\x1b[K100%\x1b[m\r\n\nok\tpkg\n\n"
    assert (without_escapes(output), without_escapes("\n")) == (["100%", "", "ok      pkg"], [])
