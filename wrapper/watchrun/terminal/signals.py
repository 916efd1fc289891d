"""What a program tells its terminal besides what to draw."""

import binascii
import enum
import re

import msgspec


class SignalKind(enum.Enum):
    TITLE = "title"
    BELL = "bell"
    NOTIFICATION = "notification"
    PROGRESS = "progress"
    STATUS = "status"


class Signal(msgspec.Struct, frozen=True):
    kind: SignalKind
    text: str


BELL = Signal(SignalKind.BELL, "")

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# ConEmu numbers its own commands under OSC 9; shells send 9;9;DIRECTORY at every prompt.
_CONEMU_COMMAND = re.compile(r"(?:[1-9]|1[0-2])(?:;|$)")


def read_osc(payload: str) -> Signal | None:
    """The signal that an OSC string carries, if any. Its text holds no control character."""
    command, separator, text = _CONTROLS.sub("", payload).partition(";")
    if not separator:
        return None
    match command:
        case "0" | "2":
            return Signal(SignalKind.TITLE, text)
        case "9" if text.startswith("4;"):
            return Signal(SignalKind.PROGRESS, text.removeprefix("4;"))
        case "9" if not _CONEMU_COMMAND.match(text):
            return Signal(SignalKind.NOTIFICATION, text)
        case "777" if text.startswith("notify;"):
            title_and_body = text.split(";", 2)[1:]
            return Signal(SignalKind.NOTIFICATION, ": ".join(filter(None, title_and_body)))
        case "99":
            return _kitty_notification(text)
        case "7501" if text != "?":
            return Signal(SignalKind.STATUS, text)
    return None


def _kitty_notification(payload: str) -> Signal | None:
    metadata, _, text = payload.partition(";")
    options = dict(option.partition("=")[::2] for option in metadata.split(":"))
    if options.get("p", "title") not in ("title", "body"):
        return None
    if options.get("e") == "1":
        try:
            decoded = binascii.a2b_base64(text.encode() + b"==")
        except binascii.Error:
            return None
        text = _CONTROLS.sub(" ", decoded.decode(errors="replace"))
    return Signal(SignalKind.NOTIFICATION, text) if text else None
