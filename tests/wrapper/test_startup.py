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
