"""The `$names` in a description's text."""

import glob
import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from watchrun.core.errors import UserError, did_you_mean

BUILT_IN = ("hook", "folder", "folder_url", "session", "session_start", "followed")
FOR_RESUMING = ("$session", "$message", "$flags", "$operands", "$words")
_VARIABLE = r"\$\{(\w+):-([^}]*)\}"
_NAME = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\{(\w+)\})")


class Values:
    """Each of `defined` may use those before it. NAME also gives NAME_json and NAME_sha256."""

    def __init__(self, built_in: Mapping[str, str], defined: Mapping[str, str]) -> None:
        self._known: dict[str, str] = {}
        for name, value in built_in.items():
            self._define(name, value)
        for name, text in defined.items():
            self._define(name, self.fill(text))

    def _define(self, name: str, value: str) -> None:
        self._known[name] = value
        self._known[f"{name}_json"] = json.dumps(value, ensure_ascii=False)
        self._known[f"{name}_sha256"] = hashlib.sha256(os.fsencode(value)).hexdigest()

    def fill(self, text: str) -> str:
        return _NAME.sub(self._value, text)

    def _value(self, found: re.Match[str]) -> str:
        if not (name := found[2] or found[3]):
            return "$"
        if name not in self._known:
            raise UserError(f"${name} is not defined{did_you_mean(name, self._known)} ($$ is a $)")
        return self._known[name]

    def fill_glob(self, text: str) -> str:
        """Only the description's own wildcards are wild, and none in a folder's name."""

        def literal(found: re.Match[str]) -> str:
            if found[0] == "$followed":
                return glob.escape(self._known["followed"]) + "*"
            is_path = found[0] == "~" or ":-" in found[0]
            text = os.fspath(expand_path(found[0], os.environ)) if is_path else self.fill(found[0])
            return glob.escape(text)

        return re.sub(rf"^~(?=/)|{_VARIABLE}|{_NAME.pattern}", literal, text)

    def fill_object(self, text: str) -> dict[str, Any]:
        if (table := json_object(self.fill(text))) is None:
            raise UserError(f"add.json: {' '.join(text.split())[:60]} is not a JSON object")
        return table


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def merged(first: Any, second: Any) -> Any:
    """Tables merge, and lists join. Otherwise `first` wins."""
    if isinstance(first, dict) and isinstance(second, dict):
        both = {key: merged(first[key], second[key]) for key in first if key in second}
        return second | first | both
    return first + second if isinstance(first, list) and isinstance(second, list) else first


def expand_path(text: str, environment: Mapping[str, str]) -> Path:
    """A path that may start with ~ or hold `${VARIABLE:-default}`."""
    text = re.sub(_VARIABLE, lambda at: environment.get(at[1]) or at[2], text)
    home = environment.get("HOME") or os.path.expanduser("~")
    return Path(home + text[1:] if text.partition("/")[0] == "~" else text)
