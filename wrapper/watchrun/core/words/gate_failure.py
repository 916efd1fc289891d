"""What a gate's output says in one line: that the gate could not run, or how its tests went."""

import re

from watchrun.core.words.gate_output import without_escapes
from watchrun.core.words.text import excerpt

MAX_OUTPUT, MAX_LINE, WIDTH = 200_000, 500, 200
_BY_STATUS = {126: "a program in it cannot be executed", 127: "a program in it was not found"}
_NOT_FOUND = (
    r"^(?:\S+: )(?:(?:line )?\d+: )?(?:exec: )?(?P<name>[^\s:]+): "
    r"(?:(?:command )?not found|Permission denied|No such file or directory)$"
)
# With a `name`, a line counts only if the gate itself has that word.
_CANNOT_RUN = (
    r"^\S*python[\d.]*: No module named '?(?P<name>[\w.]+)'?$",
    r"^\S*python[\d.]*: can't open file '(?:[^']*/)?(?P<name>[^'/]+)'",
    r"^(?:\S*/)?(?:ba|da|z)?sh: (?:(?:line )?\d+: )?(?P<name>[^\s:]+): (?:command )?not found$",
    r"^\S*sh: \d+: (?:cannot open|can't cd to) (?P<name>[^\s:]+)",
    r"^g?make: \*\*\* No rule to make target [`'](?P<name>[^']+)'\.  Stop",
    r"^g?make: \*\*\* No targets specified and no makefile found",
    r"^(?:npm (?:error|ERR!)| ?ERR_PNPM_NO_SCRIPT) +[Mm]issing script: \"?(?P<name>[^\s\"]+)",
    r"^npm (?:error|ERR!) (?:could not determine executable|enoent Could not read package\.json)",
    r"^error Command \"(?P<name>[^\"]+)\" not found",
    r"^error: (?:no such (?:sub)?command:|Failed to spawn:) `(?P<name>[^`]+)`",
    r"^error: [Jj]ustfile does not contain recipe `(?P<name>[^`]+)`",
    r"^error: could not find `Cargo\.toml` in ",
    r"^go (?P<name>\S+): unknown command$",
    r"^\[ERROR\] Unknown lifecycle phase \"(?P<name>[^\"]+)\"",
    r"^\[ERROR\] The goal you specified requires a project to execute but there is no POM",
    r"^Task '(?P<name>[^']+)' not found in root project",
    r"^(?:pytest|__main__\.py|python -m pytest): error: unrecognized arguments: (?P<name>[^\s=]+)",
)
_PASSED_ON = r"^g?make(?:\[\d+\])?: \*\*\* \[.*\] Error 12[67]$|^error: Recipe .* exit code 12[67]$"
_TESTS_RAN = (
    r"^=* ?\d+ (?:passed|failed|skipped|errors?|deselected|xfailed)\b.* in [\d.]+s",
    r"^Ran \d+ tests? in |^(?:OK|FAILED)(?: \(\w[\w ]*=\d+.*\))?$",
    r"^ *Tests:? +\d+ (?:passed|failed|skipped|todo|total)",
    r"^ *\d+ (?:passing(?: \(\w+\))?|failing)$",
    r"^[#ℹ] (?:pass|fail) \d+$",
    r"^test result: ",
    r"^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$",
    r"^\d+ tests? completed, ",
    r"^FAIL +\S+ +(?:[\d.]+s|\[.*\])$",
    r"^ok +\S+ +(?:[\d.]+s|\(cached\))",
)
_CHECKS_RAN = (
    r"^Found \d+ errors?\b|^All checks passed|^Success: no issues found|^✖ \d+ problems? ",
    r"^error: could not compile |^(?:\[INFO\] )?BUILD (?:SUCCESS|FAIL)|^=* ?no tests ran in ",
)


def cannot_run(gate: str, status: int, output: str) -> str:
    """Why a failed gate could not run at all, or "" if it failed in the ordinary way."""
    lines = _lines(output)
    if status in _BY_STATUS or any(re.search(_PASSED_ON, line) for line in lines[-3:]):
        told = [line for line in lines if re.search(_NOT_FOUND, line)] or lines
        return excerpt(told[-1], WIDTH) if told else _BY_STATUS.get(status, "")
    if any(_matching(pattern, lines) for pattern in _TESTS_RAN):
        return ""  # a test may print anything
    words = set(re.split(r"[\s;&|()'\"=]+", gate))
    words |= {word.rpartition("/")[2] for word in words}
    for line in lines[-30:]:
        for pattern in _CANNOT_RUN:
            found = re.search(pattern, line)
            if found and (not found.groupdict() or found["name"] in words):
                return excerpt(line, WIDTH)
    return ""


def summary(output: str) -> str:
    """The line or two in which a runner sums up, or else the last line."""
    lines = _lines(output)
    for patterns in (_TESTS_RAN, _CHECKS_RAN):
        for pattern in patterns:
            if found := _matching(pattern, lines):
                return excerpt("; ".join(line.strip("= ") for line in found[-2:]), WIDTH)
    return excerpt(lines[-1], WIDTH) if lines else ""


def _lines(output: str) -> list[str]:
    lines = without_escapes(output[-MAX_OUTPUT:])
    return [line[:MAX_LINE].rstrip() for line in lines if line.strip()]


def _matching(pattern: str, lines: list[str]) -> list[str]:
    return list(filter(re.compile(pattern).search, lines))
