"""Answering real workers from a real browser, and being told that they ask."""

import hashlib
import re

import pytest
from playwright.sync_api import expect

from harness import until
from views import askers
from views.askers import ask, prompt
from views.tools import DESKTOP, PHONE, Tunnel, answer, button
from watchrun.core.model import Activity, Prompt, State

both_widths = pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])

# Playwright keeps every tab visible. test_firefox.py has one that is really hidden.
HIDES_AND_RECORDS = """
Object.defineProperty(document, "hidden", { get: () => window.concealed ?? false });
window.raised = [];
window.Notification = class extends Notification {
  static permission = "granted";
  static requestPermission = async () => "granted";
  constructor(...given) { super(...given); raised.push(this); }
  close() { this.closed = true; }
};
"""


def press(page, name):
    """With a thumb, on a phone: so it has to be big enough, and need no scrolling sideways."""
    target = page.locator("#detail").get_by_role("button", name=name, exact=True)
    if page.viewport_size != PHONE["viewport"]:
        return target.click()
    expect(target).to_be_enabled()
    place = target.bounding_box()
    assert min(place["width"], place["height"]) >= 44
    assert 0 <= place["x"] <= place["x"] + place["width"] <= 320
    target.tap()


def until_shown(page, asked):
    expect(page.locator("#answer")).to_have_attribute("data-prompt", asked["id"])


def answer_elsewhere(box):
    """Gives the next prompt."""
    old = box.status()["prompt"]
    box.tell("send", "n", "--enter")
    return box.until(lambda run: run["prompt"] and run["prompt"]["id"] != old["id"])["prompt"]


@both_widths
def test_a_line_prompt_by_button_and_by_text(box, dashboard, window, device):
    box.detach(askers.ASKS)
    page = window(**device)
    page.goto(f"{dashboard.url}#1")
    expect(page.locator("#asked")).to_contain_text("Delete it?")
    expect(page.locator("#screen .cursor")).to_have_count(1)
    press(page, "No")
    assert box.until_lines("heard") == ["n"]
    until_shown(page, box.until(lambda run: run["prompt"])["prompt"])
    page.get_by_role("textbox", name="Answer").fill("only <Esc> \\r the logs, né")
    press(page, "Send")
    assert box.until_lines("heard", 2) == ["n", "only <Esc> \\r the logs, né"]
    press(page, "Ctrl-C")
    expect(page.locator("#detail .label")).to_have_text("stopped")


@both_widths
def test_a_password_is_masked_and_stored_nowhere(box, dashboard, window, device):
    box.detach(askers.ASKS_FOR_A_PASSWORD, python=True)
    page = window(**device)
    page.goto(f"{dashboard.url}#1")
    field = page.locator("#reply")
    expect(field).to_have_attribute("type", "password")
    field.fill(askers.SECRET)
    press(page, "Send")
    assert box.until_lines("heard") == [hashlib.sha256(askers.SECRET.encode()).hexdigest()]
    expect(page.locator("#asked")).to_contain_text("your name")
    expect(field).to_have_attribute("type", "text")
    expect(field).to_have_value("")
    kept = page.content() + page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert "horse" not in kept + page.url
    assert b"horse" not in box.stored()


def test_a_half_typed_password_never_comes_into_view(box, dashboard, page):
    box.detach(askers.ASKS_FOR_A_PASSWORD, python=True)
    page.goto(dashboard.url)
    page.locator("#reply[type=password]").fill(askers.SECRET)
    box.tell("send", "another", "--enter")
    expect(page.locator("#asked")).to_contain_text("your name")
    expect(page.locator("#reply")).to_have_attribute("type", "password")
    expect(page.get_by_role("button", name="Use it here")).to_be_hidden()
    press(page, "Clear it")
    expect(page.locator("#reply[type=text]")).to_have_value("")


