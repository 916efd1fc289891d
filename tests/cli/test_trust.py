"""A project's file that nobody has trusted can describe a program, and do no more."""

import json

import pytest

from watchrun.cli import config
from watchrun.cli.options import OPTIONS
from watchrun.core.errors import UserError
from watchrun.core.policy import Restart
from watchrun.runs.home import Home

EXAMPLES = {
    "": "true", "DUR": "90s", "SIZE": "2M", "N": "3", "WHEN": "on-stall", "CODES": "64",
    "URL": "https://box.example", "REGEX=KEYS": "a=y", "DUR|HH:MM": "07:30", "KINDS": "weakened",
}  # fmt: skip
FREE = ("name", "log-size", "notify", "stall-after", "heartbeat")
ACTING = [
    *(f"{k} = '{EXAMPLES.get(o.metavar, 'word')}'" for k, o in OPTIONS.items() if k not in FREE),
    *(f"rules.{key} = 'a'" for key in ("fatal", "limit", "turn_done")),
    "review = false",
]
JUDGING = [
    "stall-after = 1", "heartbeat = 1", "timeouts.remote = 1", "rules.noise = '.'",
    "rules.progress = '.'", "rules.phases.m2m_internal = '.'", "rules.cost = '(.)'",
]  # fmt: skip


@pytest.fixture
def launch(box, monkeypatch):
    """Takes a project's file as a launch does, and gives the settings."""
    monkeypatch.chdir(box.work)
    monkeypatch.setenv("XDG_CONFIG_HOME", box.env["XDG_CONFIG_HOME"])
    monkeypatch.delenv("NOTIFY_SOCKET", raising=False)

    def launch(text, flags=(), named=None, profile=None):
        (box.work / "watchrun.toml").write_text(text)
        settings = config.settings(Home(box.home), dict(flags), named, profile)
        config.require_trust(Home(box.home), settings)
        return settings

    return launch


@pytest.mark.parametrize("line", ACTING)
def test_what_acts_needs_trust_unless_the_file_is_named(launch, line):
    with pytest.raises(UserError, match=f'"{line.split()[0]}" does more.*watchrun trust'):
        launch(line)
    with pytest.raises(UserError, match="not trusted"):
        launch(f"[profiles.a]\n{line}", profile="a")
    assert launch(f"[profiles.a]\n{line}") == launch("") != launch(line, named="watchrun.toml")


@pytest.mark.parametrize("line", JUDGING)
def test_what_judges_needs_trust_only_where_something_reacts(launch, line):
    launch(line, {"gate": "true", "webhook": "http://a", "restart": Restart.NO, "agent": "none"})
    reacting = {"restart": Restart.ON_STALL, "nudge": b"x", "unattended": True, "max-cost": 1}
    reacting["max-tokens"] = 1
    for key, value in reacting.items():
        with pytest.raises(UserError, match=f"could set off --{key}.*watchrun trust"):
            launch(line, {key: value})


def test_the_users_own_config_reacts_too(launch, box):
    (own := box.root / "config/watchrun/config.toml").parent.mkdir(parents=True, exist_ok=True)
    own.write_text("restart = 'on-stall'")
    assert launch("name = 'a'\nlog-size = '1M'\nnotify = true")["restart"] is Restart.ON_STALL
    with pytest.raises(UserError, match="could set off --restart"):
        launch("stall-after = 1")


def test_so_does_a_watchdog(launch, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", "unused")
    monkeypatch.setenv("WATCHDOG_USEC", "1000000")
    monkeypatch.delenv("WATCHDOG_PID", raising=False)
    with pytest.raises(UserError, match="could set off systemd's watchdog"):
        launch("stall-after = 1")


def test_what_a_flag_overrides_needs_no_trust(launch):
    flags = {"stall-after": 5, "timeouts": {"remote": 5}, "restart": Restart.ON_STALL}
    found = launch("stall-after = 1\ntimeouts.remote = 1\nrestart = 'no'", flags)
    assert found.items() >= flags.items()


def test_a_rerun_is_no_way_round(box):
    (box.work / "watchrun.toml").write_text("rules.noise = '.'")
    assert box.finish("true").returncode == 0
    assert box.watchrun("rerun", "job").returncode == 0
    assert b"not trusted" in box.watchrun("rerun", "job", "--restart", "on-stall").stderr
    assert box.watchrun("trust").returncode == 0
    assert box.watchrun("rerun", "job", "--restart", "on-stall").returncode == 0


def store_in_format_2(box, text, *flags):
    """A run that took `text` from a project's file that nobody trusted."""
    (box.work / "watchrun.toml").write_text(text)
    box.watchrun("trust")
    box.finish("exit 3", *flags)
    for mark in (box.home / "trusted").iterdir():
        mark.unlink()
    meta = box.home / "runs/1-job/run.json"
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"format": 2}))


@pytest.mark.parametrize("line", ["deadline = '1h'", "restart = 'no'", "rules.fatal = 'a'"])
def test_nor_is_a_rerun_of_format_2(box, line):
    store_in_format_2(box, line)
    assert f'"{line.split()[0]}" does more'.encode() in box.watchrun("rerun", "1").stderr
    assert box.watchrun("rerun", "1", "--no-config").returncode == 3
    kept = json.loads((box.home / "runs/2-job/launch.json").read_text())["settings"]
    assert kept == {"name": "job", "rules": [], "timeouts": {}}
    box.watchrun("trust")
    assert box.watchrun("rerun", "1").returncode == 3


def test_format_2_needs_no_trust_for_a_flag_nor_to_be_only_judged(box):
    store_in_format_2(box, "deadline = '1h'\ntimeouts.remote = 9", "--deadline", "2h")
    assert box.watchrun("rerun", "1").returncode == 3
    for run in "12":
        assert b"could set off" in box.watchrun("rerun", run, "--restart", "on-stall").stderr


def test_trust_lasts_until_the_file_changes(box):
    (box.work / "watchrun.toml").write_text("gate = 'echo ran >>gated'")
    assert box.finish("true").returncode == 125
    assert box.finish("true", "--no-config").returncode == 0
    assert box.finish("true", "--gate", "true").returncode == 0
    assert box.lines("gated") == []
    assert box.watchrun("trust").returncode == 0
    assert (box.finish("true").returncode, box.lines("gated")) == (0, ["ran"])
    (box.work / "watchrun.toml").write_text("gate = 'echo changed >>gated'")
    assert (box.finish("true").returncode, box.lines("gated")) == (125, ["ran"])


def test_trust_in_a_pyproject_covers_only_its_own_table(box):
    def save(version, gate):
        text = f"[project]\nversion = '{version}'\n[tool.watchrun]\ngate = '{gate}'  # {version}"
        (box.work / "pyproject.toml").write_text(text)

    save(1, "true")
    assert box.watchrun("trust").returncode == 0
    save(2, "true")
    assert box.finish("true").returncode == 0
    save(2, "echo changed")
    assert box.finish("true").returncode == 125
