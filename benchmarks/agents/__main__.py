"""Leave each real agent alone with a model that misbehaves, and see what the morning holds."""

import argparse
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

from ..verdicts.isolation import isolate, loopback_only
from ..verdicts.tools import search_path
from .desk import NAME, Desk
from .mock import Model
from .products import PRODUCTS, TASK, Product
from .scenes import GATE, MENTIONS, SCENES, Morning, Scene

# Only the waits differ from a real night's, which are minutes long.
HASTE = ("--stall-after", "15s", "--timeout", "remote=20s", "--backoff", "1s")


def night(product: Product, kind: type[Scene], headless: bool, root: Path) -> tuple[str, bool]:
    """Plays one scene. Gives what happened, and whether that was right."""
    scene = kind(product, lambda: desk.status()["attempt"])
    model = Model(scene, product.mark)
    with model:
        desk = Desk(root, product, model.url)
        (desk.project / "errors.txt").write_text(MENTIONS + "\n")
        command = (product.name, *(product.headless if headless else product.interactive))
        flags = ("--detach", "--name", NAME, "--unattended", "--gate", GATE, *HASTE)
        began = time.monotonic()
        if (said := desk.watchrun(*flags, "--", *command).strip()) != NAME:
            return said, False
        try:
            if TASK not in command:
                desk.type_at_prompt(TASK)
            desk.watchrun("wait", NAME, "--timeout", f"{scene.patience}s")
            morning = Morning(desk.status(), desk.events(), model.requests)
        finally:
            desk.watchrun("stop", NAME)
            desk.watchrun("wait", NAME, "--timeout", "30s")
    faults = list(scene.faults(morning))
    kinds = " ".join(event["kind"] for event in morning.events)
    return f"{time.monotonic() - began:3.0f} s  {'; '.join(faults) or kinds}", not faults


def version(product: Product) -> str:
    with tempfile.TemporaryDirectory() as root:
        said = Desk(Path(root), product, "http://127.0.0.1").call(product.name, "--version").stdout
    return found[0] if (found := re.search(r"\d+(\.\d+)+", said)) else "?"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.agents", description=__doc__)
    parser.add_argument("--agent", action="append", choices=PRODUCTS, help="default: all")
    parser.add_argument("--scene", action="append", choices=SCENES, help="default: all")
    parser.add_argument("--headless", action="store_true", help="as with `claude -p`")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each night's files here")
    options = parser.parse_args()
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
            if SCENES[name].needs_tools and not product.has_tools:
                continue
            # Codex does not set up its sandbox for a home under /tmp.
            with tempfile.TemporaryDirectory(
                prefix="watchrun-", dir="/var/tmp", ignore_cleanup_errors=True
            ) as root:
                what, held = night(product, SCENES[name], options.headless, Path(root))
                if options.keep:
                    kept = options.keep / f"{product.name}-{name}"
                    shutil.rmtree(kept, ignore_errors=True)
                    shutil.move(Path(root, "state"), kept)
            print(f"  {name:8} {'ok    ' if held else 'FAILED'} {what}", flush=True)
            results.append(held)
    print(f"{sum(results)} of {len(results)} nights went right")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