@pytest.mark.parametrize(
    ("device", "presses"),
    [(DESKTOP, ["nowhere"]), (PHONE, ["Down", "Down", "Enter"]), (PHONE, ["Down", "nowhere"])],
    ids=["choice", "arrows", "both"],
)
def test_a_full_screen_menu(box, dashboard, window, device, presses):
    box.detach(askers.SHOWS_A_MENU, python=True)
    page = window(**device)
    page.goto(f"{dashboard.url}#1")
    expect(page.locator("#choices button")).to_have_text(["staging", "production", "nowhere"])
    pointed = page.locator("#screen span", has_text="> staging")
    expect(pointed).to_have_css("color", "rgb(74, 210, 149)")
    for name in presses:
        press(page, name)
    assert box.until_lines("heard") == ["nowhere"]


def test_text_that_was_begun_for_one_question_is_not_sent_to_the_next(box, dashboard, page):
    box.detach(askers.ASKS)
    page.goto(dashboard.url)
    expect(page.get_by_role("button", name="Send")).to_be_enabled()
    page.locator("#reply").press_sequentially("y")
    until_shown(page, answer_elsewhere(box))
    page.locator("#reply").press_sequentially("es")
    page.get_by_role("button", name="Send").dblclick()
    press(page, "Enter")
    expect(page.locator(".toast")).to_contain_text(["nothing was sent"] * 3)
    assert box.lines("heard") == ["n"]
    press(page, "Use it here")
    press(page, "Send")
    assert box.until_lines("heard", 2) == ["n", "yes"]


def test_an_answer_that_is_held_up_on_its_way_is_refused(box, dashboard, page):
    held = []
    box.detach(askers.ASKS)
    page.route("**/send", lambda route: held.append(route))
    page.goto(dashboard.url)
    press(page, "Yes")
    answer_elsewhere(box)
    until(lambda: page.wait_for_timeout(1) or held)[0].continue_()
    expect(page.locator(".toast")).to_contain_text("Nothing was typed")
    assert box.lines("heard") == ["n"]


def test_the_enter_after_a_letter_does_not_answer_the_next_question(box, dashboard, page):
    box.detach(askers.ASKS_FOR_ONE_KEY, python=True)
    page.goto(dashboard.url)
    press(page, "Yes")
    expect(page.locator("#asked")).to_contain_text("Wipe the disk?")
    page.locator("#reply").fill("no")
    press(page, "Send")
    expect(page.locator(".toast")).to_contain_text("only the first key")
    expect(page.locator("#asked")).to_contain_text("Go on?")
    assert box.until_lines("heard", 2) == ["'y'", "'n'"]


def test_keys_reach_a_run_only_in_the_typing_mode(box, dashboard, page):
    keys = box.work / "keys"
    box.detach(askers.TAKES_ANY_KEY, python=True)
    page.goto(dashboard.url)
    page.get_by_text("listening", exact=True).click()
    page.keyboard.type("no")
    press(page, "Type freely")
    page.keyboard.type("j/ and more")
    for key in ("Escape", "ArrowUp", "Tab", "Control+c", "Enter", "Control+]", "x", " ", "Enter"):
        page.keyboard.press(key)
    wanted = b"j/ and more\x1b\x1b[A\t\x03\r"
    until(lambda: keys.read_bytes() == wanted, what=keys.read_bytes)
    press(page, "Type freely")
    press(page, "Stop typing")
    page.keyboard.type(" \nx")
    press(page, "Type freely")
    box.tell("pause")
    box.tell("resume")
    expect(page.get_by_role("button", name="Type freely")).to_be_visible()
    page.keyboard.type("a/b")
    expect(page.locator("#filter")).to_have_value("")
    assert keys.read_bytes() == wanted


def test_the_choice_that_is_tapped_is_the_one_that_arrives(box, dashboard, window):
    ask(box, "q.select('Where?', ['dev', q.Separator(), 'staging', 'production']).ask()")
    page = window(**PHONE)
    page.goto(f"{dashboard.url}#1")
    expect(page.locator("#choices button")).to_have_text(["dev", "staging", "production"])
    press(page, "staging")
    assert box.until_lines("heard") == ["staging"]


