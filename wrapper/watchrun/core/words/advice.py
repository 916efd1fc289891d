"""The words that a worker is given: what the lifecycle has to say, and the gate's output."""

import re

from watchrun.core.lifecycle.effects import Advice
from watchrun.core.words.text import printable

MAX_OUTPUT = 3000  # bytes of the gate's output; the rest is in a file
MAX_LINE = 500
ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])"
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
        lines = (line for prompt in advice.prompts for line in (*prompt.splitlines(), ""))
        asked = (f"| {printable(line.expandtabs(4))}".rstrip() for line in lines)
        return "\n".join(["Your task (as the user has given it) is:", *asked, rest])
    if not advice.gate:
        return printable(advice.text)
    kept, room = [], MAX_OUTPUT
    for line in filter(None, map(_plain, reversed(re.sub(ESCAPES, "", output).split("\n")))):
        if (room := room - len(line.encode()) - 3) < 0:
            break
        kept.append(f"| {line}")
    if not kept:
        return f"{printable(advice.text)} It printed nothing."
    opening = f"{printable(advice.text)} Its output {'ends' if room < 0 else 'was'}:"
    return "\n".join([opening, *reversed(kept), f"The file {printable(path)} has it in full."])
