"""Reading the value of a flag or a config key. One that could mean two things is refused."""

import os
import re
import shlex
from collections.abc import Sequence

from watchrun.core.doubts import DoubtKind
from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.policy import DEFAULT_TIMEOUTS, Answer, Restart
from watchrun.core.words.keys import parse_keys
from watchrun.core.words.text import printable
from watchrun.core.words.units import (
    parse_amount,
    parse_duration,
    parse_large_count,
    parse_size,
    refuse_thousands,
)
from watchrun.system.locales import as_typed

MAX_NAME = 64
MAX_NAME_BYTES = 200
MIN_LOG_SIZE = 4 << 10
MAX_RESTARTS = 100_000
MIN_MEMORY = 1 << 20


def positive_duration(text: str) -> float:
    if (seconds := parse_duration(text)) < 0.001:
        raise UserError(f'"{text}" must be longer than zero')
    return seconds


def _long_duration(text: str, least_bare: float, units: str) -> float:
    """For a span so long that nobody would count it in a few seconds."""
    seconds, number = parse_duration(text), text.strip()
    if 0 < seconds < least_bare and not number[-1].isalpha():
        spellings = " or ".join(number + unit for unit in units)
        raise UserError(f'"{text}" needs a unit; write {spellings}')
    return seconds


def parse_limit_wait(text: str) -> float:
    return _long_duration(text, 60, "hms")


def parse_ping_period(text: str) -> float:
    if (seconds := parse_duration(text)) < 1:
        raise UserError(f'"{text}" is shorter than the limit of 1s')
    return seconds


def parse_age(text: str) -> float:
    """An age that is read too short deletes runs."""
    if found := re.fullmatch(r"\s*([\d.]+)\s*M\s*", text):
        raise UserError(f'"{text}" could be months or minutes; write days, or {found[1]}min')
    return _long_duration(text, 3600, "dhs")


def parse_word(text: str) -> str:
    """An empty one, as from a variable that is not set, would pass for a flag that is not given."""
    if not text.strip():
        raise UserError("it cannot be empty")
    return text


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


def parse_restart(text: str) -> Restart:
    word, known = text.strip().lower().replace("_", "-"), [policy.value for policy in Restart]
    if word not in known:
        raise UserError(f'"{text}" is not one of {", ".join(known)}{did_you_mean(word, known)}')
    return Restart(word)


def parse_count(text: str) -> int:
    if not re.fullmatch(r"\s*\d{1,9}\s*", text) or int(text) > MAX_RESTARTS:
        raise UserError(f'"{text}" is not a whole number from 0 to {MAX_RESTARTS}')
    return int(text)


def parse_log_size(text: str) -> int:
    if (size := parse_size(text)) < MIN_LOG_SIZE:
        raise UserError(f'"{text}" is below the minimum of 4K')
    return size


def parse_program(text: str) -> str:
    if not os.path.basename(text.strip()):
        raise UserError("it needs the name of a program or a script, such as postgres")
    if "," in text:
        raise UserError(f'"{text}" would be one name; repeat the flag, or use a list in a config')
    return text.strip()


def parse_command(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise UserError("it needs a shell command")
    return text


def parse_some_keys(text: str) -> bytes:
    if not text:
        raise UserError("it needs some keys, such as '<Esc>' or 'continue<Enter>'")
    return parse_keys(text)


def parse_pattern(text: str) -> re.Pattern[str]:
    if "\b" in text:  # which is what TOML makes of "\b"
        raise UserError(r"it has a backspace; for \b, write the pattern in 'single quotes'")
    try:
        return re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise UserError(f'"{text}" is not a regular expression: {error}') from error


def parse_answer(text: str) -> Answer:
    pattern, _, keys = text.rpartition("=")
    if not pattern or not keys:
        raise UserError(f'"{text}" is not REGEX=KEYS, such as "^Overwrite=y<Enter>"')
    if re.search(r"(?<!\\)(?<!\(\?)(?<!\(\?<)=", pattern):  # neither escaped nor a lookaround's
        raise UserError(
            rf'"{text}" could be split at more than one =; write \= in REGEX, and \x3d in KEYS'
        )
    if pattern.endswith(" ") and keys.startswith(" "):
        raise UserError(f'"{text}" would type the space after its =; leave it out, or use <Space>')
    if menu := re.search(r"(?<![^ ])\[\w+(?:/\w+)+\]|(?<= )\(\w+(?:/\w+)+\)", pattern):
        raise UserError(
            f"REGEX would not match the brackets of {menu[0]}; write {re.escape(menu[0])}"
        )
    return Answer(parse_pattern(pattern).pattern, parse_keys(keys))


def parse_agent(text: str) -> str:
    if not text.strip():
        raise UserError("it needs the name of an agent, or auto")
    return text.strip().lower()


def parse_statuses(text: str) -> tuple[int, ...]:
    words = text.replace(",", " ").split()
    if not words or not all(re.fullmatch(r"\d{1,3}", w) and 0 < int(w) < 256 for w in words):
        raise UserError(f'"{text}" is not a list of exit statuses from 1 to 255, such as 64,78')
    return tuple(map(int, words))


def parse_doubts(text: str) -> tuple[DoubtKind, ...]:
    words, known = text.lower().replace(",", " ").split(), [kind.value for kind in DoubtKind]
    for word in words or [""]:
        if word not in known:
            raise UserError(f'"{word}" is not one of {", ".join(known)}{did_you_mean(word, known)}')
    return tuple(map(DoubtKind, words))


def parse_cost(text: str) -> float:
    if not (amount := parse_amount(text)):
        raise UserError(f'"{text}" must be more than zero')
    refuse_thousands(text)
    return amount


def parse_tokens(text: str) -> int:
    if not (count := parse_large_count(text)):
        raise UserError(f'"{text}" must be more than zero')
    return count


def parse_memory(text: str) -> int:
    if (size := parse_size(text)) < MIN_MEMORY:
        raise UserError(f'"{text}" is below the minimum of 1M; write it like 512M or 4G')
    return size


def all_gates(gates: Sequence[str]) -> str:
    """One command. Each gate has its own shell, so its `exit`, `cd` or `#` cannot reach another."""
    if len(gates) == 1:
        return gates[0]
    return " && ".join(f"/bin/sh -c {shlex.quote(gate)}" for gate in gates)


def all_listed(lists: Sequence[tuple[object, ...]]) -> tuple[object, ...]:
    return tuple(dict.fromkeys(item for each in lists for item in each))
