"""A loopback stand-in for a service, which refuses what the real one's documentation refuses."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


def slack(body):
    return (200, "ok") if body.get("text") or body.get("attachments") else (400, "no_text")


def discord(body):
    if not body.get("content") and not body.get("embeds"):
        return 400, '{"message": "Cannot send an empty message", "code": 50006}'
    return (204, "") if len(body.get("content", "")) <= 2000 else (400, "Invalid Form Body")


def ntfy(body):
    fits = body.get("topic") and len(body.get("message", "").encode()) <= 4096
    return (200, "{}") if fits else (400, '{"code": 40009, "error": "invalid topic"}')


@pytest.fixture
def serve():
    """Gives a server. `answer` makes its status, words and headers from a request's JSON."""
    servers = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

        def do_GET(self):
            self.answer(None)

        def answer(self, body):
            status, words, *headers = self.server.answer(body)
            post = SimpleNamespace(body=body, headers=self.headers, path=self.path, status=status)
            self.server.posts.append(post)
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(words.encode())

        def log_message(self, *_):
            pass

    def start(answer=lambda _: (200, "ok")):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.answer = {"slack": slack, "discord": discord, "ntfy": ntfy}.get(answer, answer)
        server.posts, server.host = [], f"127.0.0.1:{server.server_port}"
        server.taken = lambda: [post.body for post in server.posts if post.status < 300]
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
