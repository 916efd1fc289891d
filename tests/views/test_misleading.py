"""The page does not mislead: places, held text, gates, zones and words."""

import re
import shutil
from datetime import datetime, timedelta, timezone

import pytest
from playwright.sync_api import expect

from harness import HANGS, WORKS
from views.tools import DESKTOP, PHONE
from watchrun.core.model import State, Timeout
from watchrun.core.outcome import Outcome
from watchrun.core.report import DAY
from watchrun.views.live.board import Board
from watchrun.views.live.search import matches

DIES = "echo working; until [ -e go ]; do sleep 0.1; done; echo 'disk is full'; exit 3"
PASSES = "test_raises_ValueError PASSED"
FAILS_EARLY = (
    f"yes '{PASSES}' | head -5; echo 'AssertionError: off by 3'; yes '{PASSES}' | head -600;"
    " echo 'make: *** [test] Error 1'; false"
)


def row(page, name):
    return page.locator(".row", has=page.get_by_text(name, exact=True))


@pytest.mark.parametrize("way", ["its first match", "a later match", "Enter", "the arrows"])
def test_back_returns_to_the_run_from_before_the_filter(stage, dashboard, page, way):
    for name in ("api-one", "api-two", "web", "newest"):
        stage.add(name).end()
    page.goto(dashboard.url)
    row(page, "web").click()
    page.locator("#filter").press_sequentially("apx")
    page.locator("#filter").fill("api")
    expect(page.locator("#name")).to_have_text("api-two")
    second = "api-two" if way in ("its first match", "Enter") else "api-one"
    if "match" in way:
        row(page, second).click()
    for key in {"Enter": ["Enter"], "the arrows": ["ArrowDown"] * 2}.get(way, ()):
        page.keyboard.press(key)
    for move, name in ((page.go_back, "web"), (page.go_forward, second), (page.go_back, "web")):
        move()
        expect(page.locator("#name")).to_have_text(name)


def test_back_on_a_phone_returns_to_the_row_that_was_opened(stage, dashboard, window):
    for number in range(20):
        stage.add(f"run-{number:02}").end()
    page = window(**PHONE)
    page.goto(dashboard.url)
    row(page, "run-02").tap()
    expect(page.locator("#name")).to_have_text("run-02")
    page.go_back()
    expect(row(page, "run-02")).to_have_attribute("aria-current", "true")
    expect(row(page, "run-02")).to_be_in_viewport()


def test_a_screen_that_ends_while_it_is_selected_is_marked_as_held(box, dashboard, page):
    box.detach(DIES)
    page.goto(dashboard.url)
    expect(page.locator("#screen")).to_have_text("working")
    page.locator("#screen").select_text()
    expect(page.locator("#held")).to_be_hidden()
    (box.work / "go").touch()
    expect(page.locator("#detail .label")).to_have_text("failed")
    expect(page.locator("#screen-note")).to_have_text("held while you select")
    expect(page.locator("#held")).to_be_visible()
    page.locator("#name").click()
    expect(page.locator("#screen-note")).to_have_text("as it ended")
    expect(page.locator("#screen")).to_contain_text("disk is full")
    expect(page.locator("#held")).to_be_hidden()


def test_any_other_text_that_is_held_is_marked_too(stage, dashboard, page):
    job = stage.add("job").judge(State.PROGRESSING, "all is well")
    page.goto(dashboard.url)
    reason = page.locator("#detail .reason")
    expect(reason).to_have_text("all is well")
    reason.select_text()
    job.end(3)
    expect(reason).to_have_css("outline-style", "dashed")
    expect(page.locator("#held")).to_be_visible()
    shutil.rmtree(job.run.path)
    expect(page.locator("#held")).to_be_hidden()


def test_a_gate_that_fails_on_line_6_of_607(box, dashboard, window):
    box.finish("true", "--gate", FAILS_EARLY)
    page = window(**PHONE)
    page.goto(f"{dashboard.url}#1")
    gate = page.locator("#gate-output")
    expect(gate.locator("#first-failure")).to_contain_text("AssertionError: off by 3")
    expect(gate).to_contain_text("Its first failure, on line 6")
    with page.expect_popup() as whole:
        gate.get_by_role("link", name="Open the log of its 607 lines").tap()
    lines = whole.value.locator("pre").inner_text().splitlines()
    assert (len(lines), lines[5]) == (607, "AssertionError: off by 3")
    for said in (box.tell("why"), box.tell("report")):
        assert re.search(r"(?s)3 lines left out.*Error: off by 3\n.*575 lines left out", said)
        assert "watchrun logs 1 --" in said
    assert "failed (exited 1): AssertionError: off by 3" in said


def test_an_event_has_one_time_in_a_browser_of_another_zone(stage, serve, window):
    job = stage.spinner().end(1)
    then = datetime.fromisoformat(re.search(r'"time":"(.*?)"', _events(job))[1])
    there = f"{then.astimezone(timezone(timedelta(hours=5.5))):%H:%M}"
    url = serve(TZ="IST-5:30").url
    page = window(**DESKTOP, locale="en-US", timezone_id="America/Los_Angeles")
    page.goto(url)
    expect(page.locator("#events time")).to_have_text(re.compile(rf", {there}:\d\d IST$"))
    expect(page.locator(".lane.times")).to_contain_text("IST")
    page.get_by_role("button", name="Report").click()
    expect(page.locator("#report li", has_text="stalled: only")).to_contain_text(there)
    expect(page.locator("#facts")).to_contain_text("times in IST")
    page = window(**DESKTOP, locale="en-US", timezone_id="Asia/Kolkata")
    page.goto(url)
    expect(page.locator("#events time")).to_have_text(re.compile(rf", {there}:\d\d$"))


