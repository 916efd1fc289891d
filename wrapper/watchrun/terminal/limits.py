"""Every bound on the time and memory that a program's output can cost."""

DEFAULT_ROWS = 24
DEFAULT_COLUMNS = 80
MAX_ROWS = 500
MAX_COLUMNS = 1000

MAX_LINE_LENGTH = 2000
MAX_LINES = 2000
MAX_SIGNALS = 256

# Code points in one cell. A subdivision flag, the longest honest case, has seven.
MAX_CELL_LENGTH = 16
# Characters between CSI and its final character. A longer sequence is ignored.
MAX_SEQUENCE_LENGTH = 256
# Characters kept of an OSC string.
MAX_STRING_LENGTH = 8192
# REP turns a few bytes into many cells. Programs use it within one row.
MAX_REPEAT = MAX_COLUMNS
MAX_KEYBOARD_STACK = 8
# Bytes decoded at a time, so that one huge write is never copied whole.
SLICE_SIZE = 65536
