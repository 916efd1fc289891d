import re

import pytest
from msgspec.structs import replace

from harness import HANGS
from watchrun.core.model import Prompt, State
from watchrun.core.stored.files import NamedProcess
from watchrun.runs.home import Home
from watchrun.views.fleet import read_report
from watchrun.views.printed import explanation
from watchrun.views.printed.style import Style


def facts(text):
    return dict(re.findall(r"^  (\w+) +(.*)$", text.partition("\nEvidence")[0], re.MULTILINE))


@pytest.fixture
def why(box):
    """What `why` says of a finished run, with some of its report changed."""
    box.finish("true")
    run = Home(box.home).find("job")
    report = read_report(run)

    def said(verdict=None, **changes):
        changed = replace(report, verdict=replace(report.verdict, **verdict or {}), **changes)
        return explanation.render(run, changed, Style(), 0.0)

    return said


def test_a_run_that_ended_well_has_finished_and_shows_nothing_it_did_not_use(why):
    assert why().startswith("job has finished\n")
    assert not {"stall", "prompt", "agent", "unattended", "cost", "spared"} & set(facts(why()))


def test_a_stall_says_whether_it_can_kill(why):
    proved, suspected = (why({"state": State.STALLED, "actionable": n}) for n in (True, False))
    assert facts(proved)["stall"].startswith("actionable")
    assert facts(suspected)["stall"].startswith("not actionable")


def test_a_prompt_comes_with_its_choices_and_the_way_to_answer(why):
    shown = why(
        prompt=Prompt("a1", "Run\x1b[2J it?", ("Yes", "No"), keys=("1", "2")), takes_input=True
    )
    assert "- No" in shown and "\x1b" not in shown
    assert facts(shown)["answer"] == "watchrun send 1 --choice LABEL --if-prompt a1"


def test_what_was_spared_and_what_survived_are_named(why):
    shown = facts(why(spared=(NamedProcess(12, "tmux"),), survivors=(NamedProcess(13, "sleep"),)))
    assert shown["spared"].startswith("tmux (pid 12)")
    assert shown["survivors"].startswith("sleep (pid 13)")


def test_a_night_shows_its_agent_its_settings_and_its_cost(box):
    flags = (
        "--unattended",
        "--no-notify",
        "--max-cost",
        "5",
        "--stall-after",
        "9m",
        "--deadline",
        "2h",
    )
    box.detach(f"{HANGS}; watchrun cost 1.5; exec sleep 99", *flags)
    shown = facts(box.tell("why"))
    assert "screen" in shown["agent"] and ", in " in shown["deadline"]
    assert (
        "--restart on-stall" in shown["unattended"] and "--stall-after" not in shown["unattended"]
    )
    assert shown["cost"] == "no cost has been reported; the limit is $5.00"
    box.release()
    box.until(lambda run: run["cost"])
    assert facts(box.tell("why"))["cost"] == "$1.50; the limit is $5.00"
