"""A short-lived process that keeps the evidence on a tree before it is killed."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import psutil
from msgspec.structs import replace

from watchrun.core.messages import CaptureRequest
from watchrun.core.stored.files import KeptEvidence
from watchrun.core.words.text import excerpt
from watchrun.runs.directory import Run
from watchrun.sensors.tree.processes import doing
from watchrun.system.debug import suppress
from watchrun.system.inspection.choose import inspector
from watchrun.terminal.emulator import Emulator
from watchrun.terminal.playback import play

STACKS = 4
STACK_LIMIT = 4.0
STACK_SIZE = 32 << 10


def screen(run: Run) -> tuple[str, ...]:
    opening, reader = run.screen_source()
    with reader:
        rows = play(Emulator(), [*opening, *reader.read(1 << 18), *reader.read(1 << 18)]).display()
    return tuple("\n".join(rows).strip("\n").splitlines())


def describe(processes: list[psutil.Process]) -> tuple[str, ...]:
    """The tree, indented, with what each process's threads are blocked on."""
    keeper, terminal = os.getppid(), ""
    with suppress(psutil.Error):
        terminal = psutil.Process(keeper).terminal() or ""
    eye = inspector(keeper, "", terminal)
    eye.look(processes[0].pid if processes else None, frozenset())
    depths: dict[int, int] = {}
    lines = []
    for process in processes:
        with suppress(psutil.Error):
            depth = depths[process.pid] = depths.get(process.ppid(), -1) + 1
            waits = eye.waits(process.pid)
            states = [doing(wait) for wait in waits if wait.main] or [process.status()]
            others = Counter(doing(wait) for wait in waits if not wait.main)
            states += [
                f"another thread {what}" + f" (×{n})" * (n > 1) for what, n in others.items()
            ]
            command = excerpt(shlex.join(process.cmdline()) or process.name(), 100)
            lines.append(f"{'  ' * depth}{process.pid} {command}: {'; '.join(states)}")
    return tuple(lines)


def stack(spy: str, pid: int) -> str:
    """--nonblocking only reads memory: the process may yet be spared."""
    argv = [spy, "dump", "--nonblocking", "--pid", str(pid)]
    try:
        done = subprocess.run(argv, capture_output=True, timeout=STACK_LIMIT, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"py-spy did not finish: {error}"
    text = (done.stdout or done.stderr)[:STACK_SIZE].decode("utf-8", "replace").strip()
    return text if done.returncode == 0 else f"py-spy failed: {excerpt(text, 200)}"


def _is_python(process: psutil.Process) -> bool:
    try:
        return "python" in os.path.basename(process.exe()).lower()
    except psutil.Error:
        return False


def main() -> None:
    run, request = (
        Run(Path(sys.argv[1])),
        msgspec.json.decode(sys.stdin.buffer.read(), type=CaptureRequest),
    )
    processes = []
    for pid in request.pids:
        with suppress(psutil.Error):
            processes.append(psutil.Process(pid))
    kept = KeptEvidence(
        time.time(), request.attempt, request.cause, screen(run), describe(processes), {},
        request.verdict,
    )  # fmt: skip
    run.store(kept)
    spy = shutil.which("py-spy") or shutil.which("py-spy", path=os.path.dirname(sys.executable))
    pids = [process.pid for process in processes if _is_python(process)][:STACKS]
    if spy and pids:
        with ThreadPoolExecutor(STACKS) as pool:
            stacks = dict(zip(pids, pool.map(stack, [spy] * len(pids), pids), strict=True))
        run.store(replace(kept, stacks=stacks))


if __name__ == "__main__":
    main()
