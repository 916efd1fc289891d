"""Why a gate that passed may prove nothing."""

from enum import StrEnum, auto

from msgspec import Struct


class DoubtKind(StrEnum):
    UNCHANGED = auto()
    WEAKENED = auto()
    UNFINISHED = auto()


class PassDoubt(Struct, frozen=True):
    """`message` names the files. It is a clause, with no capital and no full stop."""

    kind: DoubtKind
    message: str
