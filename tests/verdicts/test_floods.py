"""A reader that skips ahead in a flood loses old output, and nothing else."""

import sys
from contextlib import closing

import pytest

from harness import WATCHRUN, until
from watchrun.core.declared import Declared
from watchrun.core.messages import RunUpdate, Setup
from watchrun.core.model import Phase
from watchrun.core.policy import Launch, Policy
from watchrun.core.stored.files import Keyframe
from watchrun.core.stored.records import Kind, Record
from watchrun.core.stored.samples import Sample
from watchrun.formats import cast
from watchrun.relay.journal import Journal
from watchrun.runs.home import Home
from watchrun.runs.mirror import ScreenMirror
from watchrun.sensors.observer import Observer
from watchrun.supervisor import capture
from watchrun.supervisor.follower import Follower
from watchrun.supervisor.main import _take_over
from watchrun.system.clock import now

WIDE = "w" * 140
BLOCKS = [40, 4096, 65536]


class Flooded:
    """A run's log as the relay writes it, and a supervisor's reading of it."""

    def __init__(self, run):
        self.run, self.journal = run, Journal(run, 1 << 26)
        self.launched_at = now()
        self.reader, self.observer = run.reader(), Observer(Policy(), self.launched_at)
        self.follower = Follower(run, self.reader, self.observer, self.launched_at)
        self.journal.resize(24, 80)

    def flood(self, block=4096, last=WIDE):
        data = b"the same line again\n" * 40_000 + last.encode()
        first = len(data) % block
        self.journal.output(Kind.STDOUT, data[:first])
        for start in range(first, len(data), block):
            self.journal.output(Kind.STDOUT, data[start : start + block])
        self.journal.flush()

    def tick(self):
        self.follower.catch_up(self.launched_at)
        self.observer.sample(now(), Sample())
        return self.observer.run

    def close(self):
        self.reader.__exit__()
        self.journal.writer.close()


@pytest.fixture
def log(box):
    run, lock = Home(box.home).create(Launch(("true",), "job"), "/")
    with open(lock), closing(Flooded(run)) as log:
        yield log


@pytest.mark.parametrize("block", BLOCKS)
def test_the_end_of_a_flood_is_read_whatever_the_size_of_its_writes(log, block):
    log.flood(block, last="all done")
    assert log.tick().output.frames.skipped_at is not None
    assert log.observer.emulator.display()[-1] == "all done"


@pytest.mark.parametrize("block", BLOCKS)
def test_a_resize_within_a_flood_reaches_every_reader(log, block):
    with ScreenMirror(log.run) as opened_before:
        log.flood(block)
        log.journal.resize(40, 150)
        log.flood(block)
        assert opened_before.lines()[39] == WIDE
    assert capture.screen(log.run)[39] == WIDE
    log.tick()
    assert log.observer.emulator.display()[39] == WIDE


def lines_of(records, size=b"24 80"):
    observer = Observer(Policy(), 0.0)
    observer.record(Record(Kind.RESIZE, 0.0, size))
    observer.record(Record(Kind.TERMINAL, 0.0, b"\r\n"))
    observer.run.output.frames.end()
    for record in records:
        observer.record(record)
    observer.run.output.frames.end()
    return [line.text for line in observer.run.output.shown]


@pytest.mark.parametrize("size", [b"40 150", b"0 0"])
def test_the_logs_own_bookkeeping_does_not_cut_a_frame_in_two(size):
    records = [
        (Kind.TERMINAL, b"half a "),
        (Kind.CLOCK, b"1.5"),
        (Kind.RESIZE, size),
        (Kind.TERMINAL, b"line\r\n"),
    ]
    assert lines_of([Record(kind, 0.0, data) for kind, data in records], size) == ["half a line"]


def test_what_follows_a_gap_is_one_frame():
    written = [Record(Kind.TERMINAL, 1.0, b) for b in (b"cut\r\nshort\r\nhalf a ", b"line\r\n")]
    assert lines_of([Record(Kind.GAP, 1.0), *written]) == ["half a line"]


def test_an_export_has_one_event_for_each_real_resize(log):
    log.flood()
    log.journal.resize(40, 150)
    log.flood()
    sizes = [line.split(b'"')[3] for line in cast.export(log.run) if b',"r",' in line]
    assert sizes == [b"80x24", b"150x40"]


@pytest.mark.parametrize("told_late", [False, True])
def test_a_restart_within_a_flood_begins_a_new_attempt_once(log, told_late):
    log.flood()
    first = log.tick().started
    log.flood()
    launched_at = now()
    log.journal.note(Kind.ATTEMPT, b"2")
    log.flood()
    if told_late:
        log.tick()
    log.launched_at = launched_at
    second = log.tick()
    assert second.started > first
    log.flood()
    assert log.tick().started == second.started


def test_a_worker_that_opens_with_a_flood_is_emulated_at_its_terminals_size(box):
    script = f"import sys; print('line\\n' * 200_000 + {WIDE!r}); sys.stdin.readline()"
    box.terminal(WATCHRUN, "--name", "job", "--", sys.executable, "-c", script, size=(40, 150))
    box.until(lambda run: run["activity"] == "waiting_input")
    run = Home(box.home).find("job")
    with ScreenMirror(run) as screen:
        assert screen.lines()[38] == WIDE
    frame = until(lambda: run.load(Keyframe))
    assert (frame.rows, frame.columns) == (40, 150)


def test_a_successor_whose_samples_are_lost_takes_no_old_output_for_news(log):
    log.journal.note(Kind.ATTEMPT, b"1")
    log.journal.output(Kind.STDOUT, b"copied the users\nworking")
    log.journal.flush()
    setup = Setup(Policy(), 1 << 20, "", 1, 1, "", progress_age=100.0, replacing=True)
    update = RunUpdate(2, 1, Phase.RUNNING, log.launched_at, None, Declared(), None, ())
    observer, follower = _take_over(log.run, setup, update)
    with follower._reader:
        assert observer.sample(now(), Sample()).progress_age >= 100
