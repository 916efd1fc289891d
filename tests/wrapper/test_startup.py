import sys

SOURCE = """
import gc, sys
from watchrun.system.startup import import_msgspec, quick_imports
with quick_imports():
    import_msgspec()
    import watchrun.cli.launch
slow = {"psutil", "pyte", "setproctitle", "subprocess", "typing_extensions"}
print(gc.isenabled(), sorted(slow & set(sys.modules)))
import typing_extensions
"""


def test_a_launch_loads_no_library_that_a_short_command_does_without(box):
    result = box.run(sys.executable, "-c", SOURCE)
    assert (result.returncode, result.stdout) == (0, b"True []\n")
