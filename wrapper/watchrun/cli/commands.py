"""The subcommands: their words, their help, and who carries each out."""

import argparse
import importlib
import io
import os
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

from watchrun.cli import flags
from watchrun.cli.flags import FlagParser, UsageError, add_launch_flags, add_verdict_flags, checked
from watchrun.cli.options import GROUPS, OPTIONS
from watchrun.cli.overview import overview
from watchrun.cli.values import parse_age, parse_kind, parse_word, positive_duration
from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.model import State
from watchrun.core.words.units import parse_duration
from watchrun.core.words.urls import parse_public_url
from watchrun.runs.home import Home

USAGE = "watchrun [OPTIONS] -- COMMAND [ARG ...]\n       watchrun SUBCOMMAND [ARG ...]"
NOTES = "Durations are written 0.2s, 30s, 5m or 1h30m. State is kept under $WATCHRUN_HOME."

# Of each pair the subcommand would heed only one.
_CLASHES = {
    "status": [("json", "short")],
    "logs": [
        *(("gate", other) for other in ("cast", "text", "follow", "timestamps")),
        *(("round", other) for other in ("cast", "text", "follow", "timestamps")),
        *(("cast", other) for other in ("text", "follow", "timestamps")),
    ],
    "doctor": [("full", other) for other in ("notify-url", "webhook", "configured", "profile")],
}


class _Failed(UserError):
    status = 1


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("watchrun", version("watchrun"))
        parser.exit()


def _names(**_: object) -> list[str]:
    return Home().names()


def _pid(text: str) -> int:
    if not re.fullmatch(r"\s*0*[1-9]\d{0,8}\s*", text):
        raise UserError(f'"{text}" is not a pid; `pgrep -fl WORD` finds one')
    return int(text)


def add_options(parser: FlagParser, keys: Iterable[str], title: str) -> None:
    """Some of a launch's flags."""
    flags._add(parser.add_argument_group(title), [OPTIONS[key] for key in keys])


