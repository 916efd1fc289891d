"""The page in Firefox, which Playwright cannot drive as a distribution builds it."""

import pytest

from harness import until
from views import askers
from views.tools import look_for

# Leaves what was notified where the test can read it.
RECORDS = """() => {
  localStorage.setItem("notify", "on");
  window.Notification = class extends Notification {
    constructor(title, options) {
      super(title, options);
      localStorage.setItem("raised", `${title} / ${options.body} / hidden: ${document.hidden}`);
    }
  };
}"""


@pytest.fixture
def firefox(tmp_path):
    binary = look_for("firefox-esr", "firefox") or pytest.skip("Firefox is not on PATH")
    from marionette_driver.marionette import Marionette

    # The driver deletes whatever is at the log's path, and makes a new file there.
    log = str(tmp_path / "firefox.log")
    browser = Marionette(
        app="fxdesktop", bin=binary, headless=True, port=0, gecko_log=log, workspace=str(tmp_path),
        prefs={"permissions.default.desktop-notification": 1},
    )  # fmt: skip
    try:
        browser.start_session()
        yield browser
    finally:
        browser.cleanup()


def enabled(browser, selector):
    def usable():
        found = browser.find_elements("css selector", selector)
        return next((each for each in found if each.is_displayed() and each.is_enabled()), None)

    return until(usable, what=lambda: selector)


def test_a_hidden_tab_notifies_and_the_prompts_are_answered(box, dashboard, firefox):
    firefox.navigate(dashboard.url)
    enabled(firefox, "#link[data-link=live]")
    firefox.execute_script(f"({RECORDS})()", sandbox=None)
    page = firefox.current_window_handle
    firefox.switch_to_window(firefox.open("tab")["handle"])
    firefox.switch_to_window(page, focus=False)
    box.detach(askers.ASKS)
    raised = until(lambda: firefox.execute_script("return localStorage.raised", sandbox=None))
    assert raised == "job: needs input / Delete it? [y/N] / hidden: true"
    assert firefox.title == "(1) watchrun"

    firefox.switch_to_window(page)
    enabled(firefox, "#choices button:first-child").click()
    assert box.until_lines("heard") == ["y"]

    firefox.set_window_rect(width=500, height=800)  # as narrow as Firefox goes
    box.detach(askers.ASKS_FOR_A_PASSWORD, name="login", python=True)
    firefox.navigate(f"http://127.0.0.1:{dashboard.port}/#2")
    enabled(firefox, "#reply[type=password]").send_keys(askers.SECRET)
    enabled(firefox, "#send").click()
    assert len(box.until_lines("heard", 2)[1]) == 64
