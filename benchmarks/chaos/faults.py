"""The faults that a run must come through, in the same phase and with the same worker."""

import contextlib
import errno
import os
import random
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
import psutil

from watchrun.core.lifecycle.inputs import Verb
from watchrun.core.model import State
from watchrun.core.stored.files import Pids
from watchrun.runs.control import Refused
from watchrun.runs.sockets import CONTROL, NOTIFY

from ..verdicts.processes import running
from . import phases
from .phases import Stage
from .subject import NAME, PATIENCE, STALL_AFTER, Subject
from .violation import Broken, require

Fault = Callable[[Subject, Stage, random.Random], None]

DAY = 86400
STEPS = (-400 * DAY, -3600, -30, -2, 2, 30, 3600, 400 * DAY)
READERS = (("why", NAME), ("logs", NAME), ("events", NAME), ("check", NAME), ("status",))
NEAR_MISSES = (
    b"\n", b"{}\n", b"[]\n", b"null\n", b'{"type":"Command"}\n', b'{"type":"Command","verb":"sto',
    b'{"type":"Command","verb":"explode"}\n', b'{"type":"Exited","code":0}\n',
    b'{"type":"GateFinished","status":0}\n', b'{"type":"Typed","keys":7}\n',
    b'{"type":"Command","verb":"stop","generation":"1"}\n', b"[" * 50_000 + b"\n",
    b'{"type":"Command","verb":"stop","generation":-%s}\n' % (b"9" * 400),
    b'{"type":"Command","verb":"stop","generation":0,"reason":"\\ud800\xff"}\n',
    b"GET / HTTP/1.1\r\n\r\n",
)  # fmt: skip
NONSENSE = (
    b"", b"=", b"\0" * 100, b"WATCHDOG=1", b"WATCHDOG=trigger", b"PROGRESS", b"STOPPING=1",
    b"STATUS=\xff\xfe\x1b[2J\x1b]0;x\x07", b"EXTEND_TIMEOUT_USEC=-1", b"EXTEND_TIMEOUT_USEC=nan",
    "EXTEND_TIMEOUT_USEC=²".encode(), b"\n" * 4000,
)  # fmt: skip


def lasting(dice: random.Random) -> float:
    """Mostly brief; at times long enough for a blinded supervisor to call a stall and act."""
    return dice.uniform(1.5, 2.5) * STALL_AFTER if dice.random() < 0.2 else dice.uniform(0.05, 0.8)


# Processes.


@contextlib.contextmanager
def stopped(process: psutil.Process) -> Iterator[None]:
    process.suspend()
    try:
        yield
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.resume()


def kill_supervisor(subject: Subject, _: Stage, __: random.Random) -> None:
    supervisor = subject.process("supervisor")
    supervisor.kill()
    subject.until(lambda: not running(supervisor), "the supervisor to die")
    subject.process("supervisor")


def stop(role: str, subject: Subject, _: Stage, dice: random.Random) -> None:
    with stopped(subject.process(role)):
        subject.watch(lasting(dice))


def hang_supervisor(subject: Subject, _: Stage, __: random.Random) -> None:
    with stopped(supervisor := subject.process("supervisor")):
        subject.until(lambda: not running(supervisor), "the supervisor to be replaced")


def hang_keeper(subject: Subject, _: Stage, __: random.Random) -> None:
    def expired() -> bool:
        run = subject.status()
        return run.verdict.state is State.UNKNOWN and subject.expires_in(run) <= 0

    with stopped(subject.process("keeper")):
        subject.until(expired, "the verdict to expire", Broken.GREEN, patience=30)


# Commands.


def _at_once(*acts: Callable[[], Refused | None]) -> list[Refused | None]:
    line = threading.Barrier(len(acts))

    def race(act: Callable[[], Refused | None]) -> Refused | None:
        line.wait()
        return act()

    with ThreadPoolExecutor(len(acts)) as pool:
        return list(pool.map(race, acts))


def race_commands(subject: Subject, stage: Stage, dice: random.Random) -> None:
    """These may move the run, so it is brought back to its stage with a new worker."""
    generation, subject.may_progress = subject.status().generation, True
    free = dice.choices([Verb.PAUSE, Verb.RESUME, Verb.RELOAD, Verb.RESTART], k=dice.randint(0, 6))
    acts: list[Callable[[], Refused | None]] = [partial(subject.ask, Verb.RESTART, generation)] * 3
    acts += [partial(subject.ask, verb) for verb in free]
    if stage is Stage.RESTARTING:
        acts.append(partial(subject.order, "work"))  # the worker's exit joins the race
    won = _at_once(*acts)[:3].count(None)
    require(won <= 1, Broken.FENCE, f"{won} restarts of generation {generation} were carried out")
    phases.start_afresh(subject)
    phases.enter(subject, stage)


def stale_commands(subject: Subject, _: Stage, dice: random.Random) -> None:
    past = dice.randrange(subject.status().generation)
    answers = _at_once(*(partial(subject.ask, verb, past) for verb in Verb))
    for verb, refusal in zip(Verb, answers, strict=True):
        require(refusal and refusal.stale, Broken.FENCE, f"a stale {verb} got: {refusal}")


# Storage and the clock.


