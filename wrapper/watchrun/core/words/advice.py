"""The words that a worker is given: what the lifecycle has to say, and the gate's output."""

import re
from collections.abc import Iterable

from watchrun.core.lifecycle.effects import Advice
from watchrun.core.words.gate_output import FROM_FAILURE, first_failure
from watchrun.core.words.text import ESCAPES, printable

MAX_OUTPUT = 3000  # bytes of the gate's output; the rest is in a file
FOR_FIRST_FAILURE = 1000  # of those bytes, if the end would not show it
MAX_LINE = 500
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def _plain(line: str) -> str:
    """A line that was rewritten in place counts as it was left."""
    shown = line.rstrip("\r").rpartition("\r")[2]
    text = printable(re.sub(_CONTROLS, "", shown)).rstrip()
    text = re.sub(r";(?=;)", "; ", text)  # Python's debugger runs what follows ";;" by itself
    return text if len(text) <= MAX_LINE else f"{text[: MAX_LINE // 2]} … {text[-MAX_LINE // 2 :]}"


def in_words(advice: Advice, output: str, path: str) -> str:
    """It holds no control character but the newline.

    It starts and ends with our own words, and each line of the output is set behind a bar. So
    nothing that the gate printed can begin a command, or leave a completion open for the Enter.
    """
    if advice.prompts:
        rest = in_words(Advice(advice.text, advice.gate), output, path)
        given = (line for prompt in advice.prompts for line in (*prompt.splitlines(), ""))
        asked = (f"| {printable(line.expandtabs(4))}".rstrip() for line in given)
        return "\n".join(["Your task (as the user has given it) is:", *asked, rest])
    if not advice.gate:
        return printable(advice.text)
    lines = list(filter(None, map(_plain, re.sub(ESCAPES, "", output).split("\n"))))
    if not lines:
        return f"{printable(advice.text)} It printed nothing."
    return f"{printable(advice.text)} {_excerpt(lines)}\nThe file {printable(path)} has it in full."


def _excerpt(lines: list[str]) -> str:
    """The end of the output, and its first failure, since the end may only sum up."""
    end = _fitting(reversed(lines), MAX_OUTPUT)[::-1]
    if len(end) == len(lines):
        return "\n".join(["Its output was:", *end])
    place = first_failure(lines)
    if place is None or place >= len(lines) - len(end):
        return "\n".join(["Its output ends:", *end])
    end = _fitting(reversed(lines), MAX_OUTPUT - FOR_FIRST_FAILURE)[::-1]
    failure = _fitting(lines[: len(lines) - len(end)][place:][:FROM_FAILURE], FOR_FIRST_FAILURE)
    return "\n".join(["Its first failure was:", *failure, "The output ends:", *end])


def _fitting(lines: Iterable[str], room: int) -> list[str]:
    """As many of the lines as fit in so many bytes, each behind a bar."""
    kept = []
    for line in lines:
        if (room := room - len(line.encode()) - 3) < 0:
            break
        kept.append(f"| {line}")
    return kept
