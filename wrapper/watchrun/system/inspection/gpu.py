"""A Linux tree's use of a GPU. NVIDIA's library is loaded only once the tree has a device open."""

import importlib
import re
import time
from collections.abc import Iterable
from typing import Any

from watchrun.core.stored.samples import Gpu
from watchrun.system.inspection.process import LinuxProcess

# Devices that are opened to compute: NVIDIA's, AMD's, WSL's and the kernel's accelerators. Any
# program with a window opens /dev/dri, so that says nothing.
DEVICES = re.compile(r"/dev/(?:(?P<nvidia>nvidia\d+|nvidia-uvm)|kfd|dxg|accel/accel\d+)")
LOOK_BACK = 3.0  # the driver samples about once a second


class _Unreadable(Exception):
    pass


class GpuReader:
    def __init__(self) -> None:
        self._nvml: Any = None
        self._failure = ""

    def read(self, every: Iterable[LinuxProcess]) -> tuple[Gpu | None, str]:
        """The use, and why it cannot be read, if it cannot."""
        holders = {
            process: found
            for process in every
            for link in process.links.values()
            if link.startswith("/dev/") and (found := DEVICES.fullmatch(link))
        }
        if not holders:
            return None, ""
        process = next((p for p, found in holders.items() if not found["nvidia"]), None)
        try:
            if process:
                raise _Unreadable("only NVIDIA's can be read")
            shares = self._shares({each.pid for each in holders})
        except _Unreadable as why:
            process = process or next(iter(holders))
            return Gpu(process.pid, process.name), f"{process.name} has a GPU open, and {why}"
        process = max(holders, key=lambda each: shares.get(each.pid, 0))
        return Gpu(process.pid, process.name, min(100, sum(shares.values()))), ""

    def _load(self) -> Any:
        if not self._nvml and not self._failure:
            try:
                nvml = importlib.import_module("pynvml")
                nvml.nvmlInit()
                self._nvml = nvml
            except ImportError:
                self._failure = "reading it needs watchrun's `gpu` extra"
            except Exception as error:  # NVMLError, or whatever a mismatched driver brings
                self._failure = f"NVML does not start ({error})"
        if self._failure:
            raise _Unreadable(self._failure)
        return self._nvml

    def _shares(self, pids: set[int]) -> dict[int, int]:
        """In percent, by pid. In a container NVML gives the host's pids, so that none matches."""
        nvml = self._load()
        shares: dict[int, int] = {}
        listed: set[int] = set()
        busy = False
        try:
            for index in range(nvml.nvmlDeviceGetCount()):
                device = nvml.nvmlDeviceGetHandleByIndex(index)
                listed.update(p.pid for p in nvml.nvmlDeviceGetComputeRunningProcesses(device))
                for sample in self._samples(device):
                    share = max(sample.smUtil, sample.memUtil, sample.encUtil, sample.decUtil)
                    busy = busy or share > 0
                    if sample.pid in pids:
                        shares[sample.pid] = max(share, shares.get(sample.pid, 0))
        except nvml.NVMLError as error:
            raise _Unreadable(f"NVML does not give each process's use ({error})") from error
        if busy and not shares and listed.isdisjoint(pids):
            raise _Unreadable("NVML does not say whose work keeps it busy")
        return shares

    def _samples(self, device: object) -> list[Any]:
        since = int((time.time() - LOOK_BACK) * 1e6)
        try:
            return list(self._nvml.nvmlDeviceGetProcessUtilization(device, since))
        except self._nvml.NVMLError as error:
            if error.value in (self._nvml.NVML_ERROR_NOT_FOUND, self._nvml.NVML_SUCCESS):
                return []  # nothing has used it since
            raise
