import os

import pytest

from watchrun.core.model import Moment, Phase
from watchrun.core.policy import Launch
from watchrun.core.stored.files import Pids, Snapshot
from watchrun.runs.home import Home


@pytest.fixture
def home(box):
    return Home(box.home)


@pytest.fixture
def make(home):
    """Makes a run with no processes: a live one, or one that ended at the wall time `ended`."""
    locks = []

    def make(name="job", ended=None, **state):
        run, lock = home.create(Launch(("true",), name), "/")
        if ended is None:
            locks.append(lock)
        else:
            run.store(Snapshot(Moment(ended, 0), Phase.ENDED, 1, 1, Pids(), 0, 0, **state))
            os.close(lock)
        return run

    yield make
    for lock in locks:
        os.close(lock)
