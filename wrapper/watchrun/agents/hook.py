"""`python -I -S hook.py TABLE`: turn the JSON that an agent gives a hook into a worker message.

The agent waits for this after every tool call, so it imports little, and nothing of watchrun's.
It prints nothing of its own, since an agent reads a hook's output as a decision.
"""

import _socket  # `socket` takes 5 ms longer to import
import errno
import json
import os
import re
import sys
import time
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# In bytes. With the keys and a session's id, a message stays under macOS's limit of 2,048.
ROOM = {"STEP": 500, "RESULT": 1000, "MESSAGE": 1400, "LIMIT": 300, "FATAL": 300, "TASK": 900}
ROOM |= {"CALL": ROOM["STEP"], "ID": 80}
ROOM["MESSAGE"] += 2048 * (sys.platform == "linux")
OTHER_ROOM = 200
PART, MOST_PARTS = 1900, 50  # bytes that fit in a datagram; all of them fit in one argument
SEARCHED = 32_000  # characters at the end of a result, in which what varies is looked for
RECORD_SEARCHED = 16 << 20
SEND_TIMEOUT = 0.02
FOLLOWED, MOST_FILES = "followed-", 1024
# How long a command took, as test runners and compilers print it. Whole seconds are left alone,
# since they may be a countdown that shows a job advancing.
_DURATION = r"(?i)(\b(?:in|took|after|time|duration|elapsed):? +|\()\d+(?:\.\d+ ?m?s| ?ms)[a-z]*"


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return None


def lookup(value: object, path: str) -> object:
    """`a.b` is a field of a field, which may be JSON in a string.

    In a list it is that field of each item, or the item at a position.
    """
    for key in path.split("."):
        if isinstance(value, str) and value.startswith("{"):
            value = _parsed(value)
        if isinstance(value, list) and key.removeprefix("-").isdecimal():
            value = value[int(key)] if -len(value) <= int(key) < len(value) else None
        elif isinstance(value, list):
            value = [item.get(key) for item in value if isinstance(item, dict)]
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def text_of(value: object, ignored: list[str]) -> str:
    if isinstance(value, dict):
        parts = {key: text_of(value[key], ignored) for key in sorted(value) if key not in ignored}
        pairs = [(key, part) for key, part in parts.items() if part]
        return pairs[0][1] if len(pairs) == 1 else " ".join(f"{key}={part}" for key, part in pairs)
    if isinstance(value, list):
        return "; ".join(filter(None, (text_of(item, ignored) for item in value)))
    return "" if value is None or value is False else str(value)


def fill(template: str, event: object, ignored: list[str]) -> str:
    return re.sub(r"\{([\w.-]+)\}", lambda at: text_of(lookup(event, at[1]), ignored), template)


def steadied(result: str, varies: list[str]) -> str:
    """A tool's result without what differs each time, however little else does."""
    end = re.sub(_DURATION, r"\1…", result[-SEARCHED:])
    for pattern in varies:
        end = re.sub(pattern, "…", end)
    return result[:-SEARCHED] + end


def fitted(key: str, text: str) -> bytes:
    """One line. Two steps that differ only in what was cut still differ, by a checksum."""
    line = text.strip().replace("\n", " ").replace("\r", " ").encode(errors="replace")
    room = ROOM.get(key, OTHER_ROOM)
    if len(line) <= room:
        return line
    # A question to the user, like a command's verdict, comes at the end.
    head, tail = line[: room // 3], line[-(2 * room // 3 - 20) :]
    mark = f" …{zlib.crc32(line):08x}… " if key in ("STEP", "RESULT", "CALL", "ID") else " … "
    return (head.decode(errors="ignore") + mark + tail.decode(errors="ignore")).encode()


def cost_since_first(folder: str, conversation: str, total: float) -> float:
    """This attempt's cost, from totals that a resumed conversation does not start at zero."""
    path = f"{folder}/cost-{os.environ.get('WATCHRUN_ATTEMPT', '')}.json"
    totals: dict[str, list[float]] = {}
    if os.path.exists(path):
        with open(path, "rb") as stored:
            totals = json.load(stored)
    first, last = totals.get(conversation, (total, total))
    totals[conversation] = [first, max(last, total)]
    with open(draft := f"{path}.{os.getpid()}", "w") as file:
        json.dump(totals, file)
    os.replace(draft, path)
    return sum(last - first for first, last in totals.values())


def follow(folder: str, path: object) -> None:
    """Leave a link to a file of JSON lines, for the supervisor to read."""
    if isinstance(path, str) and path:
        link = f"{folder}/{FOLLOWED}{zlib.crc32(path.encode(errors='replace')):08x}"
        try:
            if not os.path.lexists(link) and len(os.listdir(folder)) < MOST_FILES:
                os.symlink(os.path.abspath(path), link)
        except (OSError, ValueError):  # another hook was first, or that is no path
            pass


def last_recorded(path: object, key: str) -> str:
    """The latest text that a field of this name has had in a file of JSON lines."""
    if not isinstance(path, str) or not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - RECORD_SEARCHED))
        found = re.findall(rb'"%s": ?"([^"]*)"' % re.escape(key.encode()), file.read())
    return found[-1].decode(errors="replace") if found else ""


