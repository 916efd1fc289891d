"""The process that plays one part of a worker: `play NAME PART ROOT URL`."""

import signal
import sys
from pathlib import Path

from .corpus import load
from .stage import Stage

LIFETIME = 150


def main() -> None:
    name, part, root, url = sys.argv[1:]
    # An alarm survives exec, so even a harness that was killed leaves no worker for long.
    signal.alarm(LIFETIME)
    getattr(load()[name], part)(Stage(Path(root), url))


if __name__ == "__main__":
    main()
