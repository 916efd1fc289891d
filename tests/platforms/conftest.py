import os
import tempfile
from pathlib import Path

import pytest

from platforms.subjects import Subject
from watchrun.system.inspection import procfs
from watchrun.system.inspection.arguments import no_ancestor


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as path:  # a socket's path must be short
        yield Path(path).resolve()


@pytest.fixture
def subject(folder):
    """Starts a Python script. Each is outside the tree of every other."""
    started = []

    def start(script, **options):
        started.append(Subject(script, folder, **options))
        for each in started:
            each.others = {other.pid for other in started} - {each.pid}
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture(params=["linux", "macos"])
def eye(request):
    from watchrun.system.inspection.macos import imitation

    module = procfs if request.param == "linux" else imitation
    return module.inspector(os.getpid(), "notify", os.devnull, no_ancestor)
