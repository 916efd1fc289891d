"""Exit statuses: watchrun's own, and any status in words."""

import signal

REJECTED = 1
UNPROVEN = 123
GAVE_UP = TIMED_OUT = OVER_BUDGET = 124
OWN_FAILURE = 125
NOT_EXECUTABLE = 126
NOT_FOUND = 127


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited {code}"
    known = -code in set(signal.Signals)
    return f"was killed by {signal.Signals(-code).name if known else f'signal {-code}'}"


def shell_status(code: int) -> int:
    return code if code >= 0 else 128 - code
