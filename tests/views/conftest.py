import contextlib
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from harness import PATIENCE
from views.staging import Stage
from views.tools import DESKTOP, Dashboard, chromium, find_browser, required

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
def stage(box):
    stage = Stage(box.home)
    yield stage
    stage.close()


@pytest.fixture
def serve(box):
    """Starts a dashboard on the box's runs. None may write a word to stderr."""
    started = []

    def start(*flags, **env):
        started.append(Dashboard(box.env | env, *([flags] if flags else [])))
        return started[-1]

    yield start
    assert "".join(dashboard.close() for dashboard in started) == ""


@pytest.fixture
def dashboard(serve):
    return serve()


@pytest.fixture(scope="module")
def browser():
    advice = "Chromium is not on PATH; install it, or set WATCHRUN_TEST_BROWSER"
    with chromium(required(find_browser(), advice)) as browser:
        yield browser


@pytest.fixture
def window(browser):
    """Opens a browser window. None may raise an error, break its CSP, or ask another machine."""
    faults = []

    def open_window(**device):
        context = contexts.enter_context(browser.new_context(**device))
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda it: "Security Policy" in it.text and faults.append(it.text))
        context.on("request", lambda it: _is_local(it.url) or faults.append(it.url))
        return context.new_page()

    with contextlib.ExitStack() as contexts:
        yield open_window
    assert not faults


@pytest.fixture
def page(window):
    return window(**DESKTOP)


def _is_local(url):
    return urlsplit(url).hostname.endswith(("127.0.0.1", "localhost"))
