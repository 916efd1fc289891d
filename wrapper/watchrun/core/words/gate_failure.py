"""What a gate's output says in one line: that the gate could not run, or how its tests went."""

import re

from watchrun.core.words.gate_output import first_failure, without_escapes
from watchrun.core.words.text import excerpt

MAX_OUTPUT, MAX_LINE, WIDTH = 300_000, 500, 200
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
    r"^\S*sh: \d+: cannot open (?P<name>[^\s:]+)",
    r"^g?make: \*\*\* No rule to make target [`'](?P<name>[^']+)'\.  Stop",
    r"^g?make: \*\*\* No targets specified and no makefile found",
    r"^(?:npm (?:error|ERR!)| ?ERR_PNPM_NO_SCRIPT) +[Mm]issing script: \"?(?P<name>[^\s\"]+)",
    r"^npm (?:error|ERR!) (?:could not determine executable|enoent Could not read package\.json)",
    r"^error Command \"(?P<name>[^\"]+)\" not found",
    r"^error: (?:no such (?:sub)?command:|Failed to spawn:) `(?P<name>[^`]+)`",
    r"^error: [Jj]ustfile does not contain recipe `(?P<name>[^`]+)`",
    r"^error: (?:could not find `Cargo\.toml` in |No justfile found)",
    r"^go (?P<name>\S+): unknown command$",
    r"^\[ERROR\] Unknown lifecycle phase \"(?P<name>[^\"]+)\"",
    r"^\[ERROR\] The goal you specified requires a project to execute but there is no POM",
    r"^Task '(?P<name>[^']+)' not found in root project",
    r"^(?:pytest|__main__\.py|python -m pytest): error: unrecognized arguments: (?P<name>[^\s=]+)",
)
_IN_SCRIPT = r"^(?P<name>[^\s:]+): (?:line )?\d+: [^\s:/]+: (?:command )?not found$"
_PASSED_ON = r"^g?make(?:\[\d+\])?: \*\*\* \[.*\] Error 12[67]$|^error: Recipe .* exit code 12[67]$"
_TESTS_RAN = (
    r"^=* ?\d+ (?:passed|failed|skipped|errors?|deselected|xfailed)\b.* in [\d.]+s",
    r"^Ran \d+ tests? in |^(?:OK|FAILED)(?: \(\w[\w ]*=\d+.*\))?$",
    r"^ *Tests:? +\d+ (?:passed|failed|skipped|todo|total)",
    r"^ *\d+ (?:passing(?: \(\w+\))?|failing)$",
    r"^[#ℹ] (?:pass|fail) +\d+$",
    r"^test result: (?!ok\. 0 passed; 0 failed; 0 ignored)",
    r"^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$",
    r"^\d+ tests? completed, ",
    r"^(?:ok|FAIL) +\S+ +(?:[\d.]+s\b|\(cached\)|\[\w+ failed\])",
)
_CHECKS_RAN = (
    r"^Found \d+ errors?\b|^All checks passed|^Success: no issues found|^✖ \d+ problems? ",
    r"^error: could not compile |^(?:\[INFO\] )?BUILD (?:SUCCESS|FAIL)|^=* ?no tests ran in ",
)
_NOT_BUILT = r"^error: could not compile |^(?:\[INFO\] )?BUILD FAIL"
_SOME_FAILED = r"\b[1-9]\d* (?:fail|error)|^FAIL|\bfail +[1-9]|(?:Failures|Errors): [1-9]"
_WENT_BADLY = f"{_SOME_FAILED}|{_NOT_BUILT}|^✖|^no tests ran"


def cannot_run(gate: str, status: int, output: str) -> str:
    """Why a failed gate could not run at all, or "" if it failed in the ordinary way."""
    lines = _lines(output)
    if status in _BY_STATUS or any(re.search(_PASSED_ON, line) for line in lines[-3:]):
        told = [line for line in lines if re.search(_NOT_FOUND, line)] or lines
        return excerpt(told[-1], WIDTH) if told else _BY_STATUS.get(status, "")
    words = set(re.split(r"[\s;&|()'\"=]+", gate))
    words |= {word.rpartition("/")[2] for word in words}
    # A test may print anything, so only what follows the last summary counts.
    lines = lines[_last(_TESTS_RAN, lines)[0] + 1 :]
    suspects = [(pattern, line) for line in lines[-30:] for pattern in _CANNOT_RUN]
    for pattern, line in suspects + [(_IN_SCRIPT, line) for line in lines[-3:]]:
        found = re.search(pattern, line)
        if found and (not found.groupdict() or found["name"] in words):
            return excerpt(line, WIDTH)
    return ""


def hidden_failure(output: str) -> str:
    """The last summary of a gate that passed, if that has failures, as after `pytest | tail`."""
    last = "".join(_last((*_TESTS_RAN, _NOT_BUILT), _lines(output))[1][-1:]).strip("= ")
    return excerpt(last, WIDTH) if re.search(f"{_SOME_FAILED}|{_NOT_BUILT}", last) else ""


def summary(output: str, has_failed: bool = False) -> str:
    """The line or two in which a runner sums up, or else the first failure, or the last line.

    A gate may fail after its runners have passed. What came after them then tells why.
    """
    lines = _lines(output)
    place, tests = _last(_TESTS_RAN, lines)
    rest = lines[place + 1 :]
    place, checks = _last(_CHECKS_RAN, rest)
    rest = rest[place + 1 :]
    failed = [line for line in tests if line.startswith("FAIL ")]  # Go sums up each package
    told = [line.strip("= ") for line in (*(failed or tests)[-2:], *checks[-1:])]
    if has_failed and lines and not any(re.search(_WENT_BADLY, line) for line in told):
        failure = first_failure(rest)
        told.append(rest[-1 if failure is None else failure] if rest else "then nothing more")
    return excerpt("; ".join(told or lines[-1:]), WIDTH)


def _lines(output: str) -> list[str]:
    lines = without_escapes(output[-MAX_OUTPUT:])
    return [line[:MAX_LINE].rstrip() for line in lines if line.strip()]


def _last(patterns: tuple[str, ...], lines: list[str]) -> tuple[int, list[str]]:
    """The place of the last line that fits a pattern, or -1, and all that fit the same one."""
    searches = [re.compile(pattern).search for pattern in patterns]
    for place in reversed(range(len(lines))):
        for search in searches:
            if search(lines[place]):
                return place, list(filter(search, lines))
    return -1, []
