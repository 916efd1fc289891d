"""`replay`: finding a recording, and printing the timeline of its verdicts."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from watchrun.cli import config, flags
from watchrun.cli.options import policy_from
from watchrun.cli.printing import print_json
from watchrun.core.errors import UserError
from watchrun.core.words.text import printable
from watchrun.formats import cast, probe_samples
from watchrun.runs.directory import Run
from watchrun.runs.home import Home, NoSuchRun
from watchrun.supervisor import replay as engine
from watchrun.views.printed.style import DIM, STATE_COLOURS, Style, wrap

_FIELDS = ("state", "confidence", "actionable", "activity", "transport", "reason", "evidence")


def _opener(word: str) -> Callable[[], cast.Recording]:
    if os.path.isfile(word):
        return lambda: cast.of_cast(Path(word))
    try:
        stored = os.path.isfile(os.path.join(word, "run.json"))
        run = Run(Path(word).resolve()) if stored else Home().find(word)
    except NoSuchRun as error:
        raise UserError(f"{word} is not a file or a run directory, and there is {error}") from error
    return lambda: cast.of_run(run)


def replay(found: Namespace) -> int:
    recording = (opened := _opener(found.file))()
    beside = Path(found.file).with_suffix(".samples.jsonl") if os.path.isfile(found.file) else None
    if found.samples or (beside and beside.is_file()):
        samples = probe_samples.read(Path(found.samples or str(beside)))
    elif next(opened().samples, None):
        samples = recording.samples
    else:
        print("watchrun: only output was recorded, so waits cannot be seen", file=sys.stderr)
        samples = cast.unsampled(recording.start, opened().records)
    given = flags.settings_of(found)
    asked = bool(found.config or found.profile)  # otherwise the recording's own flags stand
    settings = config.settings(Home(), given, found.config, found.profile, ignore=not asked)
    policy = policy_from(settings, recording.policy)

    style, shown, at = Style.of(sys.stdout), None, 0.0
    for at, verdict in engine.replay(recording.records, samples, policy, recording.start):
        if shown == (shown := (verdict.state, verdict.activity, verdict.actionable)):
            continue
        if found.json:
            print_json({"time": round(at, 2)} | {name: getattr(verdict, name) for name in _FIELDS})
        else:
            state = style.paint(f"{verdict.state:<11}", STATE_COLOURS[verdict.state])
            reason = wrap(
                "actionable: " * verdict.actionable + printable(verdict.reason), style, 29
            )
            print(f"{_clock(at)}  {state} {verdict.confidence:.2f}  {reason}")
    if not found.json:
        print(style.paint(f"{_clock(at)}  end of the recording", DIM))
    return 0


def _clock(seconds: float) -> str:
    whole = round(seconds)
    return f"{whole // 3600:3d}:{whole // 60 % 60:02d}:{whole % 60:02d}"
