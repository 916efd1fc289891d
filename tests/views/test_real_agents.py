"""A real agent's permission menu, answered from a browser. $WATCHRUN_BENCH_TOOLS may hold them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from harness import until
from views.tools import DESKTOP, PHONE

HERE = Path(__file__).resolve().parent


@pytest.fixture
def start(box):
    """Gives the agent's project. No agent is a required tool, so a missing one is a skip."""
    started = []

    def start_agent(name):
        env = box.env | {"PYTHONPATH": str(HERE.parents[1])}
        argv = [sys.executable, "-P", HERE / "real_agent.py", name, box.root]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen(argv, env=env, text=True, **pipes))
        said = started[-1].stdout.readline().strip()
        if said.startswith("no "):
            pytest.skip(f"there is {said}")
        assert said == "started"
        return box.root / "project"

    yield start_agent
    for process in started:
        process.communicate()


@pytest.mark.parametrize(
    ("agent", "device", "yes"),
    [
        ("claude", DESKTOP, "^Yes$"),
        ("codex", PHONE, "proceed"),
        ("gemini", PHONE, "session"),
        ("opencode", PHONE, "once"),
    ],
    ids=["claude-desktop", "codex-phone", "gemini-phone", "opencode-phone"],
)
def test_a_permission_is_given_by_its_button(start, dashboard, window, agent, device, yes):
    project = start(agent)
    page = window(**device)
    page.goto(f"{dashboard.url}#1")
    choice = page.locator("#choices").get_by_role("button", name=re.compile(yes))
    expect(choice).to_be_visible(timeout=90_000)
    expect(page.locator("#screen")).to_contain_text("touch approved")
    assert not (project / "approved").exists()
    choice.tap() if device is PHONE else choice.click()
    until((project / "approved").exists)
    expect(page.locator("#screen")).to_contain_text("That is done.")
