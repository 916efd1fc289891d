"""The top of `watchrun --help`: what most people need, and then the other commands by purpose."""

from collections.abc import Mapping

_OPENING = """\
Run any command, and learn whether it is really making progress.

start a run:
  watchrun -- agent.py                                 as it would run bare
  watchrun --detach --restart on-stall -- agent.py     in the background
  watchrun --unattended --gate 'pytest -q' -- claude   for a night"""
COMMAND_GROUPS = {
    "then, most often": ("status", "why", "top", "dashboard", "report", "diff", "restore", "stop"),
    "read a run": ("logs", "events", "wait", "check"),
    "answer and decide": ("attach", "send", "approve", "reject"),
    "control a run": ("pause", "resume", "restart", "reload", "rerun", "adopt"),
    "set up and look after watchrun": ("doctor", "trust", "completion", "prune", "replay"),
    "from inside a worker, to report its work": (
        "progress", "heartbeat", "phase", "limit", "fatal",
    ),
    "from inside an agent, to report its turns": (
        "turn-start", "turn-done", "call", "step", "cost", "tokens", "session",
    ),
}  # fmt: skip
_CLOSING = "`watchrun SUBCOMMAND --help` describes one. The options below go before the --."


def overview(about: Mapping[str, str]) -> str:
    """`about` has a line for each subcommand."""
    about = {word: text.removeprefix("in a worker: ") for word, text in about.items()}
    width = max(map(len, about)) + 2
    groups = (
        "\n".join([f"{title}:", *(f"  {word:<{width}}{about[word]}" for word in words)])
        for title, words in COMMAND_GROUPS.items()
    )
    return "\n\n".join([_OPENING, *groups, _CLOSING])
