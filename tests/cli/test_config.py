from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchrun.cli import config
from watchrun.cli.config_format import parse
from watchrun.cli.options import OPTIONS, launch_from
from watchrun.core.errors import UserError
from watchrun.core.policy import Meaning, Restart, Rule
from watchrun.runs.home import Home

SAMPLE = Path(__file__).parents[2] / "samples" / "watchrun.toml"


@pytest.fixture
def load(box, monkeypatch):
    """Writes the files that it is given, and gives the launch that comes of them."""
    monkeypatch.chdir(box.work)
    monkeypatch.setenv("XDG_CONFIG_HOME", box.env["XDG_CONFIG_HOME"])

    def load(project=None, user=None, flags=None, profile=None, **options):
        files = {
            box.work / "watchrun.toml": project,
            box.root / "config/watchrun/config.toml": user,
        }
        for path, text in files.items():
            if text is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text if isinstance(text, bytes) else text.encode())
        if project is not None:
            config.trust(Home(box.home), (box.work / "watchrun.toml").resolve())
        named = options.pop("named", None)
        settings = config.settings(Home(box.home), flags or {}, named, profile, **options)
        return launch_from(settings, ("true",))

    return load


def test_each_layer_wins_over_the_one_before(load):
    keys = ["stall-after", "backoff", "backoff-max", "kill-after", "gate-timeout"]

    def from_key(first, value):
        return "".join(f"{key} = {value}\n" for key in keys[first:])

    found = load(
        user=f"{from_key(0, 1)}[profiles.night]\n{from_key(2, 3)}",
        project=f"{from_key(1, 2)}[profiles.Night]\n{from_key(3, 4)}",
        flags={"gate-timeout": 5},
        profile="night",
    )
    guards = found.guards
    assert (found.policy.stall_after, guards.backoff, guards.backoff_max) == (1, 2, 3)
    assert (guards.kill_after, guards.gate_timeout) == (4, 5)


def test_timeouts_and_rules_add_up(load):
    policy = load(
        user="timeouts = {remote = '1m', deploy = '2m'}\nrules.noise = 'a'",
        project="timeouts = {remote = '3m'}\nrules.progress = ['b']",
    ).policy
    assert [policy.timeout(kind) for kind in ("remote", "deploy", "m2m_internal")] == [180, 120, 5]
    assert policy.rules == (Rule("b", Meaning.PROGRESS), Rule("a", Meaning.NOISE))


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data,
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"stall-after", b"Stall_After").replace(b"true", b'"yes"'),
    ],
    ids=["as it is", "BOM", "CRLF", "other spellings"],
)
def test_the_sample_reads_the_same_however_it_was_saved(load, resave):
    found = load(resave(SAMPLE.read_bytes()), profile="overnight")
    assert (found.policy.stall_after, found.policy.timeout("remote")) == (120, 900)
    assert (found.guards.restart, found.alerting.notify) == (Restart.ON_STALL, True)
    assert (found.log_size, len(found.policy.rules)) == (20 << 20, 3)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("stal-after = 5", 'stal-after: unknown key; did you mean "stall-after"'),
        ("[profiles.a]\nrestrat = 'no'", 'profiles.a.restrat: unknown key; did you mean "restart"'),
        ("[timeout]\nremote = 5", 'did you mean "timeouts"'),
        ("[timeouts]\nremot = 5", 'timeouts.remot: .* did you mean "remote"'),
        ("[timeouts]\nstall-after = 5", "timeouts.stall-after: .* above the first"),
        ("[rules.phases]\nrestart = 'no'", "rules.phases.restart: .* above the first"),
        ("stall-after = 'soon'", 'stall-after: "soon" is not a duration'),
        ("stall-after = 30s", "not valid TOML.*line 1.*quotes"),
        ("stall-after =\u00a05", "line 1.*no-break space"),
        ("stall-after = “5s”", "line 1.*left double quotation mark"),
        ("stall-after = 5\rnotify = true", "LF or CRLF"),
        ("```toml\nstall-after = 5\n```", "remove the ``` lines"),
        ("stall-after = [1]", "must be a string or a number"),
        ("stall-after = 1\nstall_after = 2", "set twice"),
        ("timeouts = {human-confirm = 1, human_confirm = 2}", "set twice"),
        ("[profiles.a]\n[profiles.A]", "set twice"),
        ("webhook = ['http://a', 'http://b']", "must be a string"),
        ('rules.noise = "\\bdebug"', "backspace.*single quotes"),
        ("rules.fatal = '^No credit|'", "matches every line"),
        ("deadline = 7.30", "07:30 for the time, or 7h30m"),
        ("deadline = 730", "07:30 for the time, or 7h30m"),
        ("notify = 'maybe'", "notify: must be true or false"),
        ("timeouts = 5", "timeouts: must be a table"),
        ("rules.noise = ['(']", "rules.noise: .* is not a regular expression"),
        ("stall-after = 5".encode("utf-16"), "save it as UTF-8"),
        ("#" * (1 << 20) + "\n", "limit of 1 MB"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_an_error_names_the_file_the_key_and_the_fix(load, text, says):
    with pytest.raises(UserError, match=f"watchrun.toml: .*{says}"):
        load(text)


def test_a_misspelt_profile_is_named(load):
    with pytest.raises(UserError, match='did you mean "overnight"'):
        load(SAMPLE.read_bytes(), profile="overnite")


@given(
    st.sampled_from(
        ["", "[timeouts]", "[rules]", "[rules.phases]", "[profiles]", "[[profiles.a]]"]
    ),
    st.sampled_from([*OPTIONS, "timeouts", "rules", "profiles", "noise", "phases", "tool"]),
    st.sampled_from(
        ["1", "-1", "nan", "true", "''", '"\\u0000"', "[]", "[[1]]", "{}", "1979-05-27"]
    ),
)
def test_any_value_anywhere_is_read_or_refused_plainly(table, key, value):
    try:
        found = parse(Path("watchrun.toml"), f"{table}\n{key} = {value}".encode())
    except UserError as error:
        assert str(error).startswith("watchrun.toml: ")
    else:
        assert isinstance(found.defaults, dict)


def test_the_nearest_file_up_to_the_repositorys_top_counts(load, box, monkeypatch):
    (box.root / "watchrun.toml").write_text("stall-after = 1")
    (inner := box.work / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(inner)
    (inner / "pyproject.toml").write_text("broken [, and none of our business")
    assert load().policy.stall_after == 30
    assert load("stall-after = 2").policy.stall_after == 2
    (inner / "pyproject.toml").write_text("[project]\nname = 'x'\n[tool.watchrun]\nstall-after = 3")
    assert load().policy.stall_after == 3
    assert load(ignore=True).policy.stall_after == 30


def test_a_flag_turns_off_what_the_config_turned_on(box):
    (box.work / "watchrun.toml").write_text("review = true")
    assert (box.finish("true", "--no-review").returncode, box.status()["gate"]) == (0, "none")
