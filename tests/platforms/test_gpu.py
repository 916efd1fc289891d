"""The GPU reader, through the real nvidia-ml-py and a stand-in for the driver's library.

No GPU is involved: /dev/zero plays an NVIDIA device, and /dev/full another maker's.
"""

import ctypes
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import tool
from platforms.subjects import linux
from watchrun.core.stored.samples import Unread
from watchrun.system.inspection import gpu

pytestmark = linux
REAL_DEVICES = gpu.DEVICES
NOT_SUPPORTED, DRIVER_NOT_LOADED, STRANGER = 3, 9, 4_000_000


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("nvml") / "libnvidia-ml.so.1"
    source = Path(__file__).with_name("nvml.c")
    subprocess.run([tool("cc"), "-shared", "-fPIC", "-o", path, source], check=True)
    return ctypes.CDLL(str(path))


@pytest.fixture
def driver(library, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("pynvml"), "nvmlLib", library)

    def says(**figures):
        for name in ("start_error", "sample_error", "listed_pid", "busy_pid", "percent"):
            ctypes.c_int.in_dll(library, name).value = figures.get(name, 0)

    says()
    return says


@pytest.fixture
def holder(subject, monkeypatch):
    monkeypatch.setattr(gpu, "DEVICES", re.compile(r"/dev/(?:(?P<nvidia>zero)|full)"))
    return lambda name="zero": subject(f"device = open('/dev/{name}'); time.sleep(99)")


def seen(worker):
    look = worker.until(lambda look: look.gpu)
    assert look.gpu.pid == worker.pid
    return look.gpu.busy, look.unread.get(Unread.GPU, "")


def test_only_the_trees_own_use_counts(driver, holder):
    worker = holder()
    driver(listed_pid=worker.pid, busy_pid=worker.pid, percent=83)
    assert seen(worker) == (83, "")
    driver(listed_pid=worker.pid, busy_pid=STRANGER, percent=83)
    assert seen(worker) == (0, "")
    driver(listed_pid=worker.pid)
    assert seen(worker) == (0, "")


@pytest.mark.parametrize(
    ("figures", "why"),
    [
        ({"start_error": DRIVER_NOT_LOADED}, "does not start (Driver Not Loaded)"),
        ({"sample_error": NOT_SUPPORTED}, "each process's use (Not Supported)"),
        ({"listed_pid": STRANGER, "busy_pid": STRANGER, "percent": 50}, "whose work"),
    ],
    ids=["no driver", "an old card", "a container's pids"],
)
def test_a_device_that_cannot_be_read_is_unread_and_not_idle(driver, holder, figures, why):
    driver(**figures)
    busy, said = seen(holder())
    assert busy is None and why in said


def test_without_the_extra_it_says_what_to_install(holder, monkeypatch):
    monkeypatch.setitem(sys.modules, "pynvml", None)
    busy, said = seen(holder())
    assert busy is None and "`gpu` extra" in said


def test_another_makers_device_is_unread(driver, holder):
    busy, said = seen(holder("full"))
    assert busy is None and "only NVIDIA's" in said


def test_the_library_is_not_loaded_for_a_tree_with_no_device(subject, monkeypatch):
    monkeypatch.delitem(sys.modules, "pynvml", raising=False)
    look = subject("time.sleep(99)").until(lambda look: not look.ran)
    assert look.gpu is None and "pynvml" not in sys.modules


def test_which_devices_count():
    computing = ["/dev/nvidia0", "/dev/nvidia-uvm", "/dev/kfd", "/dev/dxg", "/dev/accel/accel0"]
    drawing = ["/dev/dri/renderD128", "/dev/nvidiactl", "/dev/nvidia-modeset"]
    assert list(filter(REAL_DEVICES.fullmatch, computing + drawing)) == computing
