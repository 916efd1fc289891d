"""The best inspector that this machine allows."""

import os

from watchrun.system.inspection.look import Inspector
from watchrun.system.platform import LINUX


def inspector(keeper: int, marker: str, terminal: str) -> Inspector:
    if LINUX and os.path.exists("/proc/self/stat"):
        from watchrun.system.inspection.procfs import ProcInspector

        return ProcInspector(keeper, marker, terminal)
    from watchrun.system.inspection.portable import PortableInspector

    return PortableInspector(keeper, marker)
