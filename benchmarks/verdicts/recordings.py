"""The workers' runs as compressed casts, so that any judge can be scored on them in seconds."""

import lzma
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from watchrun.formats import cast
from watchrun.runs.directory import Run

from .execution import Setup
from .samples import Result

FOLDER = Path(__file__).with_name("recorded")
_REPOSITORY = Path(__file__).resolve().parents[2]


def write(results: Sequence[Result], setup: Setup, folder: Path) -> None:
    """Each header gains the worker's `truth`, and its `onset` in the cast's own time."""
    folder.mkdir(parents=True, exist_ok=True)
    for result in results:
        worker = result.worker
        if result.failure or worker.agent:  # an agent's screens are its makers' work
            continue
        [path] = (each for each in setup.home.glob("runs/*") if Run(each).name == worker.name)
        run = Run(path)
        header, *events = cast.export(run)
        began = run.meta().started + cast.of_run(run).start - run.meta().origin
        label = {"truth": worker.truth, "onset": round(result.onset - began, 2)}
        header = msgspec.json.encode(msgspec.json.decode(header) | label) + b"\n"
        data = _without_paths(b"".join([header, *events]), setup)
        (folder / f"{worker.name}.cast.xz").write_bytes(lzma.compress(data))


def _without_paths(data: bytes, setup: Setup) -> bytes:
    """Each folder of this machine becomes one of the same length, so that lines wrap as before."""
    for folder in (sys.prefix, sys.base_prefix, _REPOSITORY, setup.scratch.parent):
        name = str(folder).encode()
        data = data.replace(name, re.sub(rb"[^/]", b"x", name))
    return data
