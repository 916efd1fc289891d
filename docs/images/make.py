"""Makes dashboard.png, phone.png and top.png from real runs: `python docs/images/make.py`.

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
from base64 import b64encode
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from harness import Box  # noqa: E402
from views.tools import PHONE, Dashboard, chromium, find_browser  # noqa: E402
from watchrun.runs.home import Home  # noqa: E402
from watchrun.views.live.board import Board  # noqa: E402
from watchrun.views.top.app import Top  # noqa: E402

HISTORY = 75  # seconds for the timeline to fill
RUNS = (
    ("lint", [], "lint.py"),
    ("train-ranker", [], "train.py"),
    ("summarise", [], "summarise.py"),
    ("fix-flaky-test", ["--gate", "python lint.py", "--review"], "fix.py"),
    ("refactor-billing", ["--stall-after", "20s"], "agent.py"),
    ("migrate-db", [], "migrate.py"),
)


def launch(box):
    project = box.root / "code" / "shop"
    project.mkdir(parents=True)
    box.work = project
    box.run("git", "init")
    for name, flags, script in RUNS:
        (project / script).symlink_to(HERE / "workers.py")
        launched = box.watchrun("--detach", "--name", name, *flags, "--", "python", script)
        assert launched.returncode == 0, launched.stderr


def picture_dashboard(browser, url):
    page = browser.new_page(viewport={"width": 1360, "height": 940}, device_scale_factor=1.5)
    page.goto(url)
    page.locator(".row", has_text="refactor-billing").click()
    page.locator(".lane").first.wait_for()
    page.locator("[data-verb=stop]:enabled").wait_for()
    page.screenshot(path=HERE / "dashboard.png")


def picture_phone(browser, url):
    """The list, a question and a report, side by side."""
    phone = PHONE | {"viewport": {"width": 375, "height": 760}}
    page = browser.new_page(**phone, device_scale_factor=2, color_scheme="dark")
    page.goto(url)
    page.locator(".row").first.wait_for()
    shots = [page.screenshot()]
    page.locator(".row", has_text="migrate-db").tap()
    page.locator("#choices button:enabled").first.wait_for()
    shots.append(page.screenshot())
    page.go_back()
    page.locator(".row", has_text="fix-flaky-test").tap()
    page.get_by_role("button", name="Report").tap()
    folder = page.locator("#report code", has_text="code/shop")  # without the scratch home
    folder.evaluate("it => it.textContent = '~/code/shop'")
    page.locator("[data-verb=approve]:enabled").wait_for()
    shots.append(page.screenshot())
    images = (f'<img src="data:image/png;base64,{b64encode(shot).decode()}">' for shot in shots)
    style = (
        "<style>div { display: inline-flex; gap: 24px } img { width: 375px; border-radius: 18px }"
    )
    sheet = browser.new_page(device_scale_factor=1.5)
    sheet.set_content(f"{style}</style><div>{''.join(images)}</div>")
    sheet.locator("div").screenshot(path=HERE / "phone.png", omit_background=True)


async def draw_top(home):
    app = Top(Board(home))
    async with app.run_test(size=(142, 50)) as pilot:
        await pilot.pause(2)
        await pilot.press("down")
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
        box.until(lambda run: run["prompt"], "migrate-db")
        svg = asyncio.run(draw_top(Home(box.home)))
        with contextlib.closing(Dashboard(box.env)) as dashboard, chromium(executable) as browser:
            picture_dashboard(browser, dashboard.url)
            picture_phone(browser, dashboard.url)
            picture_top(browser, svg)


if __name__ == "__main__":
    main()
