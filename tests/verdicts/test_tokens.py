"""The tokenizer's quick way with plain words takes nothing that is more than a word."""

import pytest

from watchrun.sensors.content.tokens import tokenize


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("│ read the file │", ("read", "the", "file")),
        ("ETA soon", ("soon",)),
        ("in tmpabcdefgh now", ("in", "#", "now")),
        ("key=abcdefghijklmnop set", ("key", "#", "set")),
        ("at abc123 now", ("at", "#", "now")),
        ("request -abcdefghijklmnoP sent", ("request", "#", "sent")),
        ("cafe\u0301 ready", ("cafe\u0301", "ready")),
        (" [  12.345] booted", ("booted",)),
    ],
)
def test_shapes(text, shape):
    assert tokenize(text).shape == shape
