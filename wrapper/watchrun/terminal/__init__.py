"""A terminal emulator that no byte sequence can break: pyte, filtered and subclassed."""
