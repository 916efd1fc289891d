import signal

import pytest
from hypothesis import HealthCheck, settings

from harness import Box

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def box(tmp_path):
    box = Box(tmp_path)
    yield box
    box.close()


def pytest_configure():
    """`nohup make test &` starts us with HUP, INT and QUIT ignored, and children inherit that.

    A handler that does nothing keeps us as deaf, and gives each child the default.
    """
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(params=["", "watchrun --name job --"], ids=["bare", "wrapped"])
def prefix(request):
    """For a test that must hold with and without watchrun, as words for a shell command."""
    return request.param
