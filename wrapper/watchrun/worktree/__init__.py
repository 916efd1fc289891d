"""The files of a run's folder: snapshots of them, what changed, and what that proves."""
