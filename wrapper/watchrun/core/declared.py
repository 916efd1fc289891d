"""What a worker has said of itself on $WATCHRUN_SOCKET, in sd_notify's format."""

from msgspec import Struct
from msgspec.structs import replace

from watchrun.core.text import excerpt
from watchrun.core.units import MAX_DURATION

MAX_MESSAGE = 4096  # systemd's own limit


class Declared(Struct, frozen=True, omit_defaults=True):
    """The latest of each message, with when it came on the monotonic clock."""

    heartbeat_at: float | None = None
    progress: str = ""
    progress_at: float | None = None
    phase: str = ""
    phase_at: float | None = None
    extension: float = 0.0
    extension_at: float | None = None
    status: str = ""
    progress_digest: int = 0


def hear(declared: Declared, datagram: bytes, now: float) -> Declared:
    """Fold in one datagram. Unknown keys and bad values are ignored, as systemd ignores them."""
    if len(datagram) > MAX_MESSAGE:
        return declared
    for line in datagram.decode("utf-8-sig", "replace").split("\n"):
        key, equals, value = line.partition("=")
        if equals:
            declared = _apply(declared, key.strip().upper(), value.strip(), now)
    return declared


def _apply(declared: Declared, key: str, value: str, now: float) -> Declared:
    match key:
        case "WATCHDOG" | "READY" if value == "1":
            return replace(declared, heartbeat_at=now)
        case "STATUS":
            return replace(declared, status=excerpt(value, 200))
        case "PHASE":
            return replace(declared, phase=excerpt(value, 64).lower(), phase_at=now)
        case "PROGRESS":
            digest = hash(value) & 0xFFFFFFFF | 1 << 32  # the change may lie past the excerpt
            declared = replace(declared, heartbeat_at=now)
            if digest != declared.progress_digest:
                shown = excerpt(value)
                return replace(declared, progress=shown, progress_at=now, progress_digest=digest)
        case "EXTEND_TIMEOUT_USEC" if value.isascii() and value.isdigit() and len(value) <= 20:
            seconds = min(int(value) / 1e6, MAX_DURATION)
            return replace(declared, extension=seconds, extension_at=now)
    return declared
