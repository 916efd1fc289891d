import os
import stat
import time

import pytest

from harness import tool, until
from watchrun.cli.commands import run as command
from watchrun.core.model import Moment, Phase
from watchrun.core.policy import Guards, Launch
from watchrun.core.stored.files import Pids, Snapshot
from watchrun.runs.home import Home
from watchrun.sensors.files.git import Head
from watchrun.worktree.changes import changes_of, record
from watchrun.worktree.record import Span
from watchrun.worktree.store import Store

COMMIT = "c() { echo $1 >>$1; git add $1; git commit -qm $1; }; "


class Project:
    """A repository, and runs in it that have no processes: a script stands for the worker."""

    def __init__(self, box):
        self.box, self.work, self.locks = box, box.work, {}

    def sh(self, script):
        result = self.box.run("sh", "-ec", COMMIT + script)
        assert result.returncode == 0, result.stderr
        return result.stdout.decode()

    def launch(self, snapshots=True, folder="", name="job"):
        self.tick()
        folder = str((self.work / folder).resolve())
        launch = Launch(("true",), name, guards=Guards(snapshots=snapshots))
        run, lock = Home().create(launch, folder)
        self.locks[run.id] = lock, Head(folder).read()
        if snapshots:
            Store(run).begin(folder)
        self.tick()
        return run

    def end(self, run):
        lock, first = self.locks.pop(run.id)
        record(run, Span(run.meta().started, time.time(), first, Head(run.meta().cwd).read()))
        run.store(Snapshot(Moment(time.time(), 0), Phase.ENDED, 1, 1, Pids(), 0, 0))
        os.close(lock)
        self.tick()
        return changes_of(run)

    def night(self, script, **options):
        run = self.launch(**options)
        self.sh(script)
        return self.end(run)

    def tick(self):
        """Wait until a file that is written is dated after now."""
        probe, now = self.box.root / "probe", time.time()
        until(lambda: probe.touch() or probe.stat().st_ctime > now)

    def command(self, verb, *words):
        return command([verb, "job", *words])

    def files(self):
        """What each file outside a `.git` holds, and whether it is a program or a link."""
        found = {}
        for path in self.work.rglob("*"):
            if ".git" not in path.parts and not stat.S_ISDIR(mode := path.lstat().st_mode):
                data = os.readlink(path) if path.is_symlink() else path.read_bytes()
                found[str(path.relative_to(self.work))] = data, mode & 0o100
        return found


@pytest.fixture
def project(box, monkeypatch):
    tool("git")
    (box.root / "gitconfig").write_text(
        '[user]\nname = test\nemail = test@example.com\n[protocol "file"]\nallow = always\n'
    )
    box.env["GIT_CONFIG_GLOBAL"] = str(box.root / "gitconfig")
    monkeypatch.setenv("WATCHRUN_HOME", str(box.home))
    (made := Project(box)).sh("git init -qb main")
    yield made
    for lock, _ in made.locks.values():
        os.close(lock)
