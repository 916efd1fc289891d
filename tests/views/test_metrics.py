"""`GET /metrics` and the sample rules, as Prometheus's own tools read them."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from views.tools import look_for, required
from watchrun.core.model import State

HERE = Path(__file__).parent
SAMPLES = HERE.parents[1] / "samples" / "prometheus"


@pytest.fixture
def promtool():
    path = required(look_for("promtool"), "promtool is not on PATH; it comes with Prometheus")

    def run(*words, stdin=b""):
        result = subprocess.run([path, *words], input=stdin, capture_output=True, timeout=60)
        return result.returncode, (result.stdout + result.stderr).decode()

    return run


def scrape(dashboard):
    """Each value, by its metric's name and then its labels' values in their names' order."""
    families = text_string_to_metric_families(dashboard.ask("/metrics").body.decode())
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def test_the_metrics_say_what_status_says(stage, dashboard):
    stage.spinner("job")
    stage.add("expired").judge(State.PROGRESSING, lifetime=-1)
    stage.add("ancient").end(ago=86400)
    stage.add("cron").end()
    stage.add("cron").end(3)
    found = scrape(dashboard)
    expected = {
        ("watchrun_run_state", "1", "job", "stalled"): 1,
        ("watchrun_run_state", "1", "job", "progressing"): 0,
        ("watchrun_run_process", "1", "job", "alive"): 1,
        ("watchrun_run_confidence_ratio", "1", "job"): 0.93,
        ("watchrun_run_attention", "1", "job", "stalled"): 1,
        ("watchrun_run_timeout_limit_seconds", "1", "remote", "job"): 600,
        ("watchrun_run_restarts_total", "1", "job"): 0,
        ("watchrun_run_state", "2", "expired", "progressing"): 0,
        ("watchrun_run_state", "2", "expired", "unknown"): 1,
        ("watchrun_run_exit_status", "5", "cron"): 3,
        ("watchrun_runs", "dead"): 3,
    }
    assert {key: found.get(key) for key in expected} == expected
    assert found["watchrun_run_progress_age_seconds", "1", "job"] >= 250
    assert {key[1] for key in found if key[0] == "watchrun_run_live"} == {"1", "2", "5"}
    ruled = set(re.findall(r"watchrun_\w+", (SAMPLES / "alerts.yml").read_text()))
    assert ruled and ruled <= {key[0] for key in found}


def test_promtool_accepts_the_metrics(promtool, stage, dashboard):
    stage.spinner('quote" slash\\')
    stage.hostile()
    stage.add("done").end()
    assert promtool("check", "metrics", stdin=dashboard.ask("/metrics").body) == (0, "")


def test_promtool_accepts_the_sample_and_its_rules_fire(promtool, tmp_path):
    copy = shutil.copytree(SAMPLES, tmp_path / "sample")
    (copy / "token").write_text("a-token-of-my-own-choosing")
    status, said = promtool("check", "config", copy / "prometheus.yml")
    assert status == 0, said
    status, said = promtool("test", "rules", HERE / "alerts_test.yml")
    assert status == 0, said
