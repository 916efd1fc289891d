"""The file and git sensors on real folders. The test's own process plays the worker's tree."""

import os
import subprocess
import time

import pytest

from watchrun.core.stored.samples import Grade, TreeSample
from watchrun.sensors.files.git import Head
from watchrun.sensors.files.reading import Reading
from watchrun.sensors.files.sensor import FileSensor
from watchrun.system.inspection.look import Look

PROGRESS = {Grade.CONTENT, Grade.LIKELY}
WORDS = ["apple", "birch", "cedar", "dune", "ember", "fjord"]


class Watched:
    """Bytes are counted to the tree only for what is written as the worker."""

    def __init__(self, folder):
        self.folder, self.written, self.at = folder, 1, 0
        self.sensor = FileSensor(str(folder), str(folder / "state"), time.time_ns())
        self.tick()

    def write(self, name, text, mode="a", by_worker=True):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open(self.folder / name, mode) as file:
            self.written += file.write(text) * by_worker
        return self

    def tick(self):
        self.at += 1
        self.sensor.scan(progressing=False)
        look = Look(TreeSample(1, 0.0), written=self.written, stored=0)
        return self.sensor.changes(look, 0, self.at)

    def grades(self):
        return {change.grade for change in self.tick()}


def git(folder, *words):
    identity = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"]
    done = subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)
    return done.stdout.decode().strip()


def commit(folder):
    git(folder, "commit", "--allow-empty", "-m", "next")
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture
def watched(tmp_path):
    return Watched(tmp_path)


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "main")
    return tmp_path / "main"


def test_new_content_is_progress_and_is_never_quoted(watched):
    for word in WORDS:
        [change] = watched.write("out/rows.csv", f"{word},secret\n").tick()
        assert change.grade in PROGRESS
        assert change.detail == "new content in out/rows.csv"


def test_a_log_that_only_ticks_is_not(watched):
    grades = [watched.write("app.log", f"10:00:{n:02} alive\n").grades() for n in range(8)]
    assert set().union(*grades[1:]) == {Grade.MOTION}


@pytest.mark.parametrize(("name", "step"), [("alive", 0), ("app.pid", 17)])
def test_a_rewritten_pid_file_is_not(watched, name, step):
    watched.write(name, "4242\n", "w").tick()
    for n in range(4):
        watched.write(name, f"{4242 + n * step}\n", "w")
        os.utime(watched.folder / name, ns=(0, time.time_ns() + n))
        assert watched.grades() == {Grade.MOTION}


def test_an_editor_in_the_same_folder_is_not(watched):
    for word in WORDS:
        [change] = watched.write("notes.md", f"{word}\n", by_worker=False).tick()
        assert (change.grade, change.detail) == (
            Grade.MOTION,
            "notes.md changed, but not by this run",
        )


def test_moving_files_is_progress_though_it_writes_no_bytes(tmp_path):
    (tmp_path / "sorted").mkdir()
    watched = Watched(tmp_path / "sorted")
    for word in WORDS:
        (tmp_path / word).write_text(f"a picture of {word}")
        os.utime(tmp_path / word, (0, 0))
        (tmp_path / word).rename(watched.folder / word)
        assert watched.grades() == {Grade.LIKELY}


@pytest.mark.parametrize("name", [".agent/state.sqlite-wal", ".chat.history.md"])
def test_a_programs_own_hidden_records_are_only_doubtful(watched, name):
    grades = [watched.write(name, f"{word}\n").grades() for word in WORDS]
    assert set().union(*grades[1:]) == {Grade.DOUBTFUL}


def test_an_install_into_a_hidden_folder_is_progress(watched):
    for word in WORDS:
        assert watched.write(f".venv/{word}.py", f"import {word}\n").grades() <= PROGRESS


def test_a_project_inside_a_hidden_folder_is_like_any_other(tmp_path):
    (tmp_path / ".worktrees").mkdir()
    watched = Watched(tmp_path / ".worktrees")
    assert all(watched.write("rows", f"{word}\n").grades() & PROGRESS for word in WORDS)


def test_a_walk_that_takes_many_ticks_misses_nothing(tmp_path, monkeypatch):
    for budget in ("IDLE_BUDGET", "EAGER_BUDGET"):
        monkeypatch.setattr(f"watchrun.sensors.files.sensor.{budget}", 0)
    for folder in range(20):
        (tmp_path / f"d{folder}/deep").mkdir(parents=True)
        for n in range(50):
            (tmp_path / f"d{folder}/deep/{n}").touch()
    watched = Watched(tmp_path).write("d13/deep/7", "the result\n")
    details = [change.detail for _ in range(80) for change in watched.tick()]
    assert "new content in d13/deep/7" in details


