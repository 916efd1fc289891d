import os
import signal
import sys
import tempfile
import time

import pytest
from hypothesis import HealthCheck, settings

from harness import Box

# Of the caller's environment, only what finds programs and what steers the tests themselves.
INHERITED = (
    "PATH", "PYTHONPATH", "TMPDIR", "LD_", "DYLD_", "PYTEST_", "COV", "FAKETIME", "WATCHRUN_TEST_",
    "WATCHRUN_REQUIRE_TOOLS", "WATCHRUN_BENCH_TOOLS", "WATCHRUN_PORTABLE",
)  # fmt: skip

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


def pytest_configure(config):
    _restore_signals()
    _isolate(config)


def _isolate(config):
    """No test sees the home, settings, language or time zone of whoever runs it."""
    home = tempfile.TemporaryDirectory(prefix="watchrun-tests-", ignore_cleanup_errors=True)
    config.add_cleanup(home.cleanup)
    for name in [name for name in os.environ if not name.startswith(INHERITED)]:
        del os.environ[name]
    os.environ.update(
        HOME=home.name,
        LANG="en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        TZ="UTC0",
        TERM="xterm-256color",
        SHELL="/bin/sh",
        DBUS_SYSTEM_BUS_ADDRESS=f"unix:path={home.name}/no-bus",  # so no test holds off sleep
        DBUS_SESSION_BUS_ADDRESS=f"unix:path={home.name}/no-bus",
        GIT_CONFIG_NOSYSTEM="1",
        GIT_CEILING_DIRECTORIES=tempfile.gettempdir(),
    )
    time.tzset()
    os.umask(0o022)


def _restore_signals():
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