def _build() -> tuple[FlagParser, dict[str, FlagParser]]:
    top = FlagParser(prog="watchrun", usage=USAGE, epilog=NOTES)
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = top.add_subparsers(help=argparse.SUPPRESS, prog="watchrun")
    made: dict[str, FlagParser] = {}

    def command(
        word: str, handler: str, about: str, example: str, name: str | None = "NAME"
    ) -> Callable[..., argparse.Action]:
        epilog = f"example:\n  watchrun {word} {example}".rstrip()
        made[word] = parser = subparsers.add_parser(
            word, help=about, description=about, epilog=epilog
        )
        parser.set_defaults(handler=handler, word=word)
        if name:
            nargs = "?" if name == "[NAME]" else None
            action = parser.add_argument(
                "name", metavar="NAME", nargs=nargs, help="a name or an id"
            )
            action.completer = _names  # type: ignore[attr-defined]
        return parser.add_argument

    switch: dict[str, Any] = {"action": "store_true"}
    last_wins: dict[str, Any] = {"action": "store"}
    add = command("status", "reading.status", "how runs are doing", "--json", "[NAME]")
    add("--json", **switch, help="for programs: a list of all runs, or one object")
    add("--short", **switch, help="one line, for a prompt or a tmux status line")
    add("-a", "--all", **switch, help="list every finished run")
    add = command("why", "reading.why", "the verdict with all its evidence", "agent", "[NAME]")
    add("--pid", type=checked(_pid), help="look at a process that has no run, and answer once")
    add("--for", **last_wins, dest="look", metavar="DUR", type=checked(positive_duration),
        help="with --pid: how long to look (default 5s)")  # fmt: skip
    add("--json", **switch, help="the run's JSON, with the evidence kept before a kill")
    add = command("report", "reading.report", "what came of a run, or of the night, as Markdown",
                  "agent", "[NAME]")  # fmt: skip
    add("--since", **last_wins, metavar="DUR", type=checked(parse_age),
        help="with no name: the runs that lived in this time (default 24h)")  # fmt: skip
    add("--json", **switch, help="for programs")
    point = "start, a round's number or end"
    add = command("diff", "snapshots.diff", "what a run changed, as a patch", "agent --stat")
    add("--from", dest="old", metavar="POINT", help=f"{point} (default start)")
    add("--to", dest="new", metavar="POINT", help=f"{point} (default end)")
    add("--stat", **switch, help="only the files, and how much each changed")
    add = command("restore", "snapshots.restore", "make the files what they were in a run",
                  "agent --to start")  # fmt: skip
    add("--to", dest="point", metavar="POINT", required=True, help=point)
    add = command("logs", "reading.logs", "a run's output", "agent --follow")
    add("-f", "--follow", **switch, help="keep printing until the run ends")
    add("-t", "--timestamps", **switch, help="start each line with its time")
    add("--text", **switch, help="what stood on the screen, each line once, as plain text")
    add("--gate", **switch, help="the gate's output instead")
    add("--round", metavar="N", type=int, help="the gate's output in this round instead")
    add("--cast", **switch, help="export as asciicast v2, with what the sensors saw")
    add = command("events", "reading.events", "a run's history", "agent --json")
    add("--json", **switch, help="one JSON object a line")
    add("-f", "--follow", **switch, help="keep printing until the run ends")
    add = command("wait", "reading.wait", "wait for a run to end, and exit as it did", "agent")
    states = [state.value for state in State]
    add("--until", metavar="STATE", type=str.lower, choices=states, help=", ".join(states))
    add("--timeout", **last_wins, metavar="DUR", type=checked(positive_duration),
        help="then exit 124")  # fmt: skip
    add = command("check", "reading.check", "exit 1 if stalled, dead or lost; for probes", "agent")
    add("-q", "--quiet", **switch, help="print nothing")
    add("--actionable", **switch, help="pass a stall that is only suspected")

    for word, about in (
        ("pause", "stop the whole process tree, and every timeout"),
        ("resume", "carry on after a pause"),
        ("stop", "end the whole process tree: TERM, then KILL"),
        ("restart", "end the worker and start it again"),
        ("reload", "replace the supervisor; the worker does not notice"),
        ("approve", "pass a review, or accept an unproven run"),
        ("reject", "fail a review"),
    ):
        add = command(word, "acting.control", about, "agent")
        add("--if-generation", metavar="N", type=int, help="refuse if the run has moved past N")
        if word in ("approve", "reject", "stop", "restart"):
            add("words", metavar="REASON", nargs="*", help="why, for the run's history")
            add("-m", "--reason", metavar="TEXT", help="the same")
    add = command("rerun", "rerunning.rerun", "start a run that is over again, with its settings",
                  "agent --deadline 8h", None)  # fmt: skip
    add("run", metavar="NAME", help="a name or an id").completer = _names  # type: ignore[attr-defined]
    add("--fresh", **switch, help="start from the beginning, even if it could resume")
    add_launch_flags(made["rerun"])
    add = command("adopt", "adopting.adopt", "watch a process that is already running",
                  "--tmux night --notify", None)  # fmt: skip
    add("pid", metavar="PID", nargs="?", type=checked(_pid), help="its screen cannot be seen")
    add("--tmux", metavar="PANE", help="a session, SESSION:1.0 or %%3; the screen is seen too")
    add_options(made["adopt"], ("name", "log-size"), "the run")
    add_options(made["adopt"], (option.key for option in GROUPS["alerts"]), "alerts")
    add_verdict_flags(made["adopt"])
    add("--no-config", **switch, help="look for no config file")
    add = command("attach", "acting.attach", "use a detached run's terminal", "agent")
    add("--detach-key", metavar="KEY", default="<C-]>", help="leave with this (default <C-]>)")
    add = command("send", "acting.send", "type into a run", "agent yes --enter")
    add("text", metavar="TEXT", help="typed as it is; - reads it from stdin")
    add("-e", "--enter", **switch, help="then press Enter")
    add("-k", "--keys", **switch, help="read <Esc>, <Enter>, <C-c> and \\r in TEXT as keys")
    add("--choice", **switch, help="pick the prompt's choice whose label is TEXT")
    add("--if-prompt", metavar="ID", help="refuse unless this prompt is still waiting")
    add("--if-generation", metavar="N", type=int, help="refuse if the run has moved past N")

    command("top", "tools.top", "a live view in the terminal", "", None)
    add = command("dashboard", "tools.dashboard", "a live view in the browser", "--no-open", None)
    add("--port", **last_wins, metavar="N", type=int, help="on 127.0.0.1; 0 picks a free one")
    add("--no-open", **switch, help="only print the address")
    add("--public-url", metavar="URL", type=checked(parse_public_url),
        help="also answer as this address, for your own tunnel or proxy")  # fmt: skip
    add = command("replay", "tools.replay", "the verdicts of a recording", "hang.cast", None)
    add("file", metavar="FILE", help="an asciicast, a run directory, or a run's name")
    add("--samples", metavar="FILE", help="process samples (default: FILE's .samples.jsonl)")
    add("--json", **switch, help="one JSON object for each change of verdict")
    add_verdict_flags(made["replay"])
    add = command("prune", "tools.prune", "remove finished runs", "--older-than 2d", None)
    add(
        "--older-than", **last_wins, metavar="DUR", type=checked(parse_age), help="keep the younger"
    )
    add("--keep", **last_wins, metavar="N", type=int, help="keep the newest N")
    add("-n", "--dry-run", **switch, help="only list them")
    add = command("doctor", "doctor.doctor", "which sensors work on this machine", "", None)
    add("--json", **switch, help="for programs")
    add("--full", **switch, help="also run a dozen real workers, for a report to send us")
    add_options(made["doctor"], ("notify-url", "webhook"), "instead, send a test notification")
    add("--configured", **switch, help="instead, send a test to the URLs in your config")
    add("--profile", metavar="NAME", type=checked(parse_word),
        help="with --configured: use this profile")  # fmt: skip
    command("trust", "tools.trust", "let this project's config act on runs", "", None)
    add = command("completion", "tools.completion", "print shell completion", "bash", None)
    add("shell", choices=("bash", "zsh", "fish"))

    add = command("progress", "telling.progress", "in a worker: report work done", '"$n"', None)
    add("value", nargs="?", help="counts only when it has changed")
    command("heartbeat", "telling.heartbeat", "in a worker: say that it lives", "", None)
    add = command("phase", "telling.phase", "in a worker: declare a kind of wait",
                  "human_confirm -- ./login.sh", None)  # fmt: skip
    add("kind", nargs="?", type=checked(parse_kind), help="none ends the phase")
    add("command", nargs=argparse.REMAINDER, help="run this in the phase, then end it")
    command("turn-start", "telling.turn_start", "in a worker: say that an agent begins a turn",
            "", None)  # fmt: skip
    add = command("turn-done", "telling.turn_done", "in a worker: say that its turn is over",
                  "'Split up the module'", None)  # fmt: skip
    add("message", nargs="?", help="its last words, for the report")
    add = command("call", "telling.call", "in a worker: say that a tool call has begun",
                  "'pytest -q'", None)  # fmt: skip
    add("action", help="what it is doing, until its next step")
    add = command("step", "telling.step", "in a worker: report one tool call",
                  "'pytest -q' '3 failed'", None)  # fmt: skip
    add("action", help="what it did")
    add("result", nargs="?", default="", help="what came of it")
    add("--outcome", **last_wins, type=str.lower, choices=("ok", "failed", "edited"),
        help="how the call went")  # fmt: skip
    add = command("cost", "telling.cost", "in a worker: report this attempt's cost", "1.25", None)
    add("total", help="the total so far")
    add = command("tokens", "telling.tokens", "in a worker: report this attempt's tokens",
                  "48200", None)  # fmt: skip
    add("total", help="the total so far")
    add = command("fatal", "telling.fatal", "in a worker: say that no restart can help",
                  "'the login has expired'", None)  # fmt: skip
    add("why", help="quoted in the alert")
    add = command("limit", "telling.limit", "in a worker: report a usage limit",
                  "'out of quota' --resets-in 2h", None)  # fmt: skip
    add("why", help="what the service said")
    add("--resets-in", **last_wins, metavar="DUR", type=checked(parse_duration),
        help="when it is lifted")  # fmt: skip
    add = command("session", "telling.session", "in a worker: name its conversation", '"$id"', None)
    add("id", help="what a later attempt resumes")
    add_launch_flags(top)
    top.description = overview({word: parser.description or "" for word, parser in made.items()})
    return top, made


