"""What some faults need of the machine: mounts of our own, and a clock of our own."""

import glob
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_INSIDE = "WATCHRUN_CHAOS_UNSHARED"
DISK_SIZE = "4m"
# libfaketime 0.9.10 fails the absolute clock_nanosleep behind time.sleep with EINVAL.
_MEND_SLEEP = "import select, time; time.sleep = lambda s: select.select((), (), (), s)"


def unshare_mounts() -> bool:
    """Start this program again in a mount namespace of its own. False where that is refused."""
    if os.environ.pop(_INSIDE, None):
        return True
    if shutil.which("unshare"):
        unshare = ["unshare", "-m" if os.geteuid() == 0 else "-rm"]
        trial = [*unshare, *_mount(Path(tempfile.gettempdir()))]
        if subprocess.run(trial, capture_output=True).returncode == 0:
            command = [*unshare, sys.executable, *sys.orig_argv[1:]]
            os.execvpe("unshare", command, os.environ | {_INSIDE: "1"})
    return False


def _mount(folder: Path) -> list[str]:
    return ["mount", "-t", "tmpfs", "-o", f"size={DISK_SIZE},mode=700", "chaos", str(folder)]


def mount_small_disk(folder: Path) -> None:
    subprocess.run(_mount(folder), check=True)


def unmount(folder: Path) -> None:
    subprocess.run(["umount", "--lazy", str(folder)], check=True)


def find_libfaketime() -> str | None:
    folders = ("/usr/lib/*", "/usr/lib", "/usr/lib64", "/usr/local/lib")
    found = (p for each in folders for p in glob.glob(f"{each}/faketime/libfaketimeMT.so.1"))
    return next(found, None)


def own_clock(offset_file: Path) -> dict[str, str]:
    """The environment in which the wall clock, and no other, is off by what the file says."""
    (offset_file.parent / "sitecustomize.py").write_text(_MEND_SLEEP)
    return {
        "PYTHONPATH": str(offset_file.parent),
        "LD_PRELOAD": find_libfaketime() or "",
        "FAKETIME_TIMESTAMP_FILE": str(offset_file),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
    }


def forget_clock(pid: int) -> None:
    """libfaketime leaves these behind when the first process that loaded it ends abruptly."""
    for name in (f"faketime_shm_{pid}", f"sem.faketime_sem_{pid}"):
        Path("/dev/shm", name).unlink(missing_ok=True)
