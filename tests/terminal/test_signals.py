import pytest

from terminal.sequences import emulate
from watchrun.terminal.emulator import Signal, SignalKind


@pytest.mark.parametrize("end", ["\a", "\x1b\\"])
@pytest.mark.parametrize(
    ("payload", "kind", "text"),
    [
        ("0;Action; required", SignalKind.TITLE, "Action; required"),
        ("2;a\r\n\x9bb", SignalKind.TITLE, "ab"),
        ("9;3 tests failed", SignalKind.NOTIFICATION, "3 tests failed"),
        ("777;notify;Build;done", SignalKind.NOTIFICATION, "Build: done"),
        ("99;;Ready", SignalKind.NOTIFICATION, "Ready"),
        ("99;i=1:e=1;UmVhZHk", SignalKind.NOTIFICATION, "Ready"),
        ("9;4;1;75", SignalKind.PROGRESS, "1;75"),
        ("7501;state=blocked:kind=permission", SignalKind.STATUS, "state=blocked:kind=permission"),
    ],
)
def test_signal(payload, kind, text, end):
    emulator = emulate(f"\x1b]{payload}{end}")
    assert emulator.take_signals() == [Signal(kind, text)]
    assert emulator.take_signals() == []


@pytest.mark.parametrize(
    "payload", ["7501;?", "99;i=1:p=?;", "99;e=1;A", "9;9;/home", "1;icon", "11;?", "2", ""]
)
def test_no_signal(payload):
    assert emulate(f"\x1b]{payload}\a").take_signals() == []


def test_a_bell_rings_only_outside_strings():
    assert emulate("\x1bP\a\x1b\\\a").take_signals() == [Signal(SignalKind.BELL, "")]


def test_only_the_newest_signals_are_kept():
    signals = emulate("".join(f"\x1b]2;{n}\a" for n in range(1000))).take_signals()
    assert [signal.text for signal in signals] == [str(n) for n in range(744, 1000)]
