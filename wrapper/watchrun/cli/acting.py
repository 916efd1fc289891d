"""The subcommands that act on a run."""

import os
import sys
from argparse import Namespace

from watchrun.core.keys import parse_keys
from watchrun.core.lifecycle.state import Command, Verb
from watchrun.core.messages import Typed
from watchrun.core.text import excerpt
from watchrun.runs.control import MAX_KEYS, ask
from watchrun.runs.home import Home


def control(found: Namespace) -> int:
    reason = getattr(found, "reason", None) or " ".join(getattr(found, "words", ()))
    command = Command(Verb(found.word), found.if_generation, excerpt(reason, 500))
    ask(Home().find(found.name), command)
    return 0


def send(found: Namespace) -> int:
    run = Home().find(found.name)
    keys = sys.stdin.buffer.read(MAX_KEYS + 1) if found.text == "-" else os.fsencode(found.text)
    if found.keys:
        keys = parse_keys(os.fsdecode(keys))
    ask(run, Typed(keys + b"\r" * found.enter, paced=found.keys or found.enter))
    return 0


def attach(found: Namespace) -> int:
    from watchrun.views.attach import attach

    return attach(Home().find(found.name), parse_keys(found.detach_key))
