import pytest

from views.staging import Stage
from views.tools import Dashboard


@pytest.fixture
def stage(box):
    stage = Stage(box.home)
    yield stage
    stage.close()


@pytest.fixture
def serve(box):
    """Starts a dashboard on the box's runs. None may write a word to stderr."""
    started = []

    def start(*flags, **env):
        started.append(Dashboard(box.env | env, *([flags] if flags else [])))
        return started[-1]

    yield start
    assert "".join(dashboard.close() for dashboard in started) == ""


@pytest.fixture
def dashboard(serve):
    return serve()
