"""The options of a launch. Flags and config keys are the same table, read by the same parsers."""

import os
import re
import time
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from watchrun.cli import values
from watchrun.cli.values import parse_command, parse_count, parse_some_keys, positive_duration
from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.policy import (
    BACKGROUND,
    DEFAULT_LOG_SIZE,
    DEFAULT_PING_PERIOD,
    DEFAULT_TIMEOUTS,
    REMOTE,
    UNDECIDED,
    Alerting,
    Guards,
    Launch,
    Policy,
)
from watchrun.core.words.units import Deadline, format_duration, parse_deadline, parse_duration
from watchrun.core.words.urls import HIDDEN, parse_notify_url, parse_public_url, parse_webhook

Settings = dict[str, Any]


class Power(Enum):
    """What a setting can do to a run, and so when a project's file must be trusted to set it."""

    NONE = auto()  # never
    JUDGES = auto()  # it shapes the verdict: when the launch has something that REACTS
    ACTS = auto()  # always
    REACTS = auto()  # always, and it ends, restarts or types by what the run is judged to do


def only(given: Sequence[object]) -> object:
    if any(each != given[0] for each in given):
        raise UserError("it is given twice, and one would be lost; give it once")
    return given[0]


def last(given: Sequence[object]) -> object:
    """For a plain number or choice, so that a flag after an alias overrides the alias's."""
    return given[-1]


class Option(NamedTuple):
    """With no `parse` it is a switch. Each default is the cautious one.

    `combine` makes the setting from every value that the flag was given. A `secret` one is hidden
    from `ps` and never stored. As a flag, it does nothing without one of the settings in `needs`.
    """

    key: str
    metavar: str
    parse: Callable[[str], object] | None
    help: str
    combine: Callable[[Sequence[Any]], object] = only
    power: Power = Power.REACTS
    secret: bool = False
    needs: tuple[str, ...] = ()

    @property
    def adds_up(self) -> bool:
        return self.combine not in (only, last)

    @property
    def repeats(self) -> bool:
        """Whether its setting is a tuple of its values."""
        return self.combine is tuple


