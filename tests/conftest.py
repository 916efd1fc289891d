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
