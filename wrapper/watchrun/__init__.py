"""Tell watchrun what a worker is doing. Outside watchrun, every call does nothing."""

from watchrun.api import extend, heartbeat, phase, progress, status

__all__ = ["extend", "heartbeat", "phase", "progress", "status"]
