import sys

SOURCE = """
import gc, sys
from watchrun.system.startup import quick_imports
with quick_imports():
    import watchrun.cli.launch
print(gc.isenabled(), sorted({"psutil", "pyte", "setproctitle", "subprocess"} & set(sys.modules)))
"""


def test_a_launch_loads_no_library_that_a_short_command_does_without(box):
    assert box.run(sys.executable, "-c", SOURCE).stdout == b"True []\n"
