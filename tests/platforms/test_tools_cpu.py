"""Which processes' CPU time is that of a worker's tools."""

import pytest

from platforms.subjects import linux

COMPUTES = "subprocess.run([sys.executable, '-c', 'while True: pass'], stdout={})"


@linux
@pytest.mark.parametrize(("stdout", "is_a_tool"), [("subprocess.PIPE", True), ("None", False)])
def test_a_child_is_a_tool_unless_it_shares_the_workers_output(subject, eye, stdout, is_a_tool):
    started = subject(COMPUTES.format(stdout), eye=eye)
    first = started.until(lambda look: look.tree.count == 2).tree
    later = started.until(lambda look: look.tree.cpu > first.cpu + 0.5).tree
    assert (later.tools_cpu > 0.25) == is_a_tool