GROUPS = {
    "the run": (
        Option("name", "NAME", values.parse_name,
               "what to call the run (default: from the command)", last, Power.NONE),
        Option("detach", "", None, "run in the background on a PTY; see attach and send",
               power=Power.ACTS),
        Option("pty", "", None, "give the worker a terminal even where there is none",
               power=Power.ACTS),
        Option("spare", "NAME", values.parse_program, "never pause or end this process; repeatable",
               tuple, Power.ACTS),
        Option("kill-leftovers", "", None, "end what is still running when the run ends",
               power=Power.ACTS),
        Option("log-size", "SIZE", values.parse_log_size, "cap on the stored output (default 50M)",
               last, Power.NONE),
    ),
    "the verdict": (
        Option("stall-after", "DUR", positive_duration, "how old progress may be (default 30s)",
               last, Power.JUDGES),
        Option("heartbeat", "DUR", positive_duration, "expect sd_notify heartbeats this often",
               last, Power.JUDGES),
    ),
    "restarts": (
        Option("restart", "WHEN", values.parse_restart, "no (default), on-failure, or on-stall",
               last),
        Option("backoff", "DUR", parse_duration, "first delay, then doubled (default 1s)",
               last, Power.ACTS),
        Option("backoff-max", "DUR", parse_duration, "longest delay (default 30s)",
               last, Power.ACTS),
        Option("max-restarts", "N", parse_count, "give up after N in the window (default 5)",
               last, Power.ACTS, needs=("restart",)),
        Option("restart-window", "DUR", positive_duration, "the sliding window (default 5m)",
               last, Power.ACTS),
        Option("kill-after", "DUR", parse_duration, "from TERM to KILL (default 10s)",
               last, Power.ACTS),
        Option("nudge", "KEYS", parse_some_keys, "on a stall, first type this: 'continue<Enter>'"),
        Option("restart-command", "CMD", parse_command, "shell command for later attempts",
               power=Power.ACTS),
        Option("no-restart-on", "CODES", values.parse_statuses,
               "give up on these exit statuses: 64,78", values.all_listed, Power.ACTS),
    ),
    "gates": (
        Option("gate", "CMD", parse_command, "command that the work must pass; repeatable",
               values.all_gates, Power.ACTS),
        Option("gate-timeout", "DUR", positive_duration, "limit on the gates in all (default 10m)",
               last, Power.ACTS),
        Option("gate-rounds", "N", parse_count, "gate each turn too, and hand failures back",
               last, needs=("gate",)),
        Option("confirm-done", "", None, "after a pass, ask an agent whether it has finished",
               needs=("gate",)),
        Option("accept", "KINDS", values.parse_doubts,
               "doubts that the task expects: unchanged, weakened, unfinished",
               values.all_listed, Power.ACTS, needs=("gate",)),
        Option("snapshots", "", None, "keep the files, for diff and restore", power=Power.ACTS),
        Option("review", "", None, "wait for approve or reject", power=Power.ACTS),
    ),
    "unattended runs": (
        Option("unattended", "", None, "--agent auto, and settings that suit a night"),
        Option("agent", "NAME", values.parse_agent,
               "use this agent's hooks, keys and wording, or auto", last),
        Option("wait-for-limit", "DUR", values.parse_limit_wait,
               "sit out a usage limit up to so long", last),
        Option("continue", "KEYS", parse_some_keys, "type this if it stays idle after a limit",
               needs=("wait-for-limit", "agent")),
        Option("answer", "REGEX=KEYS", values.parse_answer, "answer such prompts; repeatable",
               tuple),
        Option("keep-awake", "", None, "hold off idle sleep while the run works", power=Power.ACTS),
        Option("deadline", "DUR|HH:MM", parse_deadline, "end the run then, with status 124",
               last, Power.ACTS),
        Option("max-cost", "N", values.parse_cost, "end the run once it has reported more cost",
               last),
        Option("max-tokens", "N", values.parse_tokens, "the same for tokens, such as 500k or 2M",
               last),
        Option("max-memory", "SIZE", values.parse_memory, "end the tree once it holds more memory",
               last, Power.ACTS),
    ),
    "alerts": (
        Option("on-alert", "CMD", parse_command, "shell command that gets each alert as JSON",
               power=Power.ACTS, secret=True),
        Option("notify", "", None, "send desktop notifications", power=Power.NONE),
        Option("webhook", "URL", parse_webhook, "POST each notification as JSON",
               power=Power.ACTS, secret=True),
        Option("notify-url", "URL", parse_notify_url, "notify there too; repeatable",
               tuple, Power.ACTS, secret=True),
        Option("ping", "URL", parse_webhook, "ping this monitor while the run is not stalled",
               power=Power.ACTS, secret=True),
        Option("ping-every", "DUR", values.parse_ping_period, "how often (default 1m)",
               last, Power.ACTS, needs=("ping",)),
        Option("public-url", "URL", parse_public_url, "link to the dashboard there",
               power=Power.ACTS),
    ),
}  # fmt: skip
OPTIONS = {option.key: option for group in GROUPS.values() for option in group}
SECRETS = frozenset(key for key, option in OPTIONS.items() if option.secret)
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
    "snapshots": "",
    "keep-awake": "",
}
UNATTENDED_GATE = {"gate-rounds": "5", "gate-timeout": "30m", "confirm-done": ""}
# Interpreters, and the flags after which they take code rather than a script's name.
_INLINE_CODE = {
    r"(python|pypy|bash|dash|sh|zsh)[\d.]*": r"-[A-Za-z]*c[a-z]*",
    r"(node|ruby|perl|deno|bun)[\d.]*": r"-[a-z]*[eEp]|--eval|--print",
}