def matched(patterns: dict[str, str], event: object, ignored: list[str]) -> dict[str, str] | None:
    """The named groups of the patterns, if each fits its field."""
    groups: dict[str, str] = {}
    for field, pattern in patterns.items():
        if not (found := re.fullmatch(pattern, text_of(lookup(event, field), ignored), re.DOTALL)):
            return None
        groups |= found.groupdict("")
    return groups


def translated(
    table: "dict[str, Any]", event: object
) -> "Iterator[tuple[Any, object, dict[str, str]]]":
    """The rule that fits, what it fits, and what it sends: for the event, then for each item."""
    if not isinstance(event, dict):
        return
    items, ignored = lookup(event, table["each"]), table["ignore"]
    for one in (event, *(event | {"item": it} for it in (items if type(items) is list else ()))):
        for rule in table["on"]:
            if (groups := matched(rule["match"], one, ignored)) is not None:
                one = one | groups
                sent = {key.upper(): fill(text, one, ignored) for key, text in rule["send"].items()}
                if "RESULT" in sent:
                    sent["RESULT"] = steadied(sent["RESULT"], table["varies"])
                yield rule, one, sent
                break


def datagram(fields: dict[str, str]) -> bytes:
    return b"\n".join(key.encode() + b"=" + fitted(key, text) for key, text in fields.items())


def prompt_parts(text: str) -> list[bytes]:
    """A whole prompt, for a fresh conversation. Of one that is too long, only a part is sent."""
    data = text.replace("\0", "").encode(errors="replace").replace(b"\n", b"\0")
    parts = [data[at : at + PART] for at in range(0, len(data), PART)]
    whole = [b"PROMPT=%d/%d %s" % (n, len(parts), part) for n, part in enumerate(parts, 1)]
    return whole if len(whole) <= MOST_PARTS else whole[:1]


def send(message: bytes, address: str, patience: float = SEND_TIMEOUT) -> None:
    out = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    try:
        out.settimeout(patience)
        out.connect(address)  # only a connected socket is told when there is room
        deadline = time.monotonic() + patience
        while True:
            try:
                out.send(message)
                return
            except OSError as error:  # macOS does not wait for room
                if error.errno != errno.ENOBUFS or time.monotonic() >= deadline:
                    raise
            time.sleep(0.005)
    finally:
        out.close()


def main(path: str) -> None:
    given, folder = sys.stdin.buffer.read(), os.path.dirname(path)
    with open(path, "rb") as file:
        table = json.load(file)
    event = json.loads(given)
    for field in table["follow"]:
        follow(folder, lookup(event, field))
    for name in table["follow_beside"]:
        first = text_of(lookup(event, table["follow"][0]), [])
        if first and all(lookup(event, field) for field in re.findall(r"\{(.*?)\}", name)):
            follow(folder, f"{os.path.splitext(first)[0]}/{fill(name, event, [])}")
    for rule, _, fields in translated(table, event):
        if any(
            re.fullmatch(pattern, last_recorded(lookup(event, field), key))
            for key, pattern in rule.get("unless_recorded", {}).items()
            for field in table["follow"]
        ):
            continue
        try:
            if conversation := fill(rule["cost_since_first"], event, table["ignore"]):
                cost = cost_since_first(folder, conversation, float(fields["COST"]))
                fields["COST"] = f"{cost:.6f}"
            if fields:
                send(datagram(fields), os.environ["WATCHRUN_SOCKET"])
            for part in prompt_parts(fields.get("TASK", "")):
                send(part, os.environ["WATCHRUN_SOCKET"])
        finally:
            if rule["pass_on"]:
                import subprocess

                subprocess.run(rule["pass_on"], shell=True, input=given)


if __name__ == "__main__":
    main(sys.argv[1])
