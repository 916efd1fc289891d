"""How many bytes a run's worker and its descendants have written, to anything."""

from watchrun.system import family
from watchrun.system.debug import suppress
from watchrun.system.descriptors import inode


def by_tree(keeper: int, worker: int | None, output: tuple[int, int]) -> int | None:
    """None where the kernel does not say. A parent's count takes in each child that it reaps.

    The keeper's other children are its helpers and the orphans that it has adopted. Only an orphan
    can have the file with the inode `output` as its stdout or stderr.
    """
    if not family.CAN_LIST_CHILDREN:
        return None
    try:
        total = _count(f"/proc/{keeper}") - _count(f"/proc/{keeper}/task/{keeper}")
        pids = [pid for pid in family.children(keeper) if pid == worker or _prints_to(pid, output)]
        for pid in pids:
            with suppress(FileNotFoundError, ProcessLookupError):
                total += _count(f"/proc/{pid}")
                pids += family.children(pid)
    except (OSError, IndexError):  # a set-uid program, or a kernel that keeps no count
        return None
    return total


def _count(process: str) -> int:
    return int(family.read_proc(f"{process}/io").split()[3])


def _prints_to(pid: int, output: tuple[int, int]) -> bool:
    for fd in (1, 2):
        with suppress(OSError):
            if inode(f"/proc/{pid}/fd/{fd}") == output:
                return True
    return False
