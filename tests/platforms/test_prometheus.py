"""The sample configuration and rules under a real Prometheus that scrapes two dashboards."""

import contextlib
import http.client
import json
import re
import socket
from pathlib import Path

import pytest

from harness import HANGS, PATIENCE, WORKS, tool, until
from views.tools import Dashboard

SAMPLES = Path(__file__).parents[2] / "samples" / "prometheus"
TOKEN = "a-token-for-both-dashboards"


@pytest.fixture
def serve(box):
    with contextlib.ExitStack() as stack:
        yield lambda **env: stack.enter_context(contextlib.closing(Dashboard(box.env | env)))


def start_prometheus(box, targets):
    """The sample files, with these targets, and seconds in place of minutes. Gives its port."""
    config = (SAMPLES / "prometheus.yml").read_text().replace("10s", "500ms")
    (box.work / "prometheus.yml").write_text(config.replace('["127.0.0.1:7878"]', str(targets)))
    rules = re.sub(r"for: \d+m", "for: 2s", (SAMPLES / "alerts.yml").read_text())
    (box.work / "alerts.yml").write_text(rules)
    (box.work / "token").write_text(f"{TOKEN}\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    box.terminal(
        tool("prometheus"), "--config.file=prometheus.yml", f"--storage.tsdb.path={box.root}/data",
        f"--web.listen-address=127.0.0.1:{port}",
    )  # fmt: skip
    return port


def firing(port):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    with contextlib.closing(connection), contextlib.suppress(OSError, ValueError):  # starting up
        connection.request("GET", "/api/v1/alerts")
        return {
            (each["labels"]["alertname"], each["labels"]["instance"], each["labels"].get("name"))
            for each in json.load(connection.getresponse())["data"]["alerts"]
            if each["state"] == "firing"
        }


def test_each_rule_fires_for_the_right_run_of_the_right_dashboard(box, serve):
    tool("prometheus")
    first, second = ({"WATCHRUN_HOME": str(box.root / name)} for name in ("first", "second"))
    quick = ("--stall-after", "2s")
    box.detach(HANGS, *quick, **first)
    box.detach(WORKS.replace("| tee -a count", ""), **second)  # the same name and id as the first
    box.detach("printf 'Go on? '; read answer", *quick, name="asks", **second)
    box.detach("sleep 600", *quick, name="sleeps", **second)
    dashboards = [serve(WATCHRUN_DASHBOARD_TOKEN=TOKEN, **home) for home in (first, second)]
    one, two = (f"127.0.0.1:{dashboard.port}" for dashboard in dashboards)
    port = start_prometheus(box, [one, two])

    def comes_to(*expected):
        until(lambda: firing(port) == set(expected), what=lambda: firing(port))

    others = ("WatchrunNeedsAPerson", two, "asks"), ("WatchrunVerdictUnknown", two, "sleeps")
    comes_to(("WatchrunStalled", one, "job"), *others)
    box.release()
    comes_to(*others)
    dashboards[1].process.kill()
    comes_to(("WatchrunDashboardDown", two, None))
