"""The page in the morning: what counts as seen, and the diff beside Approve."""

from playwright.sync_api import expect

from harness import tool
from views.staging import MARKUP
from views.tools import PHONE, answer, button
from watchrun.core.model import Gate, State


def test_only_a_run_that_a_person_opens_is_seen(stage, dashboard, page):
    totals = stage.add("claude").unproven(task="Mend the totals")
    docs = stage.add("claude").unproven(task="Write the docs")
    late = stage.add("late").judge(State.PROGRESSING)
    page.goto(f"{dashboard.url}#{late.id}")
    expect(page.locator("#name")).to_have_text("late")
    late.end(1, check=Gate.FAILED)
    expect(page).to_have_title("(3) watchrun")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#detail .task")).to_have_text("Write the docs")
    page.locator("#filter").fill("unproven totals")
    expect(page.locator(".row .task")).to_have_text(["Mend the totals"])
    page.locator(".row").click()
    expect(page.locator("[data-group=finished] .label")).to_have_text("unproven")
    assert [each.run.was_seen() for each in (totals, docs, late)] == [True, False, False]
    button(page, "Approve").click()
    answer(page, "Approve")
    expect(page.locator("#detail .label")).to_have_text("passed")


def test_the_diff_is_text_and_approve_stays_in_view_on_a_phone(box, dashboard, window):
    (box.work / "old.py").write_text("gone\n")
    box.run(tool("git"), "init")
    box.detach('rm old.py; seq 200 >sums; echo "$TEXT" >"<b>.py"', "--review", TEXT=MARKUP * 9)
    box.until(lambda run: run["attention"])
    page = window(**PHONE)
    page.goto(f"{dashboard.url}#1")
    diff = page.locator("#diff")
    titles = ["<b>.py (new) +1 -0", "old.py (deleted) +0 -1", "sums (new) +200 -0"]
    expect(diff.locator("summary")).to_have_text(titles)
    expect(diff.locator("[data-tone=bad]")).to_have_text("-gone")
    expect(diff.locator("img, b")).to_have_count(0)
    diff.get_by_text("+200", exact=True).scroll_into_view_if_needed()
    expect(button(page, "Approve")).to_be_in_viewport(ratio=1)
    assert diff.evaluate("it => it.scrollWidth <= it.clientWidth")
