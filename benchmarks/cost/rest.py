"""What a run costs while little happens."""

from . import tools
from .bench import scratch, worker
from .gauges import WARM_UP, cpu_percent, pss
from .tables import Figure, table

SECONDS = 30
KINDS = ("quiet", "spinner")


def cpu() -> str:
    names = tools.installed()
    with scratch() as bench:
        windows = {(t, kind): bench.start(t, worker(kind)) for t in names for kind in KINDS}
        bench.run_for(WARM_UP)
        groups = [window.watchers() for window in windows.values()]
        shares = dict(zip(windows, cpu_percent(bench, groups, SECONDS), strict=True))
    rows = [(tool, *(Figure("", shares[tool, kind], "%") for kind in KINDS)) for tool in names]
    method = f"Share of one core taken by the tool's own processes, over the same {SECONDS} s."
    return table("CPU", method, ["", "Quiet worker", "10 Hz spinner"], rows)


def memory() -> str:
    rows = []
    for tool in tools.installed():
        with scratch() as bench:
            window = bench.start(tool, worker("spinner"))
            bench.run_for(WARM_UP)
            group = window.watchers()
            rows.append((tool, len(group), Figure("", pss(group), "MB")))
    method = (
        "The tool's own processes under a spinner, one tool at a time. Those in Python share the"
        " interpreter's pages with the worker and with this benchmark."
    )
    return table("Memory", method, ["", "Processes", "PSS"], rows)