def read_everything(subject: Subject, dice: random.Random) -> None:
    subject.printed_status()
    subject.command(*dice.choice(READERS))


def fill_disk(subject: Subject, _: Stage, dice: random.Random) -> None:
    ballast, done = subject.home / "ballast", threading.Event()

    def top_up(fd: int) -> None:
        try:
            while True:
                os.write(fd, bytes(1 << 16))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise

    def keep_full(fd: int) -> None:  # or the run would live off the files that it replaces
        while not done.wait(0.01):
            top_up(fd)

    with open(ballast, "wb") as file, ThreadPoolExecutor(1) as pool:
        top_up(file.fileno())
        pool.submit(keep_full, file.fileno())
        try:
            subject.watch(max(lasting(dice), lasting(dice)))
            read_everything(subject, dice)
        finally:
            done.set()
    ballast.unlink()


def truncate_files(subject: Subject, _: Stage, dice: random.Random) -> None:
    share = dice.choice([0.3, 1.0])
    for path in sorted(subject.home.rglob("*")):
        with contextlib.suppress(FileNotFoundError):
            if path.is_file() and dice.random() < share:
                os.truncate(path, int(path.stat().st_size * dice.choice([0, dice.random()])))
    read_everything(subject, dice)


def forge_pids(subject: Subject, _: Stage, __: random.Random) -> None:
    """The state as it would read had every pid been given to a stranger."""
    pids = Pids(*[subject.bystander.pid] * 4)
    forged = msgspec.structs.replace(subject.run.snapshot(), pids=pids)
    (subject.home / "forged").write_bytes(msgspec.json.encode(forged))
    (subject.home / "forged").replace(subject.run.path / "state.json")


def reload_with_forged_pids(subject: Subject, stage: Stage, dice: random.Random) -> None:
    forge_pids(subject, stage, dice)
    subject.command("reload", NAME)


def step_clock(subject: Subject, _: Stage, dice: random.Random) -> None:
    subject.set_clock(subject.clock_offset + dice.choice(STEPS))
    read_everything(subject, dice)
    subject.watch(lasting(dice))


# The sockets.


def _connect(subject: Subject, stack: contextlib.ExitStack) -> socket.socket:
    connection = stack.enter_context(socket.socket(socket.AF_UNIX))
    connection.settimeout(PATIENCE)
    connection.connect(subject.run.socket(CONTROL))
    return connection


def _say(subject: Subject, message: bytes, await_answer: bool) -> None:
    with contextlib.ExitStack() as stack, contextlib.suppress(ConnectionError):
        connection = _connect(subject, stack)
        connection.sendall(message)
        if await_answer:
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1 << 16)


def junk_to_control(subject: Subject, _: Stage, dice: random.Random) -> None:
    noise = [dice.randbytes(dice.randint(1, 5000)) for _ in range(5)]
    for message in dice.sample([*NEAR_MISSES, *noise], 12):
        _say(subject, message, dice.random() < 0.7)
    with contextlib.ExitStack() as stack, contextlib.suppress(BlockingIOError):
        for _silent in range(dice.choice([3, 100])):
            _connect(subject, stack)


def oversize_to_control(subject: Subject, _: Stage, dice: random.Random) -> None:
    padding = b"x" * (dice.choice([3, 9, 30]) << 20)
    request = b'{"type":"Command","verb":"stop","reason":"%s"}\n' % padding
    _say(subject, dice.choice([padding, request]), await_answer=True)


def _notify(subject: Subject, messages: list[bytes]) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.settimeout(PATIENCE)
        sender.connect(subject.run.socket(NOTIFY))
        for message in messages:
            sender.send(message)


def junk_to_notify(subject: Subject, _: Stage, dice: random.Random) -> None:
    noise = [dice.randbytes(dice.randint(1, 4096)) for _ in range(10)]
    _notify(subject, dice.choices([*NONSENSE, *noise], k=dice.choice([10, 1000])))


def oversize_to_notify(subject: Subject, _: Stage, dice: random.Random) -> None:
    """Were one cut short and believed, a stalled run would turn green."""
    sizes = (4097, 5000, 100_000)
    _notify(subject, [(b"PROGRESS=%d\n" % dice.getrandbits(60)).ljust(n, b"x") for n in sizes])


RACE, FULL_DISK, CLOCK = "racing commands", "fill the disk", "step the wall clock"
SURVIVABLE: dict[str, Fault] = {
    "kill the supervisor": kill_supervisor,
    "stop the supervisor": partial(stop, "supervisor"),
    "stop the keeper": partial(stop, "keeper"),
    "stop the relay": partial(stop, "relay"),
    RACE: race_commands,
    "stale commands": stale_commands,
    FULL_DISK: fill_disk,
    "truncate files": truncate_files,
    "a stranger's pid in the state": reload_with_forged_pids,
    CLOCK: step_clock,
    "junk to the control socket": junk_to_control,
    "oversize to the control socket": oversize_to_control,
    "junk to the worker's socket": junk_to_notify,
    "oversize to the worker's socket": oversize_to_notify,
}
SLOW: dict[str, Fault] = {
    "stop the supervisor until replaced": hang_supervisor,
    "stop the keeper until expiry": hang_keeper,
}
