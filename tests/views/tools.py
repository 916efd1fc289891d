"""The programs that these tests need, and a real dashboard to point them at."""

import contextlib
import http.client
import json
import os
import shutil
import subprocess
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest

from harness import PATIENCE, WATCHRUN

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
BROWSER_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)


def look_for(*names):
    return next(filter(None, map(shutil.which, names)), None)


def find_browser():
    chosen = os.environ.get("WATCHRUN_TEST_BROWSER")
    return look_for(*([chosen] if chosen else BROWSERS))


def required(path, advice):
    if path is None:
        (pytest.fail if os.environ.get("WATCHRUN_REQUIRE_TOOLS") == "1" else pytest.skip)(advice)
    return path


@contextlib.contextmanager
def chromium(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=BROWSER_FLAGS)


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


class Dashboard:
    def __init__(self, env, flags=("--port", "0", "--no-open")):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        self.process = subprocess.Popen([WATCHRUN, "dashboard", *flags], env=env, **pipes)
        self.url = self.process.stdout.readline().decode().strip()
        assert self.url, self.process.stderr.read()
        self.port, self.token = urlsplit(self.url).port, self.url.rpartition("=")[2]

    @contextlib.contextmanager
    def open(self, path, body=None, **headers):
        """Sends the token, unless `Authorization` is given. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            data = json.dumps(body) if isinstance(body, dict) else body
            sent = {name: value for name, value in headers.items() if value is not None}
            connection.request("GET" if body is None else "POST", path, data, sent)
            with connection.getresponse() as response:
                yield response

    def ask(self, path, body=None, **headers):
        with self.open(path, body, **headers) as response:
            return Answer(response.status, response.headers, response.read())

    @contextlib.contextmanager
    def stream(self, path):
        with self.open(path) as response:
            assert response.headers.get_content_type() == "text/event-stream"
            yield (json.loads(line[5:]) for line in response if line.startswith(b"data:"))

    def close(self):
        """What it wrote to stderr."""
        self.process.kill()
        return self.process.communicate()[1].decode()
