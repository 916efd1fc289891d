"""The page says nothing that is not so, and no button acts on what was not on screen."""

import re
import shutil
import time

from playwright.sync_api import expect

from harness import HANGS, WORKS
from views import askers
from views.staging import MARKUP
from views.tools import PHONE, answer, button
from watchrun.core.model import Gate, State


def test_a_reject_does_not_overturn_an_approval(box, dashboard, page):
    box.detach(WORKS, "--review")
    page.goto(dashboard.url)
    button(page, "Reject").click()
    box.tell("approve")
    answer(page, "Reject")
    expect(page.locator(".toast")).to_contain_text("Nothing was done: job was approved meanwhile")
    assert box.status()["review"] == "passed"


def test_a_restart_spares_a_run_that_was_answered(box, dashboard, page):
    box.detach(f"printf 'Go on? [y/N] '; read answer; {WORKS}")
    page.goto(dashboard.url)
    expect(page.locator("#asked")).to_contain_text("Go on?")
    button(page, "Restart").click()
    box.tell("send", "y", "--enter")
    answer(page, "Restart")
    expect(page.locator(".toast")).to_contain_text("Nothing was done: job was answered meanwhile")
    assert "restart_requested" not in box.kinds()


def test_a_filter_opens_its_first_match_and_then_the_choice_stays(stage, dashboard, page):
    _, second = (stage.add(name).judge(State.STALLED) for name in ("api-one", "api-two"))
    stage.add("web").judge(State.PROGRESSING)
    page.goto(f"{dashboard.url}#3")
    expect(page.locator("#name")).to_have_text("web")
    page.get_by_label("Filter runs").fill("stalled")
    expect(page.locator("#name")).to_have_text("api-two")
    second.judge(State.PROGRESSING)
    expect(page.locator("#detail .label")).to_have_text("progressing")
    expect(page.locator("#name")).to_have_text("api-two")
    page.get_by_label("Filter runs").fill("nothing like it")
    expect(page.locator("#detail")).to_be_hidden()


def test_a_run_that_was_pruned_is_said_to_be_gone(stage, dashboard, page):
    old = stage.add("old").end()
    stage.add("other").judge(State.PROGRESSING)
    page.goto(f"{dashboard.url}#1")
    expect(page.locator("#name")).to_have_text("old")
    shutil.rmtree(old.run.path)
    for _ in ("while it is open", "by a link"):
        expect(page.get_by_text("That run is gone")).to_be_visible()
        expect(page.locator("#actions button:visible")).to_have_count(0)
        page.reload()
    page.get_by_role("button", name="All runs").click()
    expect(page.locator("#name")).to_have_text("other")


def test_a_stop_that_overtakes_a_restart_is_only_a_stop(box, dashboard, page):
    box.detach(f"trap '' TERM; {WORKS}", "--kill-after", "6s")
    box.until_lines("count")
    page.goto(dashboard.url)
    for verb in ("Restart", "Stop"):
        button(page, verb).click()
        answer(page, verb)
        expect(button(page, "Restart")).to_be_hidden()
        expect(page.locator("#detail .reason")).to_contain_text(re.compile("told to end|stopped"))
    expect(page.locator(".toast[data-tone=good]")).to_have_text(re.compile("^Stopped job"))
    expect(page.locator(".label")).to_have_text(["stopped", "stopped"])


def test_the_latest_to_end_heads_the_finished(stage, dashboard, page):
    long = stage.add("long")
    for number in range(60):
        stage.add(f"short-{number}").end(ago=5)
    long.end(139)
    page.goto(dashboard.url)
    expect(page.locator("[data-group=finished] .name").first).to_have_text("long")


def test_a_gate_is_shown_live_with_its_command_and_its_failure_in_view(box, dashboard, page):
    box.detach("true", "--gate", askers.LONG_GATE)
    page.goto(dashboard.url)
    gate = page.locator("#gate-output")
    expect(gate.get_by_text("case 400 ok")).to_be_in_viewport()
    expect(gate.locator("code")).to_contain_text("until [ -e go ]")
    expect(page.locator("#detail .label")).to_have_text("checking")
    (box.work / "go").touch()
    for _ in ("as it fails", "when it is opened later"):
        expect(gate.get_by_text("FAILED totals")).to_be_in_viewport()
        expect(gate.get_by_text("FAILED totals")).to_have_css("color", "rgb(242, 102, 94)")
        assert "[3" not in page.locator("#gate-end").inner_text()
        page.reload()


def test_what_was_kept_has_the_verdict_and_its_evidence(box, dashboard, page):
    box.detach(HANGS, "--stall-after", "1s")
    reason = box.until_state("stalled")["verdict"]["reason"]
    box.tell("stop")
    page.goto(dashboard.url)
    kept = page.locator("#last-kill pre")
    expect(kept).to_contain_text(f"stalled: {reason[:8]}")
    why = box.tell("why")
    assert all(line in why for line in kept.inner_text().splitlines()[1:])


