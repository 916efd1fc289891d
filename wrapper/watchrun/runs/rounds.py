"""The results of a run's gate, a line each, and their output."""

import os

import msgspec

from watchrun.runs.directory import Run
from watchrun.system.debug import suppress

ROUNDS = "rounds.jsonl"
OUTPUTS_KEPT = 100  # the first; the latest is always in gate.log


class Round(msgspec.Struct, frozen=True):
    """`time` is the wall time at which it ended. `how` completes "the gate": "failed (exited 1)".

    `tree` is the snapshot of the files that it saw, if there is one.
    """

    number: int
    time: float
    status: int
    how: str
    tree: str = ""


def keep_round(run: Run, result: Round, output: bytes) -> None:
    with suppress(OSError):
        if result.number <= OUTPUTS_KEPT:
            run.replace(f"round-{result.number}.log", output)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        with open(os.open(run.path / ROUNDS, flags, 0o600), "wb") as file:
            file.write(msgspec.json.encode(result) + b"\n")


def read_rounds(run: Run) -> list[Round]:
    """Damaged lines are passed over. Formats 1 and 2 have none."""
    rounds = []
    with suppress(OSError):
        for line in (run.path / ROUNDS).read_bytes().splitlines():
            with suppress(msgspec.DecodeError, UnicodeError):
                rounds.append(msgspec.json.decode(line, type=Round))
    return rounds


def round_output(run: Run, number: int) -> str | None:
    """None if it was not kept."""
    with suppress(OSError):
        return (run.path / f"round-{number}.log").read_text("utf-8", "replace")
    return None
