"""The secrets that a run was given. Its worker may print one with nothing to say that it is one."""

import re
import shlex
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

import msgspec

from watchrun.core.policy import Alerting, Answer
from watchrun.notify.names import is_secret
from watchrun.notify.spotting import secrets_in
from watchrun.runs.directory import Run
from watchrun.system.debug import suppress

# As curl takes it, with or without a scheme.
_URL = re.compile(r"""(?<![\w/.-])(?:\w++://|[\w-]++(?:\.[\w-]++)++/)[^\s"'`;|)]++""")
_INNER_URL = re.compile(r"""--(?:webhook|notify-url|ping)[ =]["']?([^\s"']++)""")
# The scheme, a web server's name, and the keys of a query.
_FRAME = re.compile(r"^https?://[^/@]*+(?!@)|^\w++://|(?<=[?&])[^=?&]*+=")
# A word, a number, a version, or the name of a host or a mailbox.
_ORDINARY = re.compile(r"[A-Z]?[a-z]{0,15}|[\d.]{1,15}|.{1,5}|[\w.-]+\.[a-z]{2,8}")


class _Texts(msgspec.Struct, rename="kebab"):
    """The stored settings that are run or typed, apart from the gate."""

    restart_command: str = ""
    nudge: bytes = b""
    continue_keys: bytes = msgspec.field(default=b"", name="continue")
    answer: tuple[Answer, ...] = ()


class _Saved(msgspec.Struct):
    settings: _Texts = msgspec.field(default_factory=_Texts)


def secret_urls(run: Run, alerting: Alerting) -> list[str]:
    """Where its alerts and pings go, and those of a run inside it."""
    inner = _INNER_URL.findall(" ".join(run.meta().command))
    own = alerting.webhook, alerting.ping, *alerting.urls
    return [*own, *_URL.findall(alerting.command), *inner]


def secret_values(run: Run, alerting: Alerting, environment: Mapping[str, str]) -> Iterator[str]:
    yield from (value for name, value in environment.items() if is_secret(name, value))
    urls = (value for value in environment.values() if "://" in value)
    for text in (*_settings(run), alerting.command, *urls):
        yield from (each for each in _spotted(text) if not (each.isalpha() and each.islower()))
    for url in secret_urls(run, alerting):
        parts = re.split(r"[/:@?&#,]", _FRAME.sub("", url))
        for secret in (*_spotted(url), *(part for part in parts if not _ORDINARY.fullmatch(part))):
            yield from (secret, unquote(secret))


def _spotted(text: str) -> Iterator[str]:
    return (text[start:end] for start, end in secrets_in(text))


def _settings(run: Run) -> Iterator[str]:
    """An argument also comes alone, since quoting a script garbles the quotes in it."""
    meta = run.meta()
    yield from (shlex.join(meta.command), *meta.command, meta.terms.gate)
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        texts = msgspec.json.decode((run.path / "launch.json").read_bytes(), type=_Saved).settings
        yield texts.restart_command
        yield from (keys.decode(errors="replace") for keys in (texts.nudge, texts.continue_keys))
        for answer in texts.answer:  # the prompt is the label of what is typed
            yield f"{answer.pattern.rstrip(': ?$')}={answer.keys.decode(errors='replace')}"
