"""The state folder may be in use for other things. Only what is ours is listed or changed."""

import os
import shutil
import time
from pathlib import Path

import pytest

from harness import EAGER, HANGS, until
from watchrun.core.errors import UserError
from watchrun.core.stored.files import Meta
from watchrun.runs import ownership, retention
from watchrun.runs.directory import Run
from watchrun.system import debug

STORED = sorted((Path(__file__).parents[1] / "format").glob("[12]/*-*"))


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def as_they_are(paths):
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def prune(home):
    for run, _ in retention.surplus(home, retention.Retention(runs=0), time.time()):
        retention.remove(home, run)


def test_a_folder_in_use_keeps_all_that_it_had(box, home):
    names = ["2026-11-03_resnet/model.pt", ".new/draft", ".removed-1/old", "9-a file", ".pruned"]
    write(home.folder, dict.fromkeys(names, "mine") | {".counter": "500"})
    write(home.folder / "3-sweep", {"run.json": '{"format": 1, "id": 3, "name": "sweep"}'})
    write(home.folder / "3-sweep", {"state.json": "{}", "lock": "", "output.000001.log": "hi"})
    (home.folder / "1-job").mkdir()
    (home.folder / "4-pipes").mkdir()
    for name in ("lock", "run.json", ownership.MARK):
        os.mkfifo(home.folder / "4-pipes" / name)
    home.path.chmod(0o755)
    before = as_they_are([home.path, *home.path.rglob("*")])
    for path in before:
        os.utime(path, (0, 0))

    assert box.finish("echo $WATCHRUN_ID").stdout == b"2\n"  # `1-job` is taken
    assert [run.path.name for run in home.runs()] == ["2-job"]
    for word in ("2026", "11-03_resnet", "sweep", "1"):
        with pytest.raises(UserError, match="no run named"):
            home.find(word)
    with pytest.raises(UserError, match="no run has"):
        home.by_id(3)
    assert box.watchrun("prune").stdout.startswith(b"removed 1 run,")
    assert as_they_are(before) == before


def test_a_run_that_was_copied_renamed_or_linked_to_is_the_users(box, home, make):
    first, second, third = (make(ended=0) for _ in range(3))
    shutil.copytree(first.path, home.folder / "1-job.bak")
    shutil.copytree(first.path, home.folder / "01-job")
    shutil.copytree(STORED[0], home.folder / "70-import")
    second.path.rename(home.folder / "2-keep")
    third.path.symlink_to(third.path.rename(box.root / "3-job"))
    kept = as_they_are(path for path in box.root.rglob("*") if not path.is_relative_to(first.path))
    assert [run.path for run in home.runs()] == [first.path]
    prune(home)
    assert not first.path.exists() and as_they_are(kept) == kept
    assert make().id == 4


def test_the_users_files_in_a_run_outlast_it(box, home):
    names = ["members.txt", "inner.md", "notes", "output.log", "plots/run.json"]
    box.finish(f'cd "$WATCHRUN_HOME/runs/1-job"; mkdir plots; touch {" ".join(names)}')
    folder = home.find("job").path
    assert f"left {folder}," in box.watchrun("prune").stdout.decode()
    assert {str(path.relative_to(folder)) for path in folder.rglob("*")} == {*names, "plots"}
    assert home.runs() == []


def test_every_file_that_a_run_writes_goes_with_it(box, home):
    script = f"seq 40000; case $WATCHRUN_ATTEMPT in 1) {HANGS};; esac"
    gate = "--gate", "echo no; false", "--gate-rounds", "2"
    box.finish(script, *EAGER, *gate, "--log-size", "64K", WATCHRUN_DEBUG="1")
    until(lambda: not box.processes())
    assert {"evidence.json", "gate-returned.log"} <= set(os.listdir(home.find("job").path))
    prune(home)
    assert list(home.folder.glob("*-job/*")) == []


@pytest.mark.parametrize("damage", [None, b"", b"{"], ids=["lost", "empty", "torn"])
@pytest.mark.parametrize("also", ["run.json", "state.json"])
@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_damaged_run_of_an_unmarked_format_is_listed_and_pruned(home, stored, also, damage):
    folder = shutil.copytree(stored, home.folder / stored.name)
    for name in {"run.json", also}:
        (folder / name).unlink() if damage is None else (folder / name).write_bytes(damage)
    assert [run.path for run in home.runs()] == [folder]
    prune(home)
    assert not folder.exists()


def test_ids_go_on_from_the_runs_and_the_counter_of_format_2(home, make):
    shutil.copytree(STORED[1], home.folder / "2-rows")
    assert make(ended=0).id == 3
    prune(home)
    shutil.rmtree(home.folder)
    write(home.folder, {".counter": "41".ljust(18)})
    assert make().id == 42


def test_a_link_to_sockets_that_now_leads_elsewhere_is_not_followed(box, home, make):
    write(box.work, {"control": "mine"})
    (run := make(ended=0)).path.joinpath("sockets").symlink_to(box.work)
    prune(home)
    assert (box.work / "control").exists() and not run.path.exists()


@pytest.mark.parametrize("theirs", ["", "debug.log", "debug.log.1"])
def test_a_debug_log_of_the_users_is_neither_added_to_nor_replaced(box, monkeypatch, theirs):
    write(box.home, {theirs or "other": "mine"})
    monkeypatch.setenv("WATCHRUN_HOME", str(box.home))
    for name, value in (("ENABLED", True), ("MAX_SIZE", 200), ("_folder", "")):
        monkeypatch.setattr(debug, name, value)
    write(box.work, {"run.json": "damaged"})
    for _ in range(9):
        assert Run(box.work).load(Meta) is None
    assert (box.home / (theirs or "other")).read_text() == "mine"
    assert "DecodeError" in (box.home / f"{'watchrun-' * bool(theirs)}debug.log.1").read_text()