def test_the_enter_key_sends_the_text_and_each_question_gets_its_own_field(box, dashboard, window):
    listed = "1. Fixed the totals\\n2. Added a test\\nCommit message: "
    asks = f"input('Overwrite? [Y/n] '), input('Defaults? [Y/n] '), input('{listed}')"
    box.detach(f"print([{asks}], file=open('heard', 'a'))", python=True)
    page = window(**PHONE)
    page.goto(f"{dashboard.url}#1")
    page.locator("#reply").fill("nx")
    press(page, "Backspace")
    press(page, "Enter")
    expect(page.locator("#asked")).to_have_text("Defaults? [Y/n]")
    press(page, "Enter")
    expect(page.locator("#asked")).to_have_text("Commit message:")
    expect(page.locator("#choices button")).to_have_count(0)
    page.locator("#reply").fill("ก" * 1500)
    press(page, "Send")
    expect(page.locator(".toast")).to_contain_text("the line has 4,500 bytes")
    expect(page.locator("#reply")).to_have_value("ก" * 1500)
    page.locator("#reply").fill("Totals")
    page.keyboard.press("Enter")
    assert box.until_lines("heard") == ["['n', '', 'Totals']"]


@pytest.mark.parametrize(
    "call",
    [
        "q.checkbox('Which?', ['red', 'green', 'blue']).ask()",
        "c.multiselect({message: 'Which?', options: [{value: 'red'}, {value: 'green'},"
        " {value: 'blue'}]})",
    ],
    ids=["questionary", "clack"],
)
def test_boxes_are_ticked_on_a_phone(box, dashboard, window, call):
    ask(box, call)
    page = window(**PHONE)
    page.goto(f"{dashboard.url}#1")
    for name in ("Space", "Down", "Down", "Space", "Enter"):
        press(page, name)
    assert box.until_lines("heard") in (["['red', 'blue']"], ["red,blue"])


def test_a_librarys_password_stays_masked_and_whole_while_typing_freely(box, dashboard, page):
    ask(box, "q.password('Mot de passe ?').ask()", "q.text('Name').ask()")
    page.goto(dashboard.url)
    field, asked = page.locator("#reply"), prompt(box)
    until_shown(page, asked)
    press(page, "Type freely")
    page.keyboard.type("ab")
    field.press_sequentially("c/")
    expect(field).to_have_attribute("type", "password")
    until_shown(page, prompt(box, after=asked))
    page.keyboard.type("d")
    expect(page.locator("#reply[type=password]")).to_have_value("c/d")
    page.get_by_role("button", name="Send").dblclick()
    expect(page.locator("#asked")).to_contain_text("Name")
    assert box.lines("heard") == ["abc/d"]
    expect(field).to_have_attribute("type", "text")
    press(page, "Hide")
    expect(field).to_have_attribute("type", "password")


def test_what_a_dead_key_or_an_input_method_makes_arrives_once(box, dashboard, page):
    box.detach(askers.TAKES_ANY_KEY, python=True)
    page.goto(dashboard.url)
    expect(page.locator("#screen")).to_contain_text("listening")
    press(page, "Type freely")
    page.keyboard.type("caf")
    page.keyboard.insert_text("é")
    page.locator("#screen").click()
    browser = page.context.new_cdp_session(page)
    browser.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
    browser.send("Input.insertText", {"text": "你"})
    page.keyboard.press("Enter")
    keys = box.work / "keys"
    until(lambda: keys.read_bytes() == "café你\r".encode(), what=keys.read_bytes)


