"""A reason has no name that only an option, the JSON or the kernel uses."""

import pytest

from scene import Scene
from watchrun.core.policy import DEFAULT_TIMEOUTS
from watchrun.core.stored.samples import On
from watchrun.core.words.labels import span


def test_a_prompt_past_its_timeout():
    scene = Scene(timeouts={"human_confirm": 5}).blocked_on(On.TERMINAL).write("Name: ").wait(12)
    assert scene.verdict.reason.startswith("past its timeout of 5s, waiting ")


@pytest.mark.parametrize("kind", [*DEFAULT_TIMEOUTS, "load_rows"])
def test_a_declared_phase(kind):
    scene = Scene(timeouts={kind: 5}).say(f"PHASE={kind}")
    for _ in ("within its timeout", "past it"):
        reason = scene.wait(4).verdict.reason
        assert "declared phase" in reason and "_" not in reason


def test_a_kernel_function():
    verdict = Scene().blocked_on(On.OTHER, detail="in __ia32_sys_pause").wait(20).verdict
    assert "is blocked in a system call" in verdict.reason and "ia32" not in repr(verdict)


def test_an_age_reads_the_same_once_it_is_stored_in_tenths():
    ages = [hundredths / 100 for hundredths in range(7000)]
    assert [span(round(age, 1)) for age in ages] == list(map(span, ages))
