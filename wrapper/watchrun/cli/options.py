"""The options of a launch. Flags and config keys are the same table, read by the same parsers."""

import os
import re
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.keys import parse_keys
from watchrun.core.policy import (
    DEFAULT_LOG_SIZE,
    DEFAULT_TIMEOUTS,
    Alerting,
    Answer,
    Guards,
    Launch,
    Policy,
    Restart,
)
from watchrun.core.text import printable
from watchrun.core.units import Deadline, parse_amount, parse_deadline, parse_duration, parse_size
from watchrun.core.urls import parse_notify_url, parse_public_url
from watchrun.system.locales import as_typed

MAX_NAME = 64
MAX_NAME_BYTES = 200
MIN_LOG_SIZE = 4 << 10
MAX_RESTARTS = 100_000
MIN_MEMORY = 1 << 20

Settings = dict[str, Any]


def positive_duration(text: str) -> float:
    if (seconds := parse_duration(text)) < 0.001:
        raise UserError(f'"{text}" must be longer than zero')
    return seconds


def parse_name(text: str) -> str:
    text = as_typed(text)
    if not text.strip() or text[0] in ".-" or "/" in text or printable(text) != text:
        raise UserError(
            f'"{text}" cannot be a name: use printable characters, with no / and no leading . or -'
        )
    if len(text) > MAX_NAME or len(text.encode()) > MAX_NAME_BYTES:
        raise UserError(f"a name may have at most {MAX_NAME} characters ({MAX_NAME_BYTES} bytes)")
    return text


def parse_kind(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,64}", kind := text.strip().lower()):
        raise UserError(f'"{text}" cannot be a kind of timeout: use letters, digits and _')
    known = kind.replace("-", "_")
    return known if known in DEFAULT_TIMEOUTS else kind


def define_kind(text: str) -> str:
    """Anyone may define a kind, so a slip in a built-in one would otherwise pass unseen."""
    kind = parse_kind(text)
    slip = not kind.startswith(tuple(DEFAULT_TIMEOUTS)) and did_you_mean(
        kind, DEFAULT_TIMEOUTS, 0.82
    )
    if slip:
        raise UserError(f'"{text}" is too like a built-in kind to be a new one{slip}')
    return kind


def parse_timeout(text: str) -> tuple[str, float]:
    kind, equals, duration = text.partition("=")
    if not equals:
        raise UserError(f'"{text}" is not KIND=DURATION, such as remote=5m')
    return define_kind(kind), positive_duration(duration)


def _restart(text: str) -> Restart:
    word, known = text.strip().lower().replace("_", "-"), [policy.value for policy in Restart]
    if word not in known:
        raise UserError(f'"{text}" is not one of {", ".join(known)}{did_you_mean(word, known)}')
    return Restart(word)


def _count(text: str) -> int:
    if not re.fullmatch(r"\s*\d{1,9}\s*", text) or int(text) > MAX_RESTARTS:
        raise UserError(f'"{text}" is not a whole number from 0 to {MAX_RESTARTS}')
    return int(text)


def _log_size(text: str) -> int:
    if (size := parse_size(text)) < MIN_LOG_SIZE:
        raise UserError(f'"{text}" is below the minimum of 4K')
    return size


def _program(text: str) -> str:
    if not os.path.basename(text.strip()):
        raise UserError("it needs the name of a program or a script, such as postgres")
    return text.strip()


