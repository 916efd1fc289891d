"""The relay's main thread: signals, the keeper's messages, its own heartbeat, and the end."""

import contextlib
import errno
import functools
import os
import select
import signal
import termios
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from watchrun.core.exits import OWN_FAILURE
from watchrun.core.keys import strokes
from watchrun.core.lifecycle.state import Continued, Interrupted, Signalled, StdinSpent
from watchrun.core.messages import (
    READY_WITHIN,
    RELAY_BEAT,
    Finished,
    FromAttached,
    Health,
    Launched,
    Launching,
    Notice,
    Pulse,
    Ready,
    Suspend,
    ToRelay,
    Typed,
)
from watchrun.core.records import Kind
from watchrun.core.text import printable
from watchrun.relay import keyboard as keys
from watchrun.relay.attachment import Attachment
from watchrun.relay.inbox import Inbox
from watchrun.relay.journal import Journal
from watchrun.relay.pump import Pump, feed, write_all
from watchrun.relay.screen import Screen
from watchrun.relay.wiring import Wiring
from watchrun.runs.channel import Channel
from watchrun.runs.handover import ON_PTY, Handover
from watchrun.system import terminal
from watchrun.system.clock import now
from watchrun.system.service import Watchdog
from watchrun.system.wakeup import SignalPipe

FORWARDED = {
    signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2,
    signal.SIGALRM, signal.SIGTSTP,
}  # fmt: skip
TICK = 1.0
BLOCKED_AFTER = 0.5
STROKE_PAUSE = 0.15
SEND_BACKLOG = 4 << 20
DEFAULT_WINDOW = (30, 120)


