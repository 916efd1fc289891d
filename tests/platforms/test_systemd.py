"""The unit in docs/recipes.md under a real systemd: a user manager in namespaces of its own."""

import contextlib
import os
import re
import signal
import sys
from pathlib import Path

import psutil
import pytest

from harness import WATCHRUN, tool, until

RECIPES = Path(__file__).parents[2] / "docs" / "recipes.md"
# Inside, /run and /dev are its own and so is the only cgroup in sight, so nothing of the machine's
# systemd can be reached. When the manager is killed, so is all that it started.
MANAGER = """
echo 0 > "$1/cgroup.procs" && shift
exec unshare --mount --cgroup --pid --fork --kill-child --mount-proc sh -ec '
    mount -t tmpfs none /run; mkdir -p /run/systemd/system /run/user
    mount -t tmpfs none /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup
    mount -t tmpfs none /dev; mkdir /dev/pts; mount -t devpts -o ptmxmode=666 none /dev/pts
    ln -s pts/ptmx /dev/ptmx; ln -s /proc/self/fd /dev/fd
    mknod /dev/null c 1 3; mknod /dev/urandom c 1 9; mknod /dev/tty c 5 0
    "$@" & wait' sh "$@"
"""
HANGS_ONCE = """
echo started >> starts
if [ "$(wc -l < starts)" = 1 ]; then echo importing; mkfifo fifo; cat fifo; fi
n=0; while :; do n=$((n + 1)); echo "imported $n rows" | tee -a count; sleep 0.1; done
"""


@pytest.fixture
def cgroup(box):
    """An empty cgroup below the one that the tests run in."""
    if sys.platform != "linux":
        pytest.skip("systemd needs Linux")
    mounts = [each.mountpoint for each in psutil.disk_partitions(True) if each.fstype == "cgroup2"]
    ours = re.search(r"^0::(.*)", Path("/proc/self/cgroup").read_text(), re.M)
    if not mounts or box.run(tool("unshare"), "-mCpf", "--mount-proc", "true").returncode:
        pytest.skip("making cgroup and pid namespaces is not permitted here")
    path = Path(f"{mounts[0]}{ours[1]}/watchrun-test-{os.getpid()}")
    try:
        path.mkdir()
    except OSError as error:
        pytest.skip(f"no cgroup can be made here: {error.strerror}")
    yield path

    def removed():
        for folder, _, _ in os.walk(path, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
        return not path.exists()

    box.close()
    until(removed)


def start_unit(box, cgroup, changes):
    """The recipe, with this watchrun, this worker, and seconds in place of minutes."""
    unit = re.search(r"```ini\n(.*?)```", RECIPES.read_text(), re.S)[1]
    (box.work / "worker").write_text(HANGS_ONCE)
    for old, new in {
        "/usr/local/bin/watchrun": WATCHRUN,
        "/opt/importer/run": "sh worker",
        "--stall-after 5m": "--stall-after 2s",
        "[Service]": f"[Service]\nWorkingDirectory={box.work}\nStandardOutput=null",
        **changes,
    }.items():
        assert old in unit
        unit = unit.replace(old, new)
    (units := box.root / "units").mkdir()
    (units / "importer.service").write_text(unit)
    (units / "basic.target").write_text("[Unit]\n")
    # A user manager's %S is the first of these since systemd 254, and the second before.
    folders = dict.fromkeys(("XDG_STATE_HOME", "XDG_CONFIG_HOME", "HOME"), str(box.root))
    box.home = box.root / "importer"
    box.env["WATCHRUN_HOME"] = str(box.home)
    manager = (tool("systemd"), "--user", "--unit=importer.service", "--log-target=null")
    box.terminal(
        "sh", "-c", MANAGER, "sh", str(cgroup), *manager, **folders, XDG_RUNTIME_DIR="/run/user",
        SYSTEMD_UNIT_PATH=str(units), SYSTEMD_GENERATOR_PATH=str(box.root / "none"),
        SYSTEMD_ENVIRONMENT_GENERATOR_PATH=str(box.root / "none"),
    )  # fmt: skip


def restarted(box):
    """The first run, once the second is at work."""
    box.until(lambda run: run["id"] == 2 and run["verdict"]["state"] == "progressing", "importer")
    return box.status("1")


def test_a_stall_ends_the_run_with_its_evidence_and_systemd_starts_another(box, cgroup):
    start_unit(box, cgroup, {})
    assert restarted(box)["exit_status"] == 124
    assert "cat fifo" in box.tell("why", name="1")


def test_the_watchdog_alone_ends_a_stalled_run_in_good_order_and_spares_a_healthy_one(box, cgroup):
    start_unit(box, cgroup, {"--restart on-stall --max-restarts 0": "", "Sec=60": "Sec=4"})
    first = restarted(box)
    assert (first["phase"], first["exit_code"]) == ("ended", 128 + signal.SIGTERM)
    assert "cat" in box.until_event("stalled", name="1")["message"]
    until(lambda: len(box.lines("count")) > 80)  # two of the watchdog's periods
    assert box.lines("starts") == ["started"] * 2
