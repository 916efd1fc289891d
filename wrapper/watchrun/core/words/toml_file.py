"""TOML as people save it, with errors that name the file and say what to retype."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from watchrun.core.errors import UserError


def load(path: Path, data: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        raise UserError(f"{path}: not valid TOML: {error}{_hint(str(error), data)}") from error


def _hint(error: str, data: bytes) -> str:
    if re.search(rb"\r(?!\n)", data):
        return "; save it with LF or CRLF line endings"
    if re.search(rb"(?m)^```", data) and error.startswith("Invalid statement"):
        return "; remove the ``` lines that came with it"
    if place := re.search(r"line (\d+), column (\d+)", error):
        line = data.decode("utf-8-sig").split("\n")[int(place[1]) - 1]
        if not (odd := line[int(place[2]) - 1 :][:1]).isascii():  # as pasted from a web page
            return f"; retype the {unicodedata.name(odd, 'character').lower()} there"
    if error.startswith(("Expected newline", "Invalid value")):
        return '; text and durations need plain quotes, as in "30s"'
    return "; write a pattern in 'single quotes'" if "Unescaped" in error else ""
