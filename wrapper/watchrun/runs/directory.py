"""One run's directory."""

import fcntl
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from watchrun.core.errors import UserError
from watchrun.core.model import Moment, Phase
from watchrun.core.stored.account import SavedLaunch
from watchrun.core.stored.files import FORMAT, KeptEvidence, Keyframe, Mark, Meta, Pids, Snapshot
from watchrun.core.stored.migration import read_state
from watchrun.core.stored.records import Kind, Record, pack_size
from watchrun.runs.log import LogReader
from watchrun.system.debug import suppress, swallowed

OUTPUT, SAMPLES, TIMELINE = "output", "samples", "timeline"
SHARE_OF_CAP = {OUTPUT: 0.8, SAMPLES: 0.15, TIMELINE: 0.03}
SCREEN_TAIL = 128 << 10  # enough to rebuild a screen when no keyframe is nearer
SEEN = "seen"
RESERVE, RESERVE_SIZE = ".reserve", 16 << 10
_FILES: dict[type, str] = {
    Meta: "run.json",
    Snapshot: "state.json",
    KeptEvidence: "evidence.json",
    Keyframe: "screen.json",
    SavedLaunch: "launch.json",
}
Stored = TypeVar("Stored", Meta, Snapshot, KeptEvidence, Keyframe, SavedLaunch)


class _Versioned(msgspec.Struct):
    format: int


class Run:
    """The directory is named `ID-NAME`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        number, _, self.name = path.name.partition("-")
        self.id = int(number) if number.isdecimal() else 0

    def load(self, kind: type[Stored]) -> Stored | None:
        """None if the file is missing or damaged."""
        try:
            with open(f"{self.path}/{_FILES[kind]}", "rb", buffering=0) as file:
                data = file.read()
            found = read_state(data) if kind is Snapshot else msgspec.json.decode(data, type=kind)
            return found if isinstance(found, kind) else None
        except FileNotFoundError:
            return None
        except (OSError, msgspec.DecodeError, UnicodeError) as error:
            swallowed(error)
            return None

    def store(self, value: Meta | Snapshot | KeptEvidence | Keyframe | SavedLaunch) -> None:
        name, data = _FILES[type(value)], msgspec.json.encode(value)
        ended = isinstance(value, Snapshot) and value.phase is Phase.ENDED
        if not (ended and self._store_in_reserve(name, data)):
            self.replace(name, data)

    def reserve_room(self) -> None:
        """Keep room for the last state, so that a disk that fills cannot lose how the run ended."""
        with suppress(OSError):  # a run that only just fits can do without
            self.replace(RESERVE, bytes(RESERVE_SIZE))

    def _store_in_reserve(self, name: str, data: bytes) -> bool:
        """The reserve is overwritten in place: if it were freed, the log could take its room."""
        reserve = self.path / RESERVE
        try:
            with open(reserve, "r+b") as file:
                file.write(data)
                file.truncate()
            reserve.replace(self.path / name)
        except OSError as error:  # it is used up, or the disk writes changes to new blocks
            swallowed(error)
            with suppress(OSError):
                reserve.unlink()
            return False
        return True

    def replace(self, name: str, data: bytes) -> None:
        temporary = f"{self.path}/.{name}"
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(data)
        os.replace(temporary, f"{self.path}/{name}")

    def meta(self) -> Meta:
        """A damaged file costs the run its details, not its place in the list."""
        meta = self.load(Meta)
        version = meta.format if meta else FORMAT
        if meta is None:
            with suppress(OSError, msgspec.DecodeError, UnicodeError):
                raw = (self.path / _FILES[Meta]).read_bytes()
                version = msgspec.json.decode(raw, type=_Versioned).format
        if version > FORMAT:
            raise UserError(
                f'run "{self.name}" is stored in format {version}, and this watchrun reads up to'
                f" format {FORMAT}; upgrade watchrun to open it"
            )
        return meta or Meta(FORMAT, self.id, self.name, (), "", self._changed(), 0.0)

    def snapshot(self) -> Snapshot:
        """A missing or damaged state reads as one that expired long ago."""
        found = self.load(Snapshot)
        return found or Snapshot(Moment(self._changed(), -1e9), Phase.RUNNING, 0, 1, Pids())

    def _changed(self) -> float:
        try:
            return self.path.stat().st_mtime
        except OSError:
            return 0.0

    def is_held(self) -> bool:
        """Whether its keeper lives. Ask before reading the state, which is written last."""
        try:
            with open(f"{self.path}/lock", "rb", buffering=0) as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def was_seen(self) -> bool:
        return os.path.exists(f"{self.path}/{SEEN}")

    def mark_seen(self) -> None:
        with suppress(OSError):  # a folder that cannot be written can still be read
            (self.path / SEEN).touch(0o600)

    def socket(self, name: str) -> str:
        """The path of `control`, `attach` or `notify`: here, or where `sockets` points."""
        try:
            return f"{os.readlink(self.path / 'sockets')}/{name}"
        except OSError:
            return f"{self.path}/{name}"

    def reader(self, log: str = OUTPUT) -> LogReader:
        return LogReader(self.path, log)

    def screen_source(self) -> tuple[list[Record], LogReader]:
        """Records that restore the latest keyframe, and a reader for the output since."""
        frame = self.load(Keyframe)
        reader = LogReader(self.path, OUTPUT, *((frame.segment, frame.offset) if frame else ()))
        reader.skip_to_last(SCREEN_TAIL)
        if frame is None:
            return [], reader
        size = Record(Kind.RESIZE, frame.time, pack_size(frame.rows, frame.columns))
        return [size, Record(Kind.TERMINAL, frame.time, frame.paint)], reader

    def marks(self, last_bytes: int = 256 << 10) -> Iterator[Mark]:
        with self.reader(TIMELINE) as reader:
            reader.skip_to_last(last_bytes)
            for record in reader:
                if record.kind is Kind.MARK:
                    with suppress(msgspec.DecodeError, UnicodeError):
                        yield msgspec.json.decode(record.data, type=Mark)

    def gate_output(self) -> str:
        try:
            return (self.path / "gate.log").read_text("utf-8", "replace")
        except OSError:
            return ""
