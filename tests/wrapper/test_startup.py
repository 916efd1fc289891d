import sys

SOURCE = """
import gc, sys
from watchrun.system.startup import import_libraries, quick_imports
with quick_imports():
    import_libraries()
    import watchrun.cli.launch
slow = {"psutil", "pyte", "setproctitle", "subprocess", "typing_extensions", "lzma", "tokenize"}
print(gc.isenabled(), sorted(slow & set(sys.modules)))
import lzma, msgspec, traceback, typing_extensions
print(msgspec.json.schema(int), traceback.linecache.getline(traceback.__file__, 1) != "")
"""


def test_a_launch_loads_no_library_that_a_short_command_does_without(box):
    result = box.run(sys.executable, "-c", SOURCE)
    assert (result.returncode, result.stdout) == (0, b"True []\n{'type': 'integer'} True\n")


SUPERVISOR = """
import sys
from watchrun.system.startup import import_emulator
import_emulator()
import watchrun.supervisor.main, pyte
print("wcwidth" in sys.modules, pyte.screens.wcwidth("字"))
print(sorted({"_hashlib", "psutil", "ssl"} & set(sys.modules)))
"""


def test_a_supervisor_measures_wide_text_without_the_largest_libraries(box):
    assert box.run(sys.executable, "-c", SUPERVISOR).stdout == b"False 2\n[]\n"
