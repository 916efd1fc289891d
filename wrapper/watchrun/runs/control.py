"""Asking a run's keeper to do something."""

import fcntl
import socket
import time

import msgspec
from msgspec.structs import replace

from watchrun.core.errors import UserError
from watchrun.core.events import Event
from watchrun.core.lifecycle import machine
from watchrun.core.lifecycle.effects import Note, Refuse
from watchrun.core.lifecycle.inputs import Command
from watchrun.core.lifecycle.state import Lifecycle
from watchrun.core.messages import Reply, Typed
from watchrun.core.model import Phase
from watchrun.core.outcome import Ending, Outcome
from watchrun.core.policy import Guards
from watchrun.core.stored.files import Pids, outcome_of
from watchrun.core.words.units import iso
from watchrun.runs import sockets
from watchrun.runs.channel import NOT_UNDERSTOOD
from watchrun.runs.directory import Run
from watchrun.runs.events import append_event
from watchrun.system import clock
from watchrun.system.debug import suppress

ANSWER_WITHIN = 10.0  # a keeper that is still at work on the request says so more often
MAX_KEYS = 1 << 20


class _WithPids(msgspec.Struct):
    pids: Pids


class Refused(UserError):
    """`stale` means that the request was made for an earlier generation."""

    def __init__(self, message: str, stale: bool = False) -> None:
        super().__init__(message)
        self.stale = stale


def require_our_format(run: Run) -> None:
    try:
        run.meta()
    except UserError as error:  # it is stored in a newer format
        raise _of_another_version(run) if run.is_held() else error from None


def ask(run: Run, request: Command | Typed) -> int:
    """Return the run's generation once the request is carried out, or raise `Refused`."""
    require_our_format(run)
    if isinstance(request, Typed) and len(request.keys) > MAX_KEYS:
        raise Refused(f"cannot send more than {MAX_KEYS >> 20} MB at once")
    reply = _ask_keeper(run, request) if run.is_held() else None
    if reply is None:
        reply = _after_the_end(run, request)
    if reply.error:
        raise Refused(reply.error, reply.stale)
    return reply.generation


def send(
    run: Run, keys: bytes, enter: bool = False, generation: int | None = None, prompt: str = ""
) -> int:
    """Type as a person would. `Refused.stale` is set if the generation or the prompt has passed."""
    return ask(run, Typed(keys + b"\r" * enter, paced=True, generation=generation, prompt=prompt))


def _ask_keeper(run: Run, request: Command | Typed) -> Reply | None:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(ANSWER_WITHIN)
            connection.connect(run.socket(sockets.CONTROL))
            connection.sendall(msgspec.json.encode(request) + b"\n")
            with connection.makefile("rb") as lines:
                for line in lines:
                    if not (reply := _understood(run, line)).pending:
                        return reply
    except TimeoutError:
        raise Refused(f"{_keeper_of(run)} does not answer; is it stopped?") from None
    except OSError:
        pass
    deadline = time.monotonic() + 2  # a keeper that hangs up is about to let go of the lock
    while run.is_held():
        if time.monotonic() > deadline:
            raise Refused(f"{_keeper_of(run)} cannot be reached on its control socket")
        time.sleep(0.02)
    return None


def _understood(run: Run, line: bytes) -> Reply:
    """A reply that lacks fields would pass for a success, since each has a default."""
    with suppress(msgspec.DecodeError, UnicodeError):
        reply = msgspec.json.decode(line, type=Reply)
        is_whole = msgspec.to_builtins(reply).keys() <= msgspec.json.decode(line).keys()
        if is_whole and not reply.error.startswith(NOT_UNDERSTOOD):
            return reply
    raise _of_another_version(run)


def _of_another_version(run: Run) -> Refused:
    pids = _pids(run)
    pid = pids.relay or pids.keeper
    return Refused(
        f"{_keeper_of(run)} is of another version of watchrun, and the two do not understand each"
        f" other; use the version that started it{f', or end it with `kill {pid}`' if pid else ''}"
    )


def _keeper_of(run: Run) -> str:
    pid = _pids(run).keeper
    return f'the keeper of "{run.name}"' + (f" (pid {pid})" if pid else "")


def _pids(run: Run) -> Pids:
    """Read by themselves, since the rest of another version's state may be unreadable."""
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode((run.path / "state.json").read_bytes(), type=_WithPids).pids
    return Pids()


def _after_the_end(run: Run, request: Command | Typed) -> Reply:
    """With no keeper, the same machine answers here. Only a review can still change."""
    if isinstance(request, Typed):
        fenced = request.generation is not None or bool(request.prompt)
        return Reply(f'cannot send: "{run.name}" has ended', stale=fenced)
    try:
        with open(run.path / "run.json", "rb") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            return _step_stored(run, request)
    except OSError as error:
        return Reply(f'cannot update "{run.name}": {error.strerror}')


def _step_stored(run: Run, command: Command) -> Reply:
    stored = run.snapshot()
    if stored.phase is not Phase.ENDED and stored.exit_code is None:
        return Reply(f'cannot {command.verb}: "{run.name}" is lost, so its processes are not known')
    ending = Ending(outcome_of(stored, held=False), stored.note)
    life = Lifecycle(Phase.ENDED, stored.generation, stored.attempt, ending=ending)
    life.current.review = stored.review
    after, effects = machine.step(life, command, clock.now(), clock.moment(), Guards())
    if after.ending and after.generation != stored.generation:
        decided = replace(stored, review=after.current.review, generation=after.generation)
        if ending.outcome is not Outcome.LOST:
            decided = replace(decided, outcome=after.ending.outcome, note=after.ending.why)
        run.store(decided)
    for effect in effects:
        if isinstance(effect, Note):
            about = run.name, run.id, after.generation, life.attempt
            append_event(run, Event(iso(time.time()), effect.kind, effect.message, *about))
    refusal = next((effect for effect in effects if isinstance(effect, Refuse)), Refuse(""))
    return Reply(refusal.message, refusal.stale, after.generation)
