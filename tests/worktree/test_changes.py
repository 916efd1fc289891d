import json
import os
import time

import pytest

from harness import HANGS, until
from watchrun.runs.directory import SAMPLES
from watchrun.runs.home import Home
from watchrun.runs.samples import read_samples
from watchrun.system.platform import PLATFORM
from watchrun.worktree.authors import SETTLING
from watchrun.worktree.changes import changes_of
from watchrun.worktree.dating import BASELINE, note_baseline
from watchrun.worktree.glance import MOST_ENTRIES
from watchrun.worktree.record import Changes

both_ways = pytest.mark.parametrize("snapshots", [True, False])
MINE = "c edited; c touched; c removed; c mine; c both; mkdir d; c d/old; rm d/old; "
MINE += "echo more >>mine; echo more >>both; echo x >stray"
WORK = "c new; c new; echo 1 >>edited; echo 1 >>both; touch touched 'a b' d/new; rm removed stray"


def subjects(commits):
    return [commit.subject for commit in commits]


def rows(changes):
    return [(f.path, f.status, f.added, f.removed, f.committed) for f in changes.files]


def watched(project, script, *flags):
    project.sh(f"watchrun --name job {' '.join(flags)} -- sh -ec '{script}'")
    return changes_of(Home().find("job"))


def test_only_commits_made_here_during_the_run_count(project):
    project.sh("c before; git worktree add -q ../other -b other")
    script = (
        "c first; c typo; git commit -q --amend -m amended; (cd ../other; c theirs);"
        " git rebase -q other; git checkout -qb side; c aside; git checkout -q main;"
        " c undone; git reset -q --hard HEAD^"
    )
    assert subjects(project.night(script).commits) == ["first", "amended", "aside"]
    project.sh("c after")
    switched = project.night("git checkout -q side")
    assert not switched.commits and not switched.dropped


def test_commits_that_it_merges_from_a_worktree_count(project):
    project.sh("c before; git worktree add -q ../other -b other")
    changes = project.night("(cd ../other; c aside); git merge -q other")
    assert subjects(changes.commits) == ["aside"] and changes.files[0].committed


def test_a_first_commit_counts_and_so_do_those_with_no_reflog(project):
    project.sh("git config core.logAllRefUpdates false")
    assert subjects(project.night("c root").commits) == ["root"]
    assert subjects(project.night("c one; c two").commits) == ["one", "two"]


def test_with_snapshots_only_the_runs_own_lines_count(project):
    project.sh(f"{MINE}; seq 50 >from")
    changes = project.night(f"{WORK}; mv from to")
    assert rows(changes) == [
        ("a b", "added", 0, 0, False),
        ("both", "modified", 1, 0, False),
        ("d/new", "added", 0, 0, False),
        ("edited", "modified", 1, 0, False),
        ("new", "added", 2, 0, True),
        ("removed", "deleted", 0, 1, False),
        ("stray", "deleted", 0, 1, False),
        ("to", "renamed", 0, 0, False),
    ]
    assert (changes.files[-1].renamed_from, changes.gaps, changes.shared) == ("from", (), "")


def test_a_baseline_tells_the_users_edits_from_the_runs(project):
    project.sh(MINE)
    note_baseline(run := project.launch(snapshots=False), str(project.work))
    project.sh(WORK)
    assert rows(changes := project.end(run)) == [
        ("a b", "added", None, None, False),
        ("both", "modified", None, None, False),
        ("d/new", "added", None, None, False),
        ("edited", "modified", 1, 0, False),
        ("new", "added", 2, 0, True),
        ("removed", "deleted", 0, 1, False),
        ("stray", "deleted", None, None, False),
    ]
    assert not changes.gaps


def test_with_no_baseline_what_is_not_sure_is_not_counted(project):
    project.sh(MINE)
    changes = project.night(WORK, snapshots=False)
    assert [file.path for file in changes.files if file.added is not None] == ["new"]
    assert "mine" not in [file.path for file in changes.files]
    assert "d/old, removed may have been deleted before the launch" in changes.gaps


@both_ways
@pytest.mark.parametrize("wreck", ["git reset -q --hard", "git clean -qfd", "git stash -qu"])
def test_destroyed_work_is_never_no_change(project, snapshots, wreck):
    project.sh("c a; echo mine >>a; echo draft >draft")
    changes = project.night(wreck, snapshots=snapshots)
    assert changes.files if snapshots else changes.gaps


def test_an_edit_beside_a_deleted_draft_does_not_hide_it(project):
    project.sh("c a; echo draft >draft")
    assert "untracked files in ./" in project.night("rm draft; echo >>a", snapshots=False).gaps[0]


@both_ways
def test_a_dropped_commit_is_named_even_if_it_is_gone(project, snapshots):
    project.sh("c a; c b; c c")
    changes = project.night("git reset -q --hard @^", snapshots=snapshots)
    assert subjects(changes.dropped) == ["c"] and rows(changes)[0][:2] == ("c", "deleted")
    head, prune = project.sh("git rev-parse @").strip(), "git gc -q --prune=now"
    script = f"git reset -q --hard @^; git reflog expire --expire=now --all; {prune}"
    assert [each.id for each in project.night(script, snapshots=snapshots).dropped] == [head]


