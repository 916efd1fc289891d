"""The page in real Chromium, against a real server."""

import re
import signal
import time

import pytest
from playwright.sync_api import expect

from harness import until
from views.staging import MARKUP
from views.tools import answer, button
from watchrun.core.model import Activity, State

WORKS_THEN_SPINS = """
import itertools, os, time
for step in itertools.count():
    if os.path.exists("hang"):
        print("\\r" + "|/-"[step % 3], end="", flush=True)
    else:
        print(f"step {step}/9000", flush=True)
    time.sleep(0.1)
"""


def test_a_real_run_appears_progresses_and_stalls(box, dashboard, page):
    page.goto(dashboard.url)
    expect(page.get_by_text("No runs yet")).to_be_visible()
    box.detach(WORKS_THEN_SPINS, "--stall-after", "2s", python=True)
    expect(page.locator(".row .label")).to_have_text("progressing")
    expect(page.get_by_text("No runs yet")).to_be_hidden()
    expect(page.locator("#screen")).to_contain_text("/9000")
    expect(page).to_have_title("watchrun")
    (box.work / "hang").touch()
    expect(page.locator("[data-group=attention] .label")).to_have_text("stalled")
    expect(page).to_have_title("(1) watchrun")
    expect(page.locator("#events")).to_contain_text("stalled")
    expect(page.locator("#evidence")).to_contain_text("screen")
    expect(page.locator(".states [data-tone=bad]").first).to_be_attached()


def test_a_run_shows_its_verdict_truths_and_lanes(stage, dashboard, page):
    stage.spinner()
    page.goto(dashboard.url)
    for place in (page.locator(".row"), page.locator("#detail")):
        expect(place.locator(".truth .value")).to_have_text(["alive", "quiet", "healthy", "none"])
        expect(place.locator(".reason")).to_have_text("only a spinner moves")
        expect(place.locator(".belief")).to_have_text("suspected 93%")
        expect(place.locator(".age")).to_contain_text("last progress 4m")
        expect(place.locator(".used")).to_have_text("remote reply: 2m30s of 10m")
    expect(page.locator("[data-lane=output] .share")).to_have_text("100%")
    expect(page.locator("[data-lane='new content'] .share")).to_have_text("never")
    with page.expect_websocket(lambda socket: "span=1h" in socket.url):
        page.get_by_role("button", name="1h").click()


def test_pause_resume_restart_and_stop(box, dashboard, page):
    box.detach("sleep 300")
    page.goto(dashboard.url)
    process = page.locator("#detail [data-truth=process] .value")
    button(page, "Pause").click()
    expect(process).to_have_text("paused")
    assert box.status()["process"] == "paused"
    button(page, "Resume").click()
    expect(process).to_have_text("alive")
    generation = box.status()["generation"]
    button(page, "Stop").click()
    answer(page, "Cancel")
    button(page, "Stop").click()
    page.keyboard.press("Enter")  # the safe answer has the focus
    button(page, "Restart").click()
    assert box.status()["generation"] == generation
    answer(page, "Restart")
    expect(page.locator("#facts")).to_contain_text("attempt 2")
    expect(page.locator("#facts")).to_contain_text(f"generation {box.status()['generation']}")
    button(page, "Stop").click()
    answer(page, "Stop")
    expect(page.locator("[data-group=finished] .label")).to_have_text("stopped")
    expect(page.locator("#actions button:visible")).to_have_count(0)
    assert box.kinds().count("stop_requested") == 1


def test_approve_and_reject(box, dashboard, page):
    for name in ("good", "bad"):
        box.detach("true", "--review", name=name)
    page.goto(dashboard.url)
    expect(page).to_have_title("(2) watchrun")
    button(page, "Reject").click()
    page.get_by_label("Reason").fill("it deleted the tests")
    page.keyboard.press("Enter")
    expect(page.locator("#events")).to_contain_text("rejected: it deleted the tests")
    page.locator(".row", has_text="good").click()
    button(page, "Approve").click()
    answer(page, "Approve")
    expect(page.locator("#toasts")).to_contain_text("Approved good")
    assert (box.status("good")["gate"], box.status("bad")["gate"]) == ("passed", "failed")


def test_a_stale_click_is_refused_and_explained(box, dashboard, page):
    box.detach("sleep 300")
    page.goto(dashboard.url)
    button(page, "Stop").click()
    assert box.watchrun("restart", "job").returncode == 0
    expect(page.locator("#facts")).to_contain_text("attempt 2")
    answer(page, "Stop")
    expect(page.locator(".toast")).to_contain_text(
        re.compile("Nothing was done: job was restarted")
    )
    assert box.status()["phase"] == "running"


def expect_nothing_green(page):
    expect(page.locator(".label")).to_have_text(["unknown", "unknown"])
    expect(page.locator(".row .reason")).to_contain_text("expired")
    expect(page.locator(".truth:not([data-tone=unknown])")).to_have_count(0)
    expect(page.locator("#summary")).to_have_text("1 unknown")
    expect(page.locator("#timeline")).to_have_css("filter", "grayscale(1)")


def test_a_verdict_expires_after_the_server_is_killed(stage, dashboard, page):
    job = stage.add("job")
    page.goto(dashboard.url)
    label = page.locator(".row .label")
    until(lambda: job.judge(State.PROGRESSING, lifetime=3) and label.inner_text() == "Progressing")
    dashboard.process.kill()
    expect_nothing_green(page)
    expect(page.locator("#banner")).to_contain_text("does not answer")
    expect(page).to_have_title("Offline · watchrun")
    expect(button(page, "Pause")).to_be_disabled()


