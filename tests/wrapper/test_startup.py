import sys

import pytest

SOURCE = """
import gc, sys
{before}
from watchrun.system.startup import quick_imports
with quick_imports():
    import watchrun.cli.launch, watchrun.supervisor.main
loaded = sys.modules.get("typing_extensions")
import typing_extensions
print(loaded is typing_extensions, gc.isenabled())
"""


@pytest.mark.parametrize(
    ("before", "printed"), [("", b"False True\n"), ("import typing_extensions", b"True True\n")]
)
def test_a_launch_spares_an_optional_import_and_leaves_it_usable(box, before, printed):
    assert box.run(sys.executable, "-c", SOURCE.format(before=before)).stdout == printed


def test_wcwidth_is_loaded_by_the_first_character_that_needs_it(box):
    source = """
import sys
from watchrun.system.startup import import_pyte
import_pyte()
import pyte
from watchrun.terminal.emulator import Emulator
emulator, plain = Emulator(), pyte.Screen(9, 2)
emulator.feed(b"ab")
print("wcwidth" in sys.modules)
plain.draw("\\u65e5")
emulator.feed("\\u65e5".encode())
print(plain.cursor.x, emulator.cursor[1])
"""
    assert box.run(sys.executable, "-c", source).stdout == b"False\n2 4\n"
