"""Whether what is typed into a run now is a secret. Its verdict takes a few seconds to say so."""

import re

from watchrun.core.report import RunReport
from watchrun.sensors.waits.questions import question_on
from watchrun.sensors.waits.secrets import asks_for_a_secret, labels_a_secret
from watchrun.sensors.waits.widgets import is_steered
from watchrun.system.line_mode import Reading
from watchrun.terminal.emulator import Emulator


def terminal_holder(run: RunReport) -> int | None:
    """The process whose stdin is the worker's terminal."""
    return (run.pids.worker if run.adopted else run.pids.keeper) if run.takes_input else None


def hides_typing(screen: Emulator, reading: Reading) -> bool:
    question = question_on(screen)
    if labels_a_secret(question):
        return True
    if reading.by_line:
        return not reading.echoes
    # As `read -s -n` asks. A pager's colon has no words before it.
    if reading.is_bare and not reading.echoes and re.search(r"\w.*[:：]$", question):
        return True
    return asks_for_a_secret(question, screen.display()) and not is_steered(screen)