def _complete(top: FlagParser) -> int:
    """What follows `--` is another command's, so only files are offered there."""
    import argcomplete

    if " -- " in os.environ["COMP_LINE"][: int(os.environ["COMP_POINT"])]:
        top = FlagParser(add_help=False)
        top.add_argument("command", nargs="*")
    argcomplete.autocomplete(top)
    return 0


def _prepare_streams() -> None:
    """Python gives None for a stream that was closed, as a probe's or a cron job's may be."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def _refuse_clashes(parser: FlagParser, found: argparse.Namespace) -> None:
    given = {key for key, value in vars(found).items() if value}
    for one, other in _CLASHES.get(found.word, ()):
        if {one, other} <= given:
            parser.error(f"--{one} and --{other} do not go together")
    if {"words", "reason"} <= given:
        parser.error("the reason is given twice; put all of it in quotes after --reason")


def run(words: list[str]) -> int:
    top, commands = _build()
    if "_ARGCOMPLETE" in os.environ:
        return _complete(top)
    _prepare_streams()
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    if not words:
        top.print_help()
        return 0
    if words[0] not in commands:
        if {"-h", "--help", "--version"} & set(words) and words[0].startswith("-"):
            top.parse_known_args([word for word in words if word in ("-h", "--help", "--version")])
        if words[0].startswith("-"):
            raise UsageError(
                "the command to run goes after --, as in: watchrun --name a -- agent.py"
            )
        hint = did_you_mean(words[0], commands, 0.7) or f"; to run it: watchrun -- {words[0]}"
        raise UsageError(f'"{words[0]}" is not a subcommand{hint}')
    found = commands[words[0]].parse(words[1:])
    _refuse_clashes(commands[words[0]], found)
    module, function = found.handler.split(".")
    try:
        return int(getattr(importlib.import_module(f"watchrun.cli.{module}"), function)(found))
    except UserError as error:
        if isinstance(error, UsageError) or found.word == "wait":
            raise  # from `wait`, a 1 would pass for the run's own status
        raise _Failed(str(error)) from error
