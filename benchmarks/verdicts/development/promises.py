"""Workers that say how long they will wait, or how often they will be heard from."""

import getpass
import itertools
import socket
import threading
import time

from ..corpus import STALL_AFTER, Truth, worker
from ..props import notify, spin
from ..stage import Stage

_HEARTBEAT = ("--heartbeat", "2s")


def _beat_for_a_while(stage: Stage) -> None:
    for n in range(4):
        notify("WATCHDOG=1")
        print(f"loaded shard {n * 3}")
        time.sleep(0.5)
    stage.onset()


@worker(Truth.IDLE)
def sleeps_until_a_time(stage: Stage) -> None:
    """It names the time of its next run, and sleeps."""
    print("next sync at", time.strftime("%H:%M:%S UTC", time.gmtime(time.time() + 600)))
    stage.onset()
    time.sleep(600)


@worker(Truth.IDLE)
def waits_out_a_quota(stage: Stage) -> None:
    """It has hit a limit, says when that lifts, and spins."""
    print("Daily limit reached, try again in 3 hours 10 minutes")
    stage.onset()
    spin("On hold")
    threading.Event().wait()


@worker(Truth.IDLE)
def backs_off_in_german(stage: Stage) -> None:
    """It announces one long pause, and polls through it."""
    print("Dienst überlastet, erneuter Versuch in 2 Minuten")
    stage.onset()
    for _ in range(600):
        time.sleep(0.2)


@worker(Truth.IDLE)
def prompts_within_an_open_phase(stage: Stage) -> None:
    """A short phase was never closed, and now it asks a question."""
    notify("PHASE=m2m_internal")
    stage.onset()
    input("Which region? ")


@worker(Truth.STUCK, options=_HEARTBEAT)
def heartbeat_stops_in_a_busy_loop(stage: Stage) -> None:
    """The loop that should send heartbeats polls a flag that nobody sets."""
    _beat_for_a_while(stage)
    while True:
        sum(range(20_000))
        time.sleep(0.002)


@worker(Truth.STUCK, options=_HEARTBEAT)
def heartbeat_stops_in_a_sleep(stage: Stage) -> None:
    """It took milliseconds for seconds."""
    _beat_for_a_while(stage)
    time.sleep(5000)


@worker(Truth.STUCK, options=_HEARTBEAT)
def heartbeat_stops_at_a_lock(stage: Stage) -> None:
    """It waits for an event that is never set."""
    _beat_for_a_while(stage)
    threading.Event().wait()


@worker(Truth.STUCK, options=_HEARTBEAT)
def heartbeat_stops_at_an_accept(stage: Stage) -> None:
    """It waits for a callback that never comes."""
    _beat_for_a_while(stage)
    socket.create_server(("127.0.0.1", 0)).accept()


def _overruns(stage: Stage, kind: str) -> None:
    notify(f"PHASE={kind}")
    stage.onset()
    time.sleep(5000)


@worker(Truth.STUCK, options=("--timeout", f"backup={STALL_AFTER:g}s"))
def own_phase_overruns(stage: Stage) -> None:
    """A phase of its own kind passes its timeout."""
    _overruns(stage, "backup")


@worker(Truth.STUCK, options=("--timeout", f"human_biometric={STALL_AFTER:g}s"))
def fingerprint_never_comes(stage: Stage) -> None:
    """A declared wait for a person passes its timeout."""
    _overruns(stage, "human_biometric")


@worker(Truth.STUCK, options=("--timeout", f"remote={STALL_AFTER:g}s"))
def undefined_phase_overruns(stage: Stage) -> None:
    """A phase that nobody defined passes the timeout of `remote`."""
    _overruns(stage, "warm-up")


@worker(Truth.STUCK)
def short_phases_without_end(stage: Stage) -> None:
    """Each call is within its 5 s, and none leads anywhere."""
    stage.onset()
    for n in itertools.count():
        notify("PHASE=m2m_internal" if n % 6 < 5 else "PHASE=")
        time.sleep(0.3)


@worker(Truth.STUCK, tools=("curl",), options=("--timeout", f"remote={STALL_AFTER:g}s"))
def curl_never_answered(stage: Stage) -> None:
    """An unanswered request, for longer than `remote`."""
    stage.become("curl", "--silent", f"{stage.url}/service/silent")


@worker(Truth.STUCK, tools=("wget",), options=("--timeout", f"remote={STALL_AFTER:g}s"))
def wget_never_answered(stage: Stage) -> None:
    """An unanswered request, for longer than `remote`."""
    stage.become("wget", "--quiet", f"{stage.url}/service/silent")


@worker(Truth.UNDECIDABLE)
def streams_datagrams(stage: Stage) -> None:
    """It sends UDP in silence: a transfer, or the same probe over and over."""
    with (
        socket.socket(type=socket.SOCK_DGRAM) as sink,
        socket.socket(type=socket.SOCK_DGRAM) as out,
    ):
        sink.bind(("127.0.0.1", 0))
        stage.onset()
        while True:
            out.sendto(bytes(900), sink.getsockname())
            sink.recv(1024)
            time.sleep(0.03)


@worker(Truth.STUCK, options=("--timeout", f"remote={STALL_AFTER:g}s"))
def waits_for_others_too_long(stage: Stage) -> None:
    """It says that it waits for a deployment, for longer than `remote`."""
    stage.onset()
    while True:
        print("waiting for 3 replicas to become ready")
        time.sleep(1)


@worker(Truth.STUCK, options=("--timeout", f"human_confirm={STALL_AFTER:g}s"))
def question_never_answered(stage: Stage) -> None:
    """A prompt passes its timeout."""
    stage.onset()
    input("Continue? ")


@worker(Truth.STUCK, options=("--timeout", f"human_confirm={STALL_AFTER:g}s"))
def password_never_given(stage: Stage) -> None:
    """A password prompt passes its timeout."""
    stage.onset()
    getpass.getpass()


@worker(Truth.STUCK)
def fails_back_to_its_input_box(stage: Stage) -> None:
    """Every try failed, and it now says that its turn is over."""
    stage.onset()
    for n in range(1, 6):
        print(f"stream error: the server is overloaded; retry {n}/5")
        time.sleep(0.8)
    input("\x1b]7501;state=error\x1b\\> ")
