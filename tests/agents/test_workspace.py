"""The folders of agents' files go when their runs have gone, and nothing else does."""

import os
import shutil
import time
import uuid

import pytest


def folder_of(desk, agent):
    agents = desk.root / "state/agents"
    before = set(agents.glob("*"))
    desk.launch(agent)
    [made] = set(agents.iterdir()) - before
    return made


def prune(desk):
    for folder in (desk.root / "state/agents").iterdir():
        os.utime(folder, (time.time() - 3 * 86400,) * 2)
    desk.launch("claude")


@pytest.mark.parametrize(
    ("agent", "written"), [("claude", "cost-1.json"), ("aider", "history.md"), ("opencode", "")]
)
def test_an_old_folder_goes_with_what_the_run_wrote_and_a_recent_one_stays(desk, agent, written):
    old = folder_of(desk, agent)
    (old / written).touch()
    desk.launch("claude")
    assert old.exists()
    prune(desk)
    assert not old.exists()


def test_the_users_folders_and_files_stay(desk):
    ours, linked = folder_of(desk, "claude"), folder_of(desk, "claude")
    copy = shutil.copytree(ours, ours.with_name("backup"))
    moved = linked.rename(desk.root / linked.name)
    linked.symlink_to(moved)
    kept = [
        desk.write("state/agents/planner/hooks.json", "{}"),
        desk.write(f"state/agents/{uuid.uuid4()}/history.md", "mine"),
        desk.write(ours / "plugin/notes.txt", "mine"),
        *copy.rglob("*"),
        *moved.rglob("*"),
    ]
    prune(desk)
    assert [path for path in kept if not path.exists()] == []
    assert [path.name for path in ours.rglob("*")] == ["plugin", "notes.txt"]