def _events(staged):
    return (staged.run.path / "events.jsonl").read_text()


def test_an_outcome_is_shown_and_found_the_next_day(stage, dashboard, page):
    outcomes = {"a": Outcome.GAVE_UP, "b": Outcome.GATE_FAILED, "c": Outcome.PASSED}
    for name, outcome in (outcomes | {"d": Outcome.FAILED}).items():
        command = ["echo", "gave up on the gate; passed"]
        stage.add(name, command).end(int(name != "c"), 1.5 * DAY, outcome=outcome)
    page.goto(dashboard.url)
    expect(page.locator(".row .label")).to_have_text(["failed", "passed", "gate failed", "gave up"])
    cards = Board(stage.home).read().cards.values()
    queries = {"gave up": "a", "Gate  failed": "b", "passed": "c", "gave_up": "a", "failed": "db"}
    for query, names in queries.items():
        page.locator("#filter").fill(query)
        expect(page.locator(".row .name")).to_have_text(list(names))
        assert {card.name for card in cards if matches(card, query)} == set(names)


def test_the_gate_reads_as_what_came_of_it(box, dashboard, page):
    box.finish("exit 3", "--gate", "true", name="crashed")
    box.finish("exit 3", "--review", name="unread")
    box.detach("true", "--gate", "true", "--review", name="reviewed")
    box.detach("true", "--gate", f"touch began; {HANGS}", name="cut")
    box.until(lambda run: run["attention"] == "needs review", "reviewed")
    box.until(lambda _: (box.work / "began").exists(), "cut")
    box.tell("stop", name="cut")
    page.goto(dashboard.url)
    words = {"crashed": "never ran", "unread": "never ran", "reviewed": "passed"}
    for name, word in (words | {"cut": "no result"}).items():
        expect(row(page, name).locator("[data-truth=gate] .value")).to_have_text(word)
        assert re.search(rf"gate +{word}\b", box.tell("why", name=name))
    assert "pending" not in box.watchrun("status").stdout.decode()
    assert [box.status(name)["check"] for name in words] == ["never_ran", "none", "passed"]
    box.tell("reject", name="reviewed")
    expect(row(page, "reviewed").locator(".label, [data-truth=gate] .value")).to_have_text(
        ["rejected", "passed"]
    )


def test_the_ages_in_a_row_agree(box, stage, dashboard, page):
    found = {"progress_age": 40.5, "timeout": Timeout("stall_after", 40.5, 30)}
    stage.add("job").judge(State.STALLED, "no progress for 40s", lifetime=11, **found)
    page.goto(dashboard.url)
    expect(page.locator(".row .age")).to_have_text("last progress 40s ago")
    expect(page.locator(".row .used")).to_have_text("stall limit: 40s, past 30s")
    assert re.search(r"40s ago +no progress for 40s", box.watchrun("status").stdout.decode())


def test_times_and_reasons_can_be_read_in_320_pixels(stage, dashboard, window):
    stage.add("old").end(0, 1.5 * DAY, note="finished its turn, and passed its gate", cost=1234.5)
    found = {"progress_age": 750.0, "timeout": Timeout("announced", 750, 600)}
    reason = "past its timeout of 10m, waiting 12m30s for a reply from api.example.com:443"
    job = stage.spinner()
    page = window(**PHONE)
    page.goto(dashboard.url)
    job.judge(State.STALLED, reason, **found)
    is_whole = "it => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight"
    expect(page.locator(".row .reason").first).to_have_text(reason)
    for part in page.locator(".row :is(.reason, .used):visible").all():
        assert part.evaluate(is_whole), part.inner_text()
    row(page, "spinner").tap()
    times = page.locator(".axis > :visible")
    expect(times).to_have_count(2)
    first, last = times.evaluate_all("all => all.map(it => it.getBoundingClientRect().toJSON())")
    assert last["left"] - first["right"] >= 8 and last["right"] <= 320
    assert page.locator("#detail .used").evaluate(is_whole)


def test_a_reload_keeps_the_run_and_its_view(stage, dashboard, page):
    for number in range(70):
        stage.add(f"job-{number + 1}").end()
    page.goto(dashboard.url)
    for view, name in (("Report", "job-70"), ("Diff", "job-25")):
        page.get_by_role("button", name=view).click()
        row(page, name).click()
        page.reload()
        expect(page.locator("#views [aria-pressed=true]")).to_have_text(view)
        expect(page.locator("#name")).to_have_text(name)
        expect(row(page, name)).to_be_in_viewport()


@pytest.mark.parametrize("link", ["the one that was followed", "the one that is pasted"])
def test_signing_in_leads_to_the_run_of_the_link(stage, dashboard, page, link):
    for number in range(130):
        stage.add(f"job-{number + 1}").end()
    followed, pasted = ("#70", "") if "followed" in link else ("", "#70")
    page.goto(dashboard.url.partition("?")[0] + followed)
    page.get_by_label("Link or token").fill(dashboard.url + pasted)
    page.get_by_role("button", name="Open").click()
    expect(page.locator("#name")).to_have_text("job-70")
    expect(row(page, "job-70")).to_be_in_viewport()


def test_with_every_run_pruned_there_are_no_runs_yet(box, dashboard, page):
    box.finish("true")
    page.goto(f"{dashboard.url}#1")
    expect(page.locator("#name")).to_have_text("job")
    box.watchrun("prune")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    expect(page.get_by_text("That run is gone")).to_be_hidden()
    box.detach(WORKS, name="next")
    expect(page.locator("#name")).to_have_text("next")
