"""Inputs that the fuzzers in benchmarks/fuzz have found."""

import json

import pytest


@pytest.mark.parametrize(
    "policy",
    [
        {"timeouts": {"x": 1}},
        {"rules": [{"pattern": "(", "meaning": "phase"}]},
        {"stall_after": 0},
        {"stall_after": -1},
    ],
    ids=json.dumps,
)
def test_a_cast_with_a_bad_policy_replays_or_is_refused_with_a_message(box, policy):
    header = {"version": 2, "watchrun": {"policy": policy}}
    (box.work / "bad.cast").write_text(f'{json.dumps(header)}\n[4.5, "w", "{{}}"]\n')
    done = box.watchrun("replay", "--json", "bad.cast")
    assert b"Traceback" not in done.stderr
    if done.returncode:
        assert b"bad.cast" in done.stderr
    else:
        assert 0 <= json.loads(done.stdout)["confidence"] <= 1
