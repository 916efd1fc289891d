"""Whether verdicts stay right and on time while the worker writes as fast as it can."""

import signal
import time

from watchrun.core.model import Activity, State
from watchrun.core.report import RunReport

from .bench import POLL, scratch, worker
from .gauges import MB, verdict_age
from .tables import Figure, table

STALL_AFTER = 5
WORKING, LOOPING, LIMIT = 15, 5, 30


def flood() -> str:
    ages: list[float] = []
    with scratch() as bench:

        def look() -> RunReport:
            ages.append(verdict_age(run := bench.reports()[0]))
            return run

        def share(state: State, seconds: float) -> float:
            seen, end = [], time.monotonic() + seconds
            while time.monotonic() < end:
                seen.append(look().verdict.state)
                bench.run_for(POLL)
            return 100 * seen.count(state) / len(seen)

        window = bench.start("watchrun", worker("flood"), "--stall-after", str(STALL_AFTER))
        started, process = time.monotonic(), window.worker()
        first = bench.time_until(lambda: look().verdict.state is State.PROGRESSING, LIMIT)
        working = share(State.PROGRESSING, WORKING)
        process.send_signal(signal.SIGUSR1)
        stall = bench.time_until(lambda: look().verdict.state is State.STALLED, LIMIT)
        looping = share(State.STALLED, LOOPING)
        rate = window.received / MB / (time.monotonic() - started)
        process.send_signal(signal.SIGUSR1)
        prompt = bench.time_until(lambda: look().activity is Activity.WAITING_INPUT, LIMIT)
    figures = [
        Figure("Output", rate, "MB/s"),
        Figure("New lines: until `progressing`", first, "s"),
        Figure(f"New lines: readings of `progressing` over the next {WORKING} s", working, "%"),
        Figure("One error over and over: until `stalled`", stall, "s"),
        Figure(f"The same: readings of `stalled` over the next {LOOPING} s", looping, "%"),
        Figure("A question after the flood: until `waiting_input`", prompt, "s"),
        Figure("Oldest verdict that was read", max(ages), "s"),
    ]
    method = f"One worker at full speed, with `--stall-after {STALL_AFTER}s`, read every {POLL} s."
    return table("Verdicts in a flood", method, ["", "Measured"], [(f.name, f) for f in figures])
