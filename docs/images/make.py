"""Makes dashboard.png and top.png from real runs: `python docs/images/make.py`.

It needs the test extra and Chromium, and takes about a minute and a half.
"""

import asyncio
import contextlib
import os
import re
import socket
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from harness import Box  # noqa: E402
from views.tools import Dashboard, chromium, find_browser  # noqa: E402
from watchrun.runs.home import Home  # noqa: E402
from watchrun.views.board import Board  # noqa: E402
from watchrun.views.top.app import Top  # noqa: E402

HISTORY = 75  # seconds for the timeline to fill
RUNS = (
    ("lint", [], "lint.py"),
    ("train-ranker", [], "train.py"),
    ("summarise", [], "summarise.py"),
    ("fix-flaky-test", ["--gate", "true", "--review"], "fix.py"),
    ("migrate-db", [], "migrate.py"),
    ("refactor-billing", ["--stall-after", "20s"], "agent.py"),
)


def launch(box):
    project = box.root / "code" / "shop"
    (project / ".git").mkdir(parents=True)
    box.work = project
    for name, flags, script in RUNS:
        (project / script).symlink_to(HERE / "workers.py")
        launched = box.watchrun("--detach", "--name", name, *flags, "--", "python", script)
        assert launched.returncode == 0, launched.stderr


def picture_dashboard(browser, url):
    page = browser.new_page(viewport={"width": 1360, "height": 940}, device_scale_factor=1.5)
    page.goto(url)
    page.locator(".lane").first.wait_for()
    page.screenshot(path=HERE / "dashboard.png")


async def draw_top(home):
    app = Top(Board(home))
    async with app.run_test(size=(142, 46)) as pilot:
        await pilot.pause(2)
        return app.export_screenshot(title="watchrun top")


def picture_top(browser, svg):
    """As a PNG, because the SVG would fetch its font from a CDN."""
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    page = browser.new_page(viewport={"width": 1800, "height": 1200})
    page.set_content(svg.replace("Fira Code", "Menlo, DejaVu Sans Mono"))
    page.locator("svg").screenshot(path=HERE / "top.png", omit_background=True)


def main():
    executable = find_browser() or sys.exit("Chromium is not on PATH")
    with (
        tempfile.TemporaryDirectory() as root,
        contextlib.closing(Box(Path(root).resolve())) as box,
        socket.create_server(("127.0.0.1", 0)) as model,  # it never answers
    ):
        os.environ["HOME"] = box.env["HOME"] = str(box.root)  # so the folder reads ~/code/shop
        os.environ.pop("NO_COLOR", None)
        box.env["MODEL_PORT"] = str(model.getsockname()[1])
        launch(box)
        time.sleep(HISTORY)
        box.until_state("stalled", "refactor-billing")
        svg = asyncio.run(draw_top(Home(box.home)))
        with contextlib.closing(Dashboard(box.env)) as dashboard, chromium(executable) as browser:
            picture_dashboard(browser, dashboard.url)
            picture_top(browser, svg)


if __name__ == "__main__":
    main()