@both_ways
def test_a_commit_in_a_submodule_counts(project, snapshots):
    project.sh("(git init -q ../lib; cd ../lib; c a); git submodule -q add ../lib lib; c b")
    changes = project.night("cd lib; c a", snapshots=snapshots)
    assert [file.path for file in changes.files] == ["lib/a"]


@pytest.mark.parametrize("files", [1, MOST_ENTRIES * 2])
def test_the_record_of_a_short_run_with_no_flags_stays_true(project, files):
    project.sh(f"mkdir d; c f; c d/g; seq -f d/%g {files} | xargs touch")
    project.tick()
    assert watched(project, "true") == Changes()
    recorded = watched(project, "rm d/g")
    project.sh("git stash -q; echo later >>f; c new")
    assert changes_of(Home().find("job")) == recorded
    assert rows(recorded) == [("d/g", "deleted", None, None, False)]
    until(lambda: not project.box.processes())


def test_a_run_that_lasts_gets_a_baseline_and_an_edit_in_its_pause_is_not_its_own(project):
    def clear_of_the_margin():
        then = time.time() + 2 * SETTLING
        until(lambda: time.time() > then)

    project.sh("c a; c b; echo fifo >.gitignore")
    box = project.box
    box.detach(f"{HANGS}; echo 1 >>a")
    until(((run := Home().find("job")).path / BASELINE).exists)
    box.tell("pause")
    clear_of_the_margin(), project.sh("echo mine >>b"), clear_of_the_margin()
    box.tell("resume"), box.release()
    until(lambda: not run.is_held())
    assert rows(changes_of(run))[0] == ("a", "modified", 1, 0, False)
    assert changes_of(run).shared == "b changed while the run was paused"


@pytest.mark.skipif(not PLATFORM.has_proc, reason="only Linux counts what a process writes")
def test_an_edit_while_the_worker_writes_nothing_is_not_its_own(project):
    def lull(since):
        with run.reader(SAMPLES) as records:
            return sum(at > since and it.wrote_nothing for at, it in read_samples(records)) > 2

    project.sh("c a; c b; echo fifo >.gitignore")
    project.box.detach(f"{HANGS}; echo 1 >>a; {HANGS}", "--stall-after", "1s")
    run = Home().find("job")
    until(lambda: lull(0))
    project.sh("echo mine >>b")
    edited = time.monotonic()
    until(lambda: lull(edited)), project.box.release()
    project.box.until_lines("a", 2)
    released = time.monotonic()
    until(lambda: lull(released)), project.box.release()
    until(lambda: not run.is_held())
    assert changes_of(run).shared == "b changed while the run wrote nothing"


def test_an_edit_just_before_the_workers_exit_is_its_own(project):
    def samples_since(since):
        with run.reader(SAMPLES) as records:
            return sum(at > since for at, _ in read_samples(records))

    project.sh("c a; echo fifo >.gitignore")
    project.box.detach(f"{HANGS}; echo 1 >>a", "--stall-after", "1s", "--review")
    run = Home().find("job")
    until(lambda: samples_since(0) > 3), project.box.release()
    project.box.until(lambda found: found["attention"] == "needs review")
    ended = time.monotonic()
    until(lambda: samples_since(ended) > 2)
    assert changes_of(run).shared == ""


def test_a_run_beside_it_may_be_the_author_but_not_one_before_or_elsewhere(project):
    project.sh("mkdir d ../away; git init -q nest")
    project.night("true", name="before")
    project.launch(False, "../away", "away"), project.launch(False, "nest", "nested")
    assert project.night("echo 1 >a").shared == ""
    project.launch(False, "d", "beside")
    assert '"beside"' in project.night("echo 2 >a").shared


def test_a_launch_beside_an_agent_is_warned(project):
    box = project.box
    box.detach(HANGS, name="plain")
    assert b"warning" not in box.finish("true", "--unattended").stderr
    box.detach("sleep 99", "--unattended", name="first")
    assert b'"first"' in box.finish("true", "--unattended").stderr
    assert box.finish("true").stderr == b""


def test_a_lost_run_says_that_its_end_is_not_recorded(project):
    run = project.launch()
    project.sh("echo >a")
    assert not changes_of(run).gaps
    os.close(project.locks.pop(run.id)[0])
    assert rows(lost := changes_of(run))[0][0] == "a" and "not recorded" in lost.gaps[0]


def test_outside_a_repository_it_says_that_changes_are_not_known(project):
    project.sh("rm -r .git")
    project.box.finish("touch file")
    project.sh("git init -q")
    told = json.loads(project.box.tell("report", "--json"))
    assert told["changes_unknown"] == "its folder is not in a git repository"
