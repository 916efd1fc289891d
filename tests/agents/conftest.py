import json
import os
import socket
import subprocess
import tempfile

import pytest

from watchrun.cli.launch import prepare
from watchrun.cli.options import merge
from watchrun.core.declared import Declared, hear

VERSIONS = {
    "claude": "2.1.358 (Claude Code)",
    "codex": "codex-cli 0.177.3",
    "gemini": "0.72.0",
    "opencode": "1.19.5",
    "qwen": "0.24.4",
    "aider": "aider 0.86.2",
}


class Desk:
    """Stand-ins for the agents, which only tell their versions, and a socket for their hooks."""

    def __init__(self, root, listener):
        self.root, self.listener = root, listener
        self.heard, self.datagrams = Declared(), []
        for name, version in VERSIONS.items():
            self.program(name, f"echo '{version}'")

    def write(self, name, text):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def program(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def launch(self, *command, agent="auto", session="", **settings):
        given = merge({"agent": agent, "detach": True} | settings)
        launch, program = prepare(given, command, None, session)
        self.argv = program.argv
        return launch

    def hook(self, command, event, **env):
        """Run a hook as an agent does. Gives what it printed."""
        given = event if isinstance(event, bytes) else json.dumps(event).encode()
        done = subprocess.run(
            command, shell=True, input=given, capture_output=True, env=os.environ | env
        )
        assert (done.returncode, done.stderr) == (0, b"")
        while True:
            try:
                self.datagrams.append(self.listener.recv(1 << 16))
            except BlockingIOError:
                return done.stdout.decode()
            self.heard = hear(self.heard, self.datagrams[-1], len(self.datagrams))

    def claude_settings(self):
        assert self.argv.count("--settings") == 1
        return json.loads(self.argv[self.argv.index("--settings") + 1])


@pytest.fixture
def desk(tmp_path, monkeypatch):
    root = tmp_path / "a user's $HOME é"
    (root / "work").mkdir(parents=True)
    monkeypatch.chdir(root / "work")
    for name in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCODE_CONFIG_CONTENT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(root))
    monkeypatch.setenv("WATCHRUN_HOME", str(root / "state"))
    monkeypatch.setenv("PATH", f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as short,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener,
    ):
        listener.bind(f"{short}/notify")
        listener.setblocking(False)
        monkeypatch.setenv("WATCHRUN_SOCKET", f"{short}/notify")
        yield Desk(root, listener)
