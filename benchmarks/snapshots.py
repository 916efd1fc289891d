"""What snapshots cost in a large repository: `python benchmarks/snapshots.py [FILES]`.

The repository is made here, of files of about 3 kB cut from Python's own library, 100 a folder.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from watchrun.core.policy import Guards, Launch
from watchrun.runs.home import Home
from watchrun.runs.ownership import snapshot_files
from watchrun.worktree.changes import changes_of
from watchrun.worktree.store import Store
from watchrun.worktree.trees import COARSEST_CLOCK

SIZE = 3000
TAKE = "import sys, pathlib; from watchrun.worktree.store import Run, Store;"
TAKE += "Store(Run(pathlib.Path(sys.argv[1]))).take()"
WATCHRUN = str(Path(sys.executable).with_name("watchrun"))


def fill(work: Path, count: int) -> None:
    text = b"".join(path.read_bytes() for path in sorted(Path(os.__file__).parent.glob("*.py")))
    for number in range(count):
        path = work / f"part{number // 10_000}/module{number // 100}/file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        start = number * 7919 % (len(text) - SIZE)
        path.write_bytes(b"# %d\n%s\n" % (number, text[start : start + SIZE]))
    git = "git -c user.name=a -c user.email=a@example.com -c gc.auto=0"
    subprocess.run(f"git init -q; git add .; {git} commit -qm start", shell=True, cwd=work)
    time.sleep(COARSEST_CLOCK)


def seconds(*argv: str, cwd: Path) -> float:
    began = time.perf_counter()
    subprocess.run(argv, cwd=cwd, check=True, capture_output=True)
    return time.perf_counter() - began


def plain_launch(home: Home, folder: Path) -> float:
    spent = seconds(WATCHRUN, "--", "true", cwd=folder)
    changes_of(home.find("true"))  # so that its helper does not slow the next
    return spent


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as root:
        work, empty, home = Path(root, "work"), Path(root, "empty"), Home(Path(root, "state"))
        os.environ["WATCHRUN_HOME"] = str(home.path)
        empty.mkdir()
        fill(work, count)
        run, lock = home.create(Launch(("true",), "job", guards=Guards(snapshots=True)), str(work))
        os.close(lock)
        began = time.perf_counter()
        Store(run).begin(str(work))
        first = time.perf_counter() - began
        stored = sum(map(os.path.getsize, snapshot_files(run.path)))
        print(f"{count:,} files: the first snapshot {first:.1f} s, {stored / 1e6:.0f} MB")
        later = []
        for number in range(7):
            (work / f"part0/module0/file{number}.py").write_text("edited\n")
            later.append(seconds(sys.executable, "-c", TAKE, str(run.path), cwd=empty))
        print(f"after an edit: median {statistics.median(later):.2f} s, worst {max(later):.2f} s")
        pairs = [(plain_launch(home, work), plain_launch(home, empty)) for _ in range(21)]
        inside, outside = (1000 * statistics.median(each) for each in zip(*pairs, strict=True))
        print(f"watchrun -- true: {inside:.0f} ms there, {outside:.0f} ms in no repository")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