@pytest.mark.parametrize("clock", ["Date", "performance"])
def test_a_verdict_expires_when_either_clock_says_so(stage, dashboard, page, clock):
    """In sleep only the wall clock moves. When that is stepped back, only the steady one."""
    job = stage.add("job")
    page.goto(dashboard.url)
    job.judge(State.PROGRESSING)
    expect(page.locator(".row .label")).to_have_text("progressing")
    dashboard.process.send_signal(signal.SIGSTOP)
    page.evaluate(f"() => {{ const t = {clock}.now() + 36e5; {clock}.now = () => t; }}")
    expect(page.locator(".row .reason")).to_contain_text(re.compile("expired (59m|1h)"))
    expect_nothing_green(page)
    expect(page.locator("#link")).to_have_text("Offline")
    job.judge(State.PROGRESSING)
    dashboard.process.send_signal(signal.SIGCONT)
    expect(page.locator(".row .label")).to_have_text("progressing")
    expect(page.locator("#banner")).to_be_hidden()


def test_a_browser_whose_clock_is_behind_expires_verdicts_on_time(stage, dashboard, page):
    job = stage.add("job")
    page.clock.install(time=time.time() - 86400)
    page.goto(dashboard.url)
    job.judge(State.PROGRESSING)
    expect(page.locator(".row .label")).to_have_text("progressing")
    dashboard.process.kill()
    expect(page.locator("#link")).to_have_text("Offline")
    page.clock.fast_forward(3600_000)
    expect(page.locator(".row .reason")).to_contain_text(re.compile("expired (59m|1h)"))


def test_the_page_finds_a_restarted_server(stage, dashboard, page, serve):
    stage.add("before").end()
    page.goto(dashboard.url)
    expect(page.locator("#link")).to_have_text("Live")
    dashboard.process.kill()
    expect(page.locator("#link")).to_have_text("Offline")
    stage.add("after").end()
    dashboard.process.wait()
    serve("--no-open", "--port", str(dashboard.port), WATCHRUN_DASHBOARD_TOKEN=dashboard.token)
    expect(page.locator(".row .name")).to_have_text(["after", "before"])


def test_hostile_text_stays_text(stage, dashboard, page):
    stage.hostile()
    page.goto(dashboard.url)
    parts = ".row .reason", "#facts", "#screen", "#evidence", "#events", "#gate-output"
    for part in (*parts, "#last-kill", "#detail .reason"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    button(page, "Stop").click()
    for part in (".row .name", "#name", ".row .command", "#detail .command", "#question"):
        expect(page.locator(part)).to_contain_text("<img src=x")
    answer(page, "Stop")
    expect(page.locator(".toast")).to_contain_text("<img src=x")
    expect(page.locator("main img, main b, dialog img, .toast img")).to_have_count(0)
    assert not re.search("[\x1b\x07\x9b\u202e]", page.locator("body").text_content())
    expect(page).to_have_title("watchrun")


def test_the_keyboard_reaches_everything_and_the_choice_stays_put(stage, dashboard, page):
    runs = [stage.add(name).judge(State.PROGRESSING) for name in ("one", "two", "three")]
    page.goto(dashboard.url)
    expect(page.locator("#name")).to_have_text("three")
    page.keyboard.press("ArrowDown")
    runs[0].judge(State.IDLE, activity=Activity.WAITING_INPUT)
    runs[1].judge(State.STALLED)
    expect(page.locator(".row .name")).to_have_text(["two", "one", "three"])
    expect(page.locator(".row", has_text="two")).to_be_focused()
    expect(page.locator("#name")).to_have_text("two")
    expect(button(page, "Pause")).to_be_enabled()  # Tab skips it while a run has just opened
    for key in ("Enter", "Tab"):
        page.keyboard.press(key)
    expect(button(page, "Pause")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.type("/thr\n")
    expect(page.locator(".row .name")).to_have_text(["three"])
    expect(page.locator("#name")).to_have_text("three")


def test_a_narrow_window_shows_one_pane_and_never_scrolls_sideways(stage, dashboard, page):
    stage.hostile()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(dashboard.url)
    overflow = "node => node.scrollWidth - node.clientWidth"
    expect(page.locator(".row")).to_be_visible()
    expect(page.locator("#detail")).to_be_hidden()
    assert [page.locator(part).evaluate(overflow) for part in ("html", "#runs")] == [0, 0]
    page.locator(".row").click()
    expect(page.locator("#screen")).to_contain_text(MARKUP)
    expect(page.locator("#runs")).to_be_hidden()
    assert [page.locator(part).evaluate(overflow) for part in ("html", "#detail")] == [0, 0]
    page.go_back()
    expect(page.locator(".row")).to_be_visible()


def test_the_theme_follows_the_system_until_it_is_chosen(dashboard, page):
    light, dark = "rgb(245, 246, 248)", "rgb(13, 15, 20)"
    page.goto(dashboard.url)
    expect(page.locator("html")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("background-color", dark)
    page.locator("#theme").click()
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", light)


def test_a_long_history_is_folded_but_can_be_searched(stage, dashboard, page):
    for number in range(120):
        stage.add(f"job-{number:03}").end()
    page.goto(dashboard.url)
    expect(page.locator(".row")).to_have_count(50)
    page.get_by_role("button", name="Show more (70 older)").click()
    expect(page.locator(".row")).to_have_count(100)
    page.get_by_label("Filter runs").fill("job-000")
    expect(page.locator(".row .name")).to_have_text(["job-000"])