class Relay:
    def __init__(
        self,
        handover: Handover,
        wiring: Wiring,
        master: int,
        keeper: Channel[ToRelay],
        watchdog: Watchdog,
        on_launched: Callable[[], None],
    ) -> None:
        self._wiring, self._master, self._keeper = wiring, master, keeper
        self._watchdog, self._on_launched = watchdog, on_launched
        self._sending = threading.Lock()
        own = {signal.SIGWINCH, signal.SIGCONT, signal.SIGCHLD}
        self._signals = SignalPipe(own | FORWARDED - handover.inherited.ignored_signals)
        self._echoed: list[int] = []
        self._journal = Journal(handover.run, handover.launch.log_size)
        self._inbox = Inbox(master)
        listener = handover.listeners.attach
        self._attachment = Attachment(listener) if listener else None
        self._keyboard = self._open_keyboard()
        self._initial_modes = terminal.modes(master)
        self._screen = Screen(wiring.screen, self._inbox, self._keyboard, self._attachment)
        self._pumps = [Pump(Kind.TERMINAL, master, self._screen.deliver, self._journal)]
        for kind, source, sink in wiring.pipes:
            self._pumps.append(
                Pump(kind, source, functools.partial(write_all, sink), self._journal)
            )
        self._pulse = Pulse(0.0)
        self._notices: list[str] = []
        self._notification = ""
        self._strokes: deque[bytes] = deque()
        self._stroke_due = 0.0
        self._stalled = self._ready_told = False
        self._finished: Finished | None = None

    def _open_keyboard(self) -> keys.Keyboard | None:
        outer = self._wiring.terminal
        if outer is None:
            return None
        # In the background, the modes out there are those of the shell's line editor.
        if terminal.in_foreground(outer) and (modes := terminal.modes(outer)):
            terminal.set_modes(self._master, modes)
        return keys.Keyboard(
            outer,
            self._wiring.exclusive,
            self._inbox,
            self._journal,
            self._signal_key,
            self._hangup,
        )

    def run(self) -> int:
        """Relay until the run is over. Gives its status, negative for a signal."""
        self._follow_window()
        if self._keyboard:
            self._keyboard.reconsider()
            self._keyboard.start()
        for pump in self._pumps:
            pump.start()
        self._start_feed()
        try:
            while not self._finished and not self._keeper.closed:
                self._turn()
            return self._finish()
        finally:
            if self._keyboard:
                self._keyboard.withhold()

    def _tell(self, message: Struct) -> None:
        with self._sending:
            self._keeper.send(message)

    def _turn(self) -> None:
        attachment = self._attachment
        clients = attachment.channels() if attachment else []
        listening = [attachment.listener] if attachment else []
        channels: list[Channel[Any]] = [self._keeper, *clients]
        unsent = [each.fileno() for each in channels if each.backlog]
        if self._inbox.backlog:
            unsent.append(self._master)
        tick = 0.05 if self._strokes or (attachment and attachment.attached) else TICK
        tick = min(tick, self._watchdog.period / 3 or TICK)
        watched: list[Any] = [self._signals, *channels, *listening]
        ready = select.select(watched, unsent, (), tick)[0]
        if unsent:
            self._inbox.put()
            with self._sending:
                self._keeper.flush()
        if self._signals in ready:
            for number in self._signals.take():
                self._on_signal(number)
        if self._keeper in ready:
            for message in self._keeper.receive():
                self._on_message(message)
        if attachment:
            self._serve(attachment, ready)
        if self._strokes and now() >= self._stroke_due:
            self._strike(self._strokes.popleft())
        self._beat()

    # Signals and keys.

    def _on_signal(self, number: int) -> None:
        if number == signal.SIGWINCH:
            self._follow_window()
        elif number == signal.SIGCONT:
            self._resume_terminal()
        elif number == signal.SIGCHLD:
            self._reap()
        elif number in self._echoed:
            self._echoed.remove(number)
        else:
            self._tell(Signalled(number))

    def _reap(self) -> None:
        """As a container's first process, the relay inherits every orphan."""
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass

    def _signal_key(self, number: int) -> None:
        """Without the prefix the terminal would signal the whole job: a script, or a pipeline."""
        self._tell(Interrupted(number))
        modes, outer = terminal.modes(self._master), self._wiring.terminal
        with contextlib.suppress(OSError):
            in_job = outer is not None and os.tcgetpgrp(outer) == os.getpgrp()
            if in_job and number != signal.SIGTSTP and modes and terminal.sends_signals(modes):
                self._echoed.append(number)
                os.killpg(0, number)

    def _hangup(self) -> None:
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            self._tell(Signalled(signal.SIGHUP))
        self._end_input()

    def _end_input(self) -> None:
        if modes := terminal.modes(self._master):
            self._inbox.put(terminal.key(modes, termios.VEOF))

    def _follow_window(self) -> None:
        outer = self._wiring.terminal
        with contextlib.suppress(OSError):
            if outer is not None:
                self._set_window(terminal.window(outer))
            elif not self._pulse.at:
                self._set_window(terminal.pack_window(*DEFAULT_WINDOW))

    def _set_window(self, packed: bytes) -> None:
        self._journal.resize(*terminal.unpack_window(packed))
        terminal.set_window(self._master, packed)

    def _suspend(self) -> None:
        self._pumps[0].settle(0.5)
        typed = self._keyboard is not None and self._keyboard.taken
        if self._keyboard:
            self._keyboard.withhold()
        if not self._attachment:  # a detached run has no shell to return to
            previous = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            os.kill(0 if typed else os.getpid(), signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, previous)
        self._resume_terminal()
        self._tell(Continued())

    def _resume_terminal(self) -> None:
        if self._keyboard:
            self._keyboard.retake()
        self._follow_window()

    def _start_feed(self) -> None:
        sink = self._wiring.feed
        last = b"\n"

        def to_pty(data: bytes) -> None:
            nonlocal last
            spend(data)
            last = data[-1:]
            self._inbox.put_and_wait(data)

        def end_pty() -> None:
            for _ in range(1 if last == b"\n" else 2):  # the first only ends an unfinished line
                self._end_input()

        @functools.cache
        def spent() -> None:
            self._tell(StdinSpent())

        def spend(data: bytes) -> None:
            spent()
            if sink is not None and sink != ON_PTY:
                write_all(sink, data)

        if sink == ON_PTY:
            feed(to_pty, end_pty)
        elif sink is not None:
            feed(spend, lambda: os.close(sink))
        elif self._wiring.stdin_is_stream:
            spent()

    # The keeper and attached terminals.

    def _on_message(self, message: ToRelay) -> None:
        match message:
            case Launching(attempt, at):
                if attempt > 1 and now() - at < READY_WITHIN / 2:
                    self._clean_up()
                self._journal.note(Kind.ATTEMPT, b"%d" % attempt)
                self._tell(Ready())
            case Launched() if not self._ready_told:
                self._ready_told = True
                self._watchdog.say(b"READY=1")
                self._on_launched()
            case Typed():
                self._type(message)
            case Suspend():
                self._suspend()
            case Notice(text, notification=True):
                self._notification = text
            case Notice(text):
                self._notices.append(text)
                self._clean_up()
            case Health(stalled):
                self._stalled = stalled
            case Finished():
                self._finished = message

    def _type(self, typed: Typed) -> None:
        if self._inbox.backlog > SEND_BACKLOG:
            return
        if typed.by_person and (number := keys.signal_of(typed.keys)):
            self._tell(Interrupted(number))
        if self._strokes or typed.paced:
            self._strokes += strokes(typed.keys) if typed.paced else [typed.keys]
        else:
            self._strike(typed.keys)

    def _strike(self, stroke: bytes) -> None:
        if stroke and keys.is_typing(stroke):
            self._journal.input_at = now()
        self._stroke_due = now() + STROKE_PAUSE
        self._inbox.put(stroke)

    def _serve(self, attachment: Attachment, ready: list[object]) -> None:
        if attachment.listener in ready:
            attachment.accept()
        for client in attachment.channels():
            messages: list[FromAttached] = client.receive() if client in ready else []
            for message in messages:
                if isinstance(message, Typed):
                    self._type(Typed(keys.without_status_answer(message.keys)))
                elif 0 < message.rows < 10_000 and 0 < message.columns < 10_000:
                    self._set_window(terminal.pack_window(message.rows, message.columns))
            if messages and attachment.is_new(client):
                with self._pumps[0].lock:
                    self._journal.flush()
                    attachment.admit(client)
                break
        attachment.tidy()

    def _beat(self) -> None:
        self._journal.flush()
        at = now()
        pulse = Pulse(
            self._pulse.at,
            self._pulse.output_at,
            next((p.name for p in self._pumps if 0 < p.writing_since < at - BLOCKED_AFTER), ""),
            next((p.name for p in self._pumps if p.error), ""),
            self._journal.writer.error,
        )
        if pulse != self._pulse or at - pulse.at >= RELAY_BEAT:
            self._pulse = replace(pulse, at=at, output_at=self._journal.output_at)
            self._tell(self._pulse)
        if self._watchdog.period and not self._stalled:
            self._watchdog.say(b"WATCHDOG=1")
        if self._notification and not pulse.blocked and self._pumps[0].lock.acquire(False):
            self._notification = (
                "" if self._screen.notify(self._notification) else self._notification
            )
            self._pumps[0].lock.release()

    # Between attempts, and the end.

    def _clean_up(self) -> None:
        """Put the terminal back as the last worker found it."""
        for pump in self._pumps:
            pump.settle(0.2)
        if self._initial_modes:
            terminal.set_modes(self._master, self._initial_modes)
        if not any(pump.writing_since for pump in self._pumps):
            with self._pumps[0].lock:
                self._screen.restore()
                self._say_notices()

    def _say_notices(self) -> None:
        raw = self._keyboard and self._keyboard.taken and os.isatty(2)
        notices, self._notices = self._notices, []
        for notice in notices:
            lines = "\r\n" if raw else "\n"
            text = lines.join(map(printable, f"watchrun: {notice}".splitlines())) + lines
            with contextlib.suppress(OSError):
                write_all(2, text.encode())

    def _finish(self) -> int:
        finished = self._finished or Finished(OWN_FAILURE, tidy=False)
        if not self._finished:
            self._notices.append("the keeper died, so the worker's exit status is not known")
        self._await_pumps()
        self._journal.flush()
        if not finished.tidy:
            self._screen.restore()
        if self._notification:
            self._screen.notify(self._notification)
        if self._keyboard:
            self._keyboard.withhold()
        status = finished.status
        for pump in self._pumps:
            if pump.error and pump.error.errno not in (errno.EPIPE, errno.EIO, errno.ECONNRESET):
                self._notices.append(f"cannot write to {pump.name}: {pump.error.strerror}")
                status = status or OWN_FAILURE
        self._say_notices()
        if self._attachment:
            self._attachment.tell(finished)
            self._attachment.drain()
        self._tell(Ready())
        while not self._keeper.closed and select.select([self._keeper], (), (), READY_WITHIN)[0]:
            self._keeper.receive()  # it hangs up once the exit is on record
        return status

    def _await_pumps(self) -> None:
        """The last output waits for its reader, as the worker itself would have."""
        for pump in self._pumps:
            pump.finish()
        for pump in self._pumps:
            while pump.is_alive():
                pump.join(0.1)
                ending = set(self._signals.take()) & {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
                if ending and pump.writing_since:
                    return

    def bequeath(self) -> None:
        """Call it once the keeper, which holds every stream open, has exited."""
        sinks = [self._wiring.screen, *(pipe.sink for pipe in self._wiring.pipes)]
        for pump, sink in zip(self._pumps, sinks, strict=True):
            if not pump.is_alive():
                pump.bequeath(sink)
