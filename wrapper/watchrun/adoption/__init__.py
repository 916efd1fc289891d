"""Watching a process that was started without the prefix. Nothing here signals it."""