def _command(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise UserError("it needs a shell command")
    return text


def _keys(text: str) -> bytes:
    if not text:
        raise UserError("it needs some keys, such as '<Esc>' or 'continue<Enter>'")
    return parse_keys(text)


def _url(text: str) -> str:
    if not re.fullmatch(r"(?i)https?://[!-.0-~][!-~]*", text.strip()):
        raise UserError("it needs a URL that starts with http:// or https://")
    return text.strip()


def parse_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise UserError(f'"{text}" is not a regular expression: {error}') from error


def _answer(text: str) -> Answer:
    pattern, _, keys = text.rpartition("=")
    if not pattern or not keys:
        raise UserError(f'"{text}" is not REGEX=KEYS, such as "^Overwrite=y<Enter>"')
    return Answer(parse_pattern(pattern).pattern, parse_keys(keys))


def _agent(text: str) -> str:
    if not text.strip():
        raise UserError("it needs the name of an agent, or auto")
    return text.strip().lower()


def _statuses(text: str) -> tuple[int, ...]:
    words = text.replace(",", " ").split()
    if not words or not all(re.fullmatch(r"\d{1,3}", w) and 0 < int(w) < 256 for w in words):
        raise UserError(f'"{text}" is not a list of exit statuses from 1 to 255, such as 64,78')
    return tuple(map(int, words))


def _cost(text: str) -> float:
    if not (amount := parse_amount(text)):
        raise UserError(f'"{text}" must be more than zero')
    return amount


def _memory(text: str) -> int:
    if (size := parse_size(text)) < MIN_MEMORY:
        raise UserError(f'"{text}" is below the minimum of 1M; write it like 512M or 4G')
    return size


class Option(NamedTuple):
    """With no `parse` it is a switch. One that `acts` runs commands, types, or sends data out.

    One that `repeats` may be given many times, and its setting is a tuple.
    """

    key: str
    metavar: str
    parse: Callable[[str], object] | None
    help: str
    acts: bool = False
    repeats: bool = False


GROUPS = {
    "the run": (
        Option("name", "NAME", parse_name, "what to call the run (default: from the command)"),
        Option("detach", "", None, "run in the background on a PTY; see attach and send"),
        Option("pty", "", None, "give the worker a terminal even where there is none"),
        Option(
            "spare", "NAME", _program, "never pause or end this process; repeatable", False, True
        ),
        Option("kill-leftovers", "", None, "end what is still running when the run ends"),
        Option("log-size", "SIZE", _log_size, "cap on the stored output (default 50M)"),
    ),
    "the verdict": (
        Option("stall-after", "DUR", positive_duration, "how old progress may be (default 30s)"),
        Option("heartbeat", "DUR", positive_duration, "expect sd_notify heartbeats this often"),
    ),
    "restarts": (
        Option("restart", "WHEN", _restart, "no (default), on-failure, or on-stall"),
        Option("backoff", "DUR", parse_duration, "first delay, then doubled (default 1s)"),
        Option("backoff-max", "DUR", parse_duration, "longest delay (default 30s)"),
        Option("max-restarts", "N", _count, "give up after N in the window (default 5)"),
        Option("restart-window", "DUR", positive_duration, "the sliding window (default 5m)"),
        Option("kill-after", "DUR", parse_duration, "from TERM to KILL (default 10s)"),
        Option("nudge", "KEYS", _keys, "on a stall, first type this: 'continue<Enter>'", True),
        Option("restart-command", "CMD", _command, "shell command for later attempts", True),
        Option("no-restart-on", "CODES", _statuses, "give up on these exit statuses: 64,78"),
    ),
    "gates": (
        Option("gate", "CMD", _command, "shell command that must pass after exit 0", True),
        Option("gate-timeout", "DUR", positive_duration, "limit on the gate (default 10m)"),
        Option("gate-rounds", "N", _count, "gate each turn too, and hand failures back", True),
        Option("review", "", None, "wait for approve or reject"),
    ),
    "unattended runs": (
        Option("unattended", "", None, "--agent auto, and settings that suit a night", True),
        Option("agent", "NAME", _agent, "use this agent's hooks, keys and wording, or auto", True),
        Option("wait-for-limit", "DUR", parse_duration, "sit out a usage limit up to so long"),
        Option("continue", "KEYS", _keys, "type this if it stays idle after a limit", True),
        Option("answer", "REGEX=KEYS", _answer, "answer such prompts; repeatable", True, True),
        Option("deadline", "DUR|HH:MM", parse_deadline, "end the run then, with status 124"),
        Option("max-cost", "N", _cost, "end the run once it has reported more cost"),
        Option("max-memory", "SIZE", _memory, "end the tree once it holds more memory"),
    ),
    "alerts": (
        Option("on-alert", "CMD", _command, "shell command that gets each alert as JSON", True),
        Option("notify", "", None, "send desktop notifications"),
        Option("webhook", "URL", _url, "POST each notification as JSON", True),
        Option("notify-url", "URL", parse_notify_url, "notify there too; repeatable", True, True),
        Option("public-url", "URL", parse_public_url, "link to the dashboard there", True),
    ),
}
OPTIONS = {option.key: option for group in GROUPS.values() for option in group}
# What --unattended sets, wherever nothing else has.
UNATTENDED = {
    "agent": "auto",
    "stall-after": "2m",
    "restart": "on-stall",
    "backoff": "5s",
    "backoff-max": "5m",
    "max-restarts": "8",
    "restart-window": "8h",
    "wait-for-limit": "8h",
    "notify": "",
}
UNATTENDED_GATE = {"gate-rounds": "5", "gate-timeout": "30m"}
# Interpreters, and the flags after which they take code rather than a script's name.
_INLINE_CODE = {
    r"(python|pypy|bash|dash|sh|zsh)[\d.]*": r"-[A-Za-z]*c[a-z]*",
    r"(node|ruby|perl|deno|bun)[\d.]*": r"-[a-z]*[eEp]|--eval|--print",
}


def default_name(command: tuple[str, ...]) -> str:
    """`python -u tools/agent.py` is called `agent`."""
    word, rest = os.path.basename(command[0]), command[1:]
    inline = next((flag for name, flag in _INLINE_CODE.items() if re.fullmatch(name, word)), None)
    for arg in rest:
        if inline is None or re.fullmatch(inline, arg):
            break
        if not arg.startswith("-"):
            word = os.path.basename(arg)
            break
    word = re.sub(r"\.(py|[cm]?js|ts|sh|rb|pl)$", "", word)
    return re.sub(r"[^\w.+-]+", "-", word).lstrip(".-")[:48] or "run"


def merge(*layers: Settings) -> Settings:
    """Later layers win. Timeouts add up by kind, and later rules are tried first."""
    merged: Settings = {"timeouts": {}, "rules": ()}
    for layer in layers:
        timeouts = merged["timeouts"] | layer.get("timeouts", {})
        merged |= layer | {"timeouts": timeouts, "rules": layer.get("rules", ()) + merged["rules"]}
    return merged


def policy_from(settings: Settings, base: Policy) -> Policy:
    return Policy(
        settings.get("stall-after", base.stall_after),
        base.timeouts | settings["timeouts"],
        settings.get("heartbeat", base.heartbeat),
        settings["rules"] + base.rules,
        base.guesses_limits,
    )


def _implied(settings: Settings) -> dict[str, str]:
    if not settings.get("unattended"):
        return {}
    implied = UNATTENDED | (UNATTENDED_GATE if "gate" in settings else {})
    if "backoff" in settings:  # the longest delay follows the first, as it does by default
        del implied["backoff-max"]
    return {key: text for key, text in implied.items() if key not in settings}


def _guards_from(settings: Settings, policy: Policy) -> Guards:
    fields = {key.replace("-", "_"): value for key, value in settings.items()}
    fields |= {"continue_keys": fields.get("continue", b""), "answers": fields.get("answer", ())}
    guards = {name: fields[name] for name in Guards.__struct_fields__ if name in fields}
    if "backoff" in guards and "backoff_max" not in guards:
        guards["backoff_max"] = max(guards["backoff"], Guards().backoff_max)
    if isinstance(deadline := guards.get("deadline"), Deadline):
        guards["deadline"] = deadline.after(time.time())
    if guards.get("gate_rounds") and "gate" not in guards:
        if "gate-rounds" in settings.get("flags", ()):  # a config may hold it for other launches
            raise UserError("--gate-rounds needs a gate to run, such as --gate 'pytest -q'")
        del guards["gate_rounds"]
    return Guards(**guards, patience=policy.stall_after)


def launch_from(settings: Settings, command: tuple[str, ...]) -> Launch:
    implied = _implied(settings)
    for key, text in implied.items():
        parse = OPTIONS[key].parse
        settings = settings | {key: parse(text) if parse else True}
    policy = policy_from(settings, Policy())
    return Launch(
        command=command,
        name=settings.get("name") or default_name(command),
        name_is_explicit="name" in settings,
        policy=policy,
        guards=_guards_from(settings, policy),
        alerting=Alerting(
            settings.get("on-alert", ""),
            settings.get("notify", False),
            settings.get("webhook", ""),
            tuple(settings.get("notify-url", ())),
            settings.get("public-url", ""),
        ),
        restart_command=settings.get("restart-command", ""),
        detach=settings.get("detach", False),
        pty=settings.get("pty", False),
        log_size=settings.get("log-size", DEFAULT_LOG_SIZE),
        spare=tuple(settings.get("spare", ())),
        kill_leftovers=settings.get("kill-leftovers", False),
        agent_choice=settings.get("agent", ""),
        implied=tuple(f"--{key} {text}".strip() for key, text in implied.items()),
    )