def test_without_the_server_all_is_grey_at_once_and_nothing_is_made_up(stage, dashboard, page):
    stage.add("old").write("all done").end()
    job = stage.add("job")
    page.goto(dashboard.url)
    job.judge(State.PROGRESSING)
    expect(page.locator("#detail .label")).to_have_text("progressing")
    dashboard.process.terminate()
    expect(page.locator("#detail .reason")).to_contain_text("the server does not answer")
    expect(page.locator("[data-tone=good]:visible")).to_have_count(0)
    expect(page.locator("main")).to_have_css("filter", "grayscale(1)")
    page.locator(".row", has_text="old").click()
    expect(page.locator("#screen-note")).to_have_text("not loaded")
    expect(page.locator("#events")).to_have_text("Not loaded.")


def test_a_selection_stays_on_a_live_run(box, dashboard, page):
    box.detach(WORKS)
    page.goto(dashboard.url)
    expect(page.locator("#screen")).to_contain_text("processed")
    for part in ("#screen", "#evidence", "#facts", "#detail .reason"):
        page.locator(part).select_text()
        selected, lines = page.evaluate("String(getSelection())"), len(box.lines("count"))
        box.until_lines("count", lines + 15)
        assert page.evaluate("String(getSelection())") == selected != ""
    expect(page.locator("#screen")).to_contain_text(f"processed {lines + 15}")


def test_the_filter_knows_the_words_that_are_shown(stage, dashboard, page):
    stage.add("a").judge(State.STALLED)
    stage.add("b", ["pip", "list", "--installed"]).judge(State.PROGRESSING)
    stage.add("c", ["pytest", "running.py"]).end()
    page.goto(dashboard.url)
    for query, names in {"Running": "b", "needs you": "a", "stalled": "a", "test": "c"}.items():
        page.get_by_label("Filter runs").fill(query)
        expect(page.locator(".row .name")).to_have_text(list(names))


def test_long_names_are_whole_on_a_phone(stage, dashboard, window):
    for end in "ab":
        stage.add("p" * 60 + end).end(check=Gate.FAILED if end == "b" else Gate.NONE)
    page = window(**PHONE)
    page.goto(dashboard.url)
    names = page.locator(".row .name")
    expect(names).to_have_count(2)
    whole = "it => it.scrollWidth <= it.clientWidth && it.getBoundingClientRect().right <= 320"
    assert [name.evaluate(whole) for name in names.all()] == [True, True]


def test_back_goes_to_the_previous_run(stage, dashboard, page):
    for name in ("one", "two", "three"):
        stage.add(name).end()
    page.goto(dashboard.url)
    expect(page.locator("#name")).to_have_text("three")
    page.get_by_text("one", exact=True).click()
    page.keyboard.press("ArrowUp")
    expect(page.locator("#name")).to_have_text("two")
    for name in ("one", "three"):
        page.go_back()
        expect(page.locator("#name")).to_have_text(name)


def test_events_have_their_state_and_date(stage, dashboard, window):
    noon = (time.time() // 86400 - 1.5) * 86400  # far from midnight, whenever this runs
    stage.add("job").note(
        "verdict", "new content", time.time() - noon, state=State.PROGRESSING
    ).end()
    page = window(locale="en-US", timezone_id="UTC")
    page.goto(dashboard.url)
    then = time.gmtime(noon)
    day = f"{time.strftime('%b', then)} {then.tm_mday}"
    expect(page.locator("#events li")).to_have_text(re.compile(f"{day}, .*progressing new content"))


def test_a_run_that_ended_well_is_nowhere_dead(box, dashboard, page):
    box.finish("echo done")
    page.goto(dashboard.url)
    expect(page.locator("#screen")).to_have_text("done")
    expect(page.locator(".label")).to_have_text(["finished", "finished"])
    assert "dead" not in page.locator("body").inner_text().lower() + box.tell("status")


def test_the_report_is_what_the_command_prints_and_its_text_stays_text(box, dashboard, page):
    text = f"{MARKUP} [a](http://localhost/) **b**"
    box.finish('echo "$TEXT"', "--gate", "echo FAILED totals; false", TEXT=text)
    page.goto(dashboard.url)
    page.get_by_role("button", name="Report").click()
    report = page.locator("#report")
    expect(report.get_by_role("heading").first).to_have_text("job failed its gate")
    expect(report.locator("pre").last).to_contain_text("<img src=x")
    expect(report.locator("img, a, b")).to_have_count(0)
    headings = re.findall("^## (.*)", box.tell("report"), re.MULTILINE)
    expect(report.locator("h4")).to_have_text(headings)
    assert dashboard.ask("/api/runs/1/report").json()["outcome"] == "gate_failed"