def test_writes_that_go_somewhere_unseen_are_doubtful(watched):
    watched.written += 2000
    assert watched.grades() == {Grade.DOUBTFUL}
    assert watched.grades() == set()


def test_no_git_and_no_commit_yet(tmp_path, repository):
    assert Head("/").read() is None
    assert Head(str(repository)).read() == ""


def test_head_is_followed_when_packed_detached_and_in_a_worktree(repository):
    first = commit(repository)
    (repository / "inner").mkdir()
    head = Head(str(repository / "inner"))
    git(repository, "pack-refs", "--all")
    assert head.read() == first
    git(repository, "worktree", "add", "../side")
    side = repository.parent / "side"
    assert commit(side) == Head(str(side)).read() != head.read()
    git(repository, "checkout", "--detach")
    assert commit(repository) == head.read()


def test_a_commit_counts_only_if_the_run_made_it(repository):
    commit(repository)
    watched = Watched(repository)
    (repository / ".git/index.lock").touch()  # a sensor that ran git would trip on this
    assert watched.tick() == ()
    (repository / ".git/index.lock").unlink()
    commit(repository)
    assert [c.grade for c in watched.tick() if c.source == "git_head"] == [Grade.MOTION]
    commit(repository)
    watched.written += 600
    assert [c.grade for c in watched.tick() if c.source == "git_head"] == [Grade.CONTENT]


@pytest.mark.parametrize(
    ("looks", "counted"),
    [
        ([("big", 1), ("big", 2), ("big", 3), ("big", 3), ("big", 4)], [2, 4]),
        ([("a", 1), ("b", 1), None, ("c", 1)], [1, 3]),
        ([("certs", 1), None, ("certs", 2), None, None, None, ("tool", 4)], []),
        ([("big", 3), ("big", 1), ("big", 2)], []),
        ([("certs", n) for n in (1, 3, 2, 4, 5)] + [None, ("certs", 6), ("certs", 7)], []),
        ([("big", n) for n in (2, 1, 2, 3, 4, 5)], [4, 5]),
    ],
    ids=[
        "on through a file",
        "file after file",
        "lone glimpses",
        "the same part again",
        "glimpses that rise by chance",
        "further at the second try",
    ],
)
def test_reading_is_progress_only_while_it_goes_on(looks, counted):
    reading = Reading()
    found = [reading.changes([(look[0], look[1] << 20)] if look else []) for look in looks]
    assert [n for n, changes in enumerate(found) if changes] == counted


@pytest.mark.parametrize("held_open", [False, True])
def test_a_clock_set_back_shows_a_new_supervisor_no_old_file_as_new(
    tmp_path, monkeypatch, held_open
):
    old = tmp_path / "notes"
    old.write_text("apple")
    monkeypatch.setattr(time, "time_ns", lambda: old.stat().st_ctime_ns - 5 * 10**9)
    sensor = FileSensor(str(tmp_path), str(tmp_path / "state"), time.time_ns(), late=True)
    grades = set()
    for at in (1, 2, 3):
        sensor.scan(progressing=False)
        writing = frozenset([str(old)] * held_open)
        look = Look(TreeSample(1, 0.0), written=9000 + at * 9, stored=0, writing=writing)
        grades |= {change.grade for change in sensor.changes(look, 0, at)}
    assert not grades & PROGRESS


@pytest.mark.parametrize("late", [False, True])
def test_bytes_written_before_a_new_supervisor_pay_for_nothing(tmp_path, late):
    sensor = FileSensor(str(tmp_path), str(tmp_path / "state"), time.time_ns(), late=late)
    (tmp_path / "notes").write_text("apple")
    sensor.scan(progressing=False)
    [change] = sensor.changes(Look(TreeSample(1, 0.0), written=9000, stored=0), 0, 1)
    assert (change.grade in PROGRESS) is not late


def test_a_file_that_goes_back_to_what_it_held_is_counted_and_is_no_progress(watched):
    versions = ["".join(f"{word}{n} = {word}\n" for n in "abcdefghij" * 9) for word in WORDS[:2]]
    changes = [watched.write("a.py", versions[n % 2] + "#" * (n % 2), "w").tick() for n in range(6)]
    assert [change.returns for (change,) in changes] == [0, 0, 1, 2, 3, 4]
    assert {change.grade for (change,) in changes[2:]} == {Grade.MOTION}
