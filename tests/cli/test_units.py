import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchrun.core.errors import UserError
from watchrun.core.words.keys import parse_keys, strokes
from watchrun.core.words.text import excerpt, printable
from watchrun.core.words.units import (
    format_cost,
    format_duration,
    format_size,
    parse_duration,
    parse_large_count,
    parse_size,
)

DURATIONS = {
    "90": 90, "0": 0, "0.2s": 0.2, ".5": 0.5, "500ms": 0.5, "5m": 300, "1h30m": 5400, "1.5h": 5400,
    " 30S ": 30, "2 minutes": 120, "1h 30min": 5400, "30\u00a0s": 30, "2d": 172800,
    "1 week": 604800,
}  # fmt: skip
SIZES = {
    "4096": 4096, "512K": 512 << 10, "512KiB": 512 << 10, "50M": 50 << 20, "50mb": 50 << 20,
    "1.5 GB": 3 << 29, "100 B": 100,
}  # fmt: skip


@pytest.mark.parametrize(("text", "seconds"), DURATIONS.items())
def test_durations_as_people_type_them(text, seconds):
    assert parse_duration(text) == pytest.approx(seconds)


@pytest.mark.parametrize(
    "text", ["", "s", "-5s", "1m30", "1,5s", "1:30", "5 months", "nan", "inf", "1e3", "9" * 400]
)
def test_a_duration_in_doubt_is_refused_by_name(text):
    with pytest.raises(UserError, match=f'"{text}" is'):
        parse_duration(text)


@pytest.mark.parametrize(("text", "count"), SIZES.items())
def test_sizes_as_people_type_them(text, count):
    assert parse_size(text) == count


@pytest.mark.parametrize("text", ["", "M", "-1M", "1,000", "5 bananas", "9" * 400])
def test_a_size_in_doubt_is_refused(text):
    with pytest.raises(UserError, match="is not a size"):
        parse_size(text)


def test_ages_and_sizes_as_people_read_them():
    ages = [format_duration(each) for each in (-1, 0.2, 12, 59.6, 250, 5400, 183600)]
    assert ages == ["0s", "0.2s", "12s", "1m", "4m10s", "1h30m", "2d3h"]
    assert [format_size(each) for each in (5, 1536, 50 << 20)] == ["5 B", "1.5 KB", "50 MB"]


@given(st.integers(0, 300 * 86400))
def test_a_duration_that_was_shown_can_be_typed(seconds):
    assert parse_duration(format_duration(seconds)) == pytest.approx(seconds, rel=0.05)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("continue<Enter>", b"continue\r"),
        ("Esc", b"\x1b"),
        ("ctrl+c", b"\x03"),
        ("^C", b"\x03"),
        ("<C-]>", b"\x1d"),
        ("ctrl-]", b"\x1d"),
        (r"\e\x03\\n", b"\x1b\x03\\n"),
        ("a < b <lt>Esc>", b"a < b <Esc>"),
    ],
)
def test_keys_as_people_write_them(text, keys):
    assert parse_keys(text) == keys


def test_a_misspelt_key_is_not_typed_as_text():
    with pytest.raises(UserError, match='did you mean "enter"'):
        parse_keys("<Entr>")


def test_keys_are_paced_where_a_program_would_misread_them():
    assert strokes(b"\x1bgo\x1b[A\r") == [b"\x1b", b"go", b"\x1b[A", b"\r"]
    assert strokes(b"\x1b[B\x1b[B\x15go on") == [b"\x1b[B", b"\x1b[B", b"\x15", b"go on"]


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_can_be_shown_safely(text):
    assert not set(printable(text).encode()) & {*range(32), 127}
    assert len(excerpt(text, 20)) <= 20


@pytest.mark.parametrize(
    ("text", "count"),
    [("500k", 500_000), ("2M", 2_000_000), ("1.1 m", 1_100_000), ("1,500,000", 1_500_000),
     ("2 million tokens", 2_000_000), ("2_000", 2000), ("1e6", 10**6), ("1.125M", 1_125_000)],
)  # fmt: skip
def test_a_large_count(text, count):
    assert parse_large_count(text) == count


@pytest.mark.parametrize("text", ["", "1,5M", "1.500", "2.5", "-1", "2MB", "1e99", "$5"])
def test_what_is_no_large_count(text):
    with pytest.raises(UserError):
        parse_large_count(text)


def test_a_small_cost_keeps_its_digits():
    shown = [format_cost(amount) for amount in (0, 0.004, 0.00004, 0.1, 0.125, 0.99996, 1204.5)]
    assert shown == ["$0.00", "$0.004", "$0.00004", "$0.10", "$0.125", "$1.00", "$1,204.50"]