def without_secrets(words: Sequence[str]) -> list[str]:
    """watchrun's command line, as `ps` may show it.

    What follows `--` is left alone, but for the flags of another watchrun there.
    """
    shown, flags, ours = list(words), {f"--{key}" for key in SECRETS}, True
    for place, word in enumerate(words):
        flag, equals, _ = word.partition("=")
        if word == "--" or not ours:
            ours = os.path.basename(word) == "watchrun"
        elif flag in flags and equals:
            shown[place] = f"{flag}={HIDDEN}"
        elif place and words[place - 1] in flags:
            shown[place] = HIDDEN
    return shown


def define_kind(text: str) -> str:
    """Anyone may define a kind of timeout, so a slip would otherwise pass unseen."""
    kind = values.parse_kind(text)
    if (key := kind.replace("_", "-")) in OPTIONS:
        raise UserError(f'"{text}" is not a kind of wait but a setting, --{key}')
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
        base.is_agent,
    )


def _implied(settings: Settings) -> dict[str, str]:
    if not settings.get("unattended"):
        return {}
    implied = UNATTENDED | (UNATTENDED_GATE if settings.get("gate") else {})
    if "backoff" in settings:  # the longest delay follows the first, as it does by default
        del implied["backoff-max"]
    return {key: text for key, text in implied.items() if key not in settings}


def _refuse_idle_flags(settings: Settings) -> None:
    """Only flags are checked, since a config may hold a setting for other launches."""
    flags = settings.get("flags", ())
    for key in flags:
        needs = OPTIONS[key].needs
        if needs and settings[key] and not any(map(settings.get, needs)):
            wanted = " or ".join(f"--{each} {OPTIONS[each].metavar}" for each in needs)
            raise UserError(f"--{key} does nothing without {wanted}")
    if "backoff" in flags and settings["backoff"] > settings.get("backoff-max", float("inf")):
        longest = format_duration(settings["backoff-max"])
        raise UserError(f"--backoff would be cut to {longest}; raise --backoff-max too")
    first: dict[str, bytes] = {}
    for answer in settings["answer"] if "answer" in flags else ():
        if first.setdefault(answer.pattern, answer.keys) != answer.keys:
            raise UserError(f'--answer: "{answer.pattern}" has two answers, and one would be lost')


def _guards_from(settings: Settings, policy: Policy) -> Guards:
    fields = {key.replace("-", "_"): value for key, value in settings.items()}
    fields |= {"continue_keys": fields.get("continue", b""), "answers": fields.get("answer", ())}
    guards = {name: fields[name] for name in Guards.__struct_fields__ if name in fields}
    if "backoff" in guards and "backoff_max" not in guards:
        guards["backoff_max"] = max(guards["backoff"], Guards().backoff_max)
    if isinstance(deadline := guards.get("deadline"), Deadline):
        guards["deadline"] = deadline.after(time.time())
    if not guards.get("gate"):
        guards.pop("gate_rounds", None)
    guards.setdefault("snapshots", bool(guards.get("gate_rounds") or guards.get("review")))
    guards["background"] = policy.timeout(BACKGROUND)
    guards["quiet_background"] = policy.timeout(UNDECIDED)
    return Guards(**guards, patience=policy.stall_after, suspicion=policy.timeout(REMOTE))


def launch_from(settings: Settings, command: tuple[str, ...]) -> Launch:
    implied = _implied(settings)
    for key, text in implied.items():
        parse = OPTIONS[key].parse
        settings = settings | {key: parse(text) if parse else True}
    _refuse_idle_flags(settings)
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
            settings.get("ping", ""),
            settings.get("ping-every", DEFAULT_PING_PERIOD),
        ),
        restart_command=settings.get("restart-command", ""),
        detach=settings.get("detach", False),
        pty=settings.get("pty", False),
        log_size=settings.get("log-size", DEFAULT_LOG_SIZE),
        spare=tuple(settings.get("spare", ())),
        kill_leftovers=settings.get("kill-leftovers", False),
        keep_awake=settings.get("keep-awake", False),
        agent_choice=settings.get("agent", ""),
        implied=tuple(f"--{key} {text}".strip() for key, text in implied.items()),
    )
