"""What settings can do to a run. Whatever is not known to be harmless is taken to act."""

import os

from watchrun.cli.options import OPTIONS, Power, Settings
from watchrun.core.policy import Meaning, Restart

_JUDGING_RULES = (Meaning.PHASE, Meaning.PROGRESS, Meaning.NOISE, Meaning.COST)
_OFF = {"restart": Restart.NO, "agent": "none"}


def of(settings: Settings) -> dict[str, Power]:
    """The keys that have any power. `review = false` counts too, as it undoes the user's own."""
    found = {key: OPTIONS[key].power for key in settings if key in OPTIONS}
    found |= {f"timeouts.{kind}": Power.JUDGES for kind in sorted(settings["timeouts"])}
    for rule in settings["rules"]:
        key = "phases" if rule.meaning is Meaning.PHASE else rule.meaning
        found[f"rules.{key}"] = Power.JUDGES if rule.meaning in _JUDGING_RULES else Power.REACTS
    return {key: power for key, power in found.items() if power is not Power.NONE}


def what_reacts(settings: Settings) -> str:
    """What in this launch would end, restart or type by a verdict. Empty if it only watches."""
    from watchrun.system.service import Watchdog

    for key, option in OPTIONS.items():
        if option.power is Power.REACTS and settings.get(key) and settings[key] != _OFF.get(key):
            return f"--{key}"
    return "systemd's watchdog" if Watchdog(dict(os.environ)).period else ""
