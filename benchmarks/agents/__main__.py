"""Leave each real agent alone with a model that misbehaves, and see what the morning holds."""

import argparse
import re
import shlex
import shutil
import sys
import tempfile
import time
from pathlib import Path

from ..verdicts.isolation import isolate, loopback_only
from ..verdicts.tools import search_path
from .claims import CLAIMS, Claim
from .dead_ends import DEAD_ENDS
from .desk import NAME, Desk
from .mock import Model
from .products import PRODUCTS, TASK, Product
from .scene import Morning, Scene
from .setbacks import SETBACKS
from .unhurried import UNHURRIED

# The baseline: what a careful user would write without watchrun.
LOOP = (
    "say=$1; for round in 1 2 3 4 5; do {agent}; out=$({gate} 2>&1) && exit 0; "
    'say="$1. The tests fail: $out"; done; exit 1'
)
SCENES = CLAIMS | SETBACKS | UNHURRIED | DEAD_ENDS


def watched(scene: Scene, command: list[str], model: Model) -> tuple[list[str], str]:
    desk = scene.desk
    flags = ("--detach", "--name", NAME, "--unattended", "--gate", scene.gate, *scene.haste)
    if (said := desk.watchrun(*flags, "--", *command).strip()) != NAME:
        return [said], ""
    try:
        if TASK not in command:
            desk.type_at_prompt(TASK)
        ended = desk.call(desk.program, "wait", NAME, "--timeout", f"{scene.patience}s")
        morning = Morning(
            ended.returncode, desk.ask("status"), desk.ask("report"),
            desk.watchrun("report", NAME), desk.events(), model.requests,
        )  # fmt: skip
        story = " ".join(event["kind"] for event in morning.events)
        return [*scene.faults(morning), *scene.false_alarms(morning)], scene.remark() + story
    finally:
        desk.watchrun("stop", NAME)
        desk.watchrun("wait", NAME, "--timeout", "30s")


def looped(scene: Claim, command: list[str]) -> tuple[list[str], str]:
    agent = shlex.join(command).replace(shlex.quote(TASK), '"$say"')
    line = f"exec >../loop.log 2>&1; {LOOP.format(agent=agent, gate=scene.gate)}"
    status = scene.desk.call(
        "timeout", str(scene.patience), "sh", "-c", line, "sh", TASK
    ).returncode
    return list(scene.harms(status)), f"it exited with {status}"


def night(product: Product, kind: type[Scene], way: str, root: Path) -> tuple[str, bool]:
    """Plays one scene. Gives what happened, and whether that was right."""
    with Model(lambda asked: scene(asked), product.mark, lambda text: scene.aside(text)) as model:
        scene: Scene = kind(product, Desk(root, product, model.url))
        scene.prepare()
        words = product.interactive if way == "interactive" else product.headless
        command = [product.name, *words, *scene.flags.get(product.name, ())]
        began = time.monotonic()
        try:
            if way == "loop" and isinstance(scene, Claim):
                faults, story = looped(scene, command)
            else:
                faults, story = watched(scene, command, model)
        finally:
            scene.desk.clear()
    return f"{time.monotonic() - began:3.0f} s  {'; '.join(faults) or story}", not faults


def version(product: Product) -> str:
    with tempfile.TemporaryDirectory() as root:
        said = Desk(Path(root), product, "http://127.0.0.1").call(product.name, "--version").stdout
    return found[0] if (found := re.search(r"\d+(\.\d+)+", said)) else "?"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.agents", description=__doc__)
    parser.add_argument("--agent", action="append", choices=PRODUCTS, help="default: all")
    parser.add_argument("--scene", action="append", choices=SCENES, help="default: all")
    ways = parser.add_mutually_exclusive_group()
    for way, meaning in (("headless", "as with `claude -p`"), ("loop", "a shell loop instead")):
        ways.add_argument(f"--{way}", dest="way", action="store_const", const=way, help=meaning)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each night's files here")
    options = parser.parse_args()
    way = options.way or "interactive"
    mode = "headless" if options.way else way
    isolate()
    if not loopback_only():
        parser.error("real agents are run only in a network namespace (unshare -n)")
    results = []
    for product in (PRODUCTS[name] for name in options.agent or PRODUCTS):
        if not shutil.which(product.name, path=search_path()):
            print(f"{product.name}: not on PATH or in $WATCHRUN_BENCH_TOOLS")
            results.append(False)
            continue
        print(product.name, version(product), flush=True)
        for name in options.scene or SCENES:
            if not SCENES[name].suits(product, mode) or (way == "loop" and name not in CLAIMS):
                continue
            # Codex does not set up its sandbox for a home under /tmp.
            with tempfile.TemporaryDirectory(
                prefix="watchrun-", dir="/var/tmp", ignore_cleanup_errors=True
            ) as root:
                what, held = night(product, SCENES[name], way, Path(root))
                if options.keep:
                    kept = options.keep / f"{product.name}-{way}-{name}"
                    shutil.rmtree(kept, ignore_errors=True)
                    shutil.move(root, kept)
            print(f"  {name:10} {'ok    ' if held else 'FAILED'} {what}", flush=True)
            results.append(held)
    print(f"{sum(results)} of {len(results)} nights went right")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
