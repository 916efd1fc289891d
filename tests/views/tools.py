"""The programs that these tests need, and a real dashboard to point them at."""

import contextlib
import http.client
import json
import os
import shutil
import socket
import socketserver
import subprocess
import threading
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
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}


def button(page, name):
    return page.locator("#actions").get_by_role("button", name=name)


def answer(page, name):
    page.get_by_role("dialog").get_by_role("button", name=name).click()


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


class Tunnel(socketserver.ThreadingTCPServer):
    """Forwards a port of its own to `target`, byte for byte, as `ssh -L` does."""

    daemon_threads = True
    target = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, near, _):
        with socket.create_connection(("127.0.0.1", self.target)) as far:
            back = threading.Thread(target=_copy, args=(far, near), daemon=True)
            back.start()
            _copy(near, far)
            back.join()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