def test_a_paste_keeps_its_indentation_and_ctrl_c_arrives_after_it(box, dashboard, page):
    keys, code = box.work / "keys", "if x:\n    y\x1b[201~\n"
    box.detach("print(end='\\033[?2004h', flush=True)" + askers.TAKES_ANY_KEY, python=True)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(dashboard.url)
    expect(page.locator("#screen")).to_contain_text("listening")
    press(page, "Type freely")
    page.evaluate("(text) => navigator.clipboard.writeText(text)", code)
    for target in ("#screen", "#reply"):
        page.locator(target).press("ControlOrMeta+v")
        page.keyboard.press("Control+c")
    wanted = b"\x1b[200~if x:\r    y[201~\r\x1b[201~\x03" * 2
    until(lambda: keys.read_bytes() == wanted, what=keys.read_bytes)


def test_a_question_and_its_draft_outlast_work_in_the_background(box, dashboard, page):
    box.detach(askers.ASKS_WHILE_IT_WORKS, python=True)
    page.goto(dashboard.url)
    until_shown(page, prompt(box))
    page.locator("#reply[type=password]").press_sequentially("one")
    askers.set_to_work(box)
    expect(page.locator("#detail .label")).to_have_text("progressing")
    page.keyboard.type("/two")
    expect(page.locator("#filter")).to_have_value("")
    press(page, "Send")
    assert box.until_lines("heard") == ["one/two"]


def test_a_draft_and_the_focus_outlast_their_question(box, dashboard, page):
    box.detach("printf 'Path: '; read -r it; sleep 300")
    page.goto(dashboard.url)
    page.locator("#reply").click()
    page.keyboard.type("usr")
    box.tell("send", "other", "--enter")
    expect(page.locator("#asked")).to_have_text(re.compile("No question is known to wait"))
    page.keyboard.type("/bin")
    expect(page.locator("#reply")).to_have_value("usr/bin")


def test_approve_asks_first_while_the_worker_asks(box, dashboard, page):
    box.detach(askers.ASKS, "--review")
    page.goto(dashboard.url)
    expect(page.locator("#asked")).to_contain_text("Delete it?")
    button(page, "Approve").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("final review.*Delete it"))
    assert box.status()["review"] == "pending"
    answer(page, "Approve")
    box.until(lambda run: run["review"] == "passed")


def test_back_closes_a_question_about_the_run_that_it_leaves(box, dashboard, page):
    box.detach(askers.ASKS, "--review")
    page.goto(dashboard.url)
    page.locator(".row").click()
    button(page, "Approve").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert box.status()["review"] == "pending"


def test_no_tap_that_follows_the_opening_of_a_run_decides_its_review(box, dashboard, window):
    box.detach("true", "--review")
    box.until(lambda run: run["attention"])
    page = window(**PHONE)
    page.goto(dashboard.url)
    opens = "(row) => (row.click(), document.querySelector('[data-verb=approve]').disabled)"
    assert page.locator(".row").evaluate(opens)
    press(page, "Approve")
    expect(page.get_by_role("dialog")).to_contain_text("final review")
    assert box.status()["review"] == "pending"


def test_an_early_approval_says_when_the_work_has_finished(box, dashboard, page):
    box.detach("mkfifo fifo; cat fifo", "--review")
    page.goto(dashboard.url)
    press(page, "Approve")
    expect(page.get_by_role("dialog")).to_contain_text("before its work is finished")
    box.release()
    expect(page.get_by_role("dialog")).to_contain_text("has finished meanwhile")


@pytest.mark.parametrize("key", [" ", "ArrowDown"])
def test_a_double_tap_on_a_key_does_not_answer_the_next_question(box, dashboard, page, key):
    box.detach(askers.ASKS_FOR_ANY_KEY, python=True)
    page.goto(dashboard.url)
    target = page.locator(f"#keypad [data-key='{key}']")
    # In one step, since a key is enabled before the page first draws it, and ignores a tap after.
    taps = "(it) => it.checkVisibility() && !it.disabled && (it.click(), it.click(), true)"
    until(lambda: target.evaluate(taps))
    expect(page.locator(".toast")).to_contain_text("Nothing was typed")
    assert len(box.until_lines("heard")) == 1


def test_each_run_keeps_its_own_draft(box, dashboard, window):
    for name in ("one", "two"):
        box.detach(askers.ASKS, name=name)
    page = window(**PHONE)
    page.goto(dashboard.url)
    for name, kept in ("one", ""), ("two", ""), ("one", "for one"), ("two", "for two"):
        page.locator(f".row:has(.name:text-is('{name}'))").tap()
        expect(page.locator("#name")).to_have_text(name)
        expect(page.locator("#reply")).to_have_value(kept)
        page.locator("#reply").fill(f"for {name}")
        page.locator("#back").tap()
    assert "for one" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_the_field_is_masked_by_the_time_that_the_screen_asks_for_a_secret(box, dashboard, page):
    box.detach("import getpass; input('User: '); getpass.getpass('Say it: ')", python=True)
    page.goto(dashboard.url)
    press(page, "Type freely")
    page.locator("#reply[type=text]").fill("bob")
    press(page, "Send")
    once_asked = """() => document.querySelector("#screen").textContent.includes("Say it")
        && document.querySelector("#reply").type"""
    assert until(lambda: page.evaluate(once_asked)) == "password"


def test_through_a_forwarded_port(box, dashboard, page):
    box.detach(askers.ASKS)
    with Tunnel() as tunnel:
        tunnel.target = dashboard.port
        page.goto(f"http://localhost:{tunnel.port}/?token={dashboard.token}")
        press(page, "Yes")
        assert box.until_lines("heard") == ["y"]


def test_a_link_without_a_token_opens_its_run_once_the_phone_has_signed_in(box, serve, window):
    box.detach(askers.ASKS)
    box.detach("sleep 300", name="newer")
    with Tunnel() as tunnel:
        public = f"http://laptop.localhost:{tunnel.port}/runs"
        dashboard = serve("--no-open", "--port", "0", "--public-url", public)
        tunnel.target = dashboard.port
        page = window(**PHONE)
        assert page.goto(f"{public}/#1").status == 401
        for pasted in ("wrong", dashboard.url):
            page.get_by_label("Link or token").fill(pasted)
            with page.expect_navigation():
                page.get_by_role("button", name="Open").tap()
        expect(page.locator("#name")).to_have_text("job")
        later = page.context.new_page()
        later.goto(f"{public}#1")
        press(later, "No")
        assert box.until_lines("heard") == ["n"]


def test_ten_tabs_work_at_once(box, dashboard, page):
    box.detach(askers.ASKS)
    tabs = [page, *(page.context.new_page() for _ in range(9))]
    for tab in tabs:
        tab.goto(dashboard.url)
        expect(tab.locator("#screen")).to_contain_text("Delete it?")
    press(tabs[-1], "No")
    for tab in tabs:
        expect(tab.locator("#screen")).to_contain_text("[y/N] n")


def test_a_hidden_tab_counts_and_notifies(stage, dashboard, page):
    def asks(run, text):
        run.judge(State.IDLE, activity=Activity.WAITING_INPUT, prompt=Prompt(text, text))

    old, job = stage.add("old"), stage.add("job").judge(State.PROGRESSING)
    stage.add("newer").end()
    page.add_init_script(HIDES_AND_RECORDS)
    asks(old, "Asked before the page was opened?")
    page.goto(f"{dashboard.url}#3")
    expect(page).to_have_title("(1) watchrun")
    page.get_by_role("button", name=re.compile("Notify me")).click()
    expect(page.locator("#bell")).to_have_attribute("aria-pressed", "true")
    page.evaluate("window.concealed = true")
    asks(job, "Delete it?")
    expect(page).to_have_title("(2) watchrun")
    raised = until(lambda: page.evaluate("raised.map((it) => [it.title, it.body])"))
    assert raised == [["job: needs input", "Delete it?"]]
    page.evaluate("window.concealed = false; raised[0].dispatchEvent(new Event('click'))")
    expect(page.locator("#name")).to_have_text("job")
    job.judge(State.PROGRESSING)
    until(lambda: page.evaluate("raised[0].closed"))
