import json

import pytest

from harness import tool

COMMIT = "c() { echo $1 >>$1; git add $1; git commit -qm $1; }; "


def report(box):
    return json.loads(box.tell("report", "--json"))


@pytest.fixture
def repo(box):
    tool("git")
    for who in ("AUTHOR", "COMMITTER"):
        box.env |= {f"GIT_{who}_NAME": "test", f"GIT_{who}_EMAIL": "test@example.com"}
    box.env |= {"GIT_CONFIG_GLOBAL": str(box.root / "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1"}
    shell(box, "git init -qb main")
    return box


def shell(box, script):
    result = box.run("sh", "-ec", COMMIT + script)
    assert result.returncode == 0, result.stderr


def commits_of(box, script):
    assert (result := box.finish(f"set -e; {COMMIT}{script}")).returncode == 0, result.stderr
    return [commit["subject"] for commit in report(box)["commits"]]


def test_only_commits_made_here_during_the_run_count(repo):
    shell(repo, "c before; git worktree add -q ../other -b other")
    script = (
        "c first; c typo; git commit -q --amend -m amended; (cd ../other; c theirs);"
        " git rebase -q other; git checkout -qb side; c aside; git checkout -q main;"
        " c undone; git reset -q --hard HEAD^"
    )
    assert commits_of(repo, script) == ["first", "amended", "aside"]
    shell(repo, "c after")
    assert [each["subject"] for each in report(repo)["commits"]] == ["first", "amended", "aside"]
    assert commits_of(repo, "git checkout -q side") == []


def test_a_first_commit_counts_and_so_do_those_with_no_reflog(repo):
    shell(repo, "git config core.logAllRefUpdates false")
    assert commits_of(repo, "c root") == ["root"]
    assert commits_of(repo, "c one; c two") == ["one", "two"]


def test_files_are_those_that_the_run_changed(repo):
    shell(repo, "c edited; c touched; c removed; c mine; echo more >>mine; echo x >stray")
    index = repo.work / ".git/index"
    commits_of(repo, "c new; c new; echo 1 >>edited; touch touched 'a b'; rm removed")
    before = index.read_bytes()
    assert [tuple(file.values()) for file in report(repo)["files"]] == [
        ("new", 2, 0, True),
        ("a b", None, None, False),
        ("edited", 1, 0, False),
        ("removed", 0, 1, False),
    ]
    assert index.read_bytes() == before


def test_outside_a_repository_it_says_that_changes_are_not_known(box):
    tool("git")
    box.finish("touch file", GIT_CEILING_DIRECTORIES=str(box.root))
    box.env["GIT_CEILING_DIRECTORIES"] = str(box.root)
    assert "Not known: its folder is not in a git repository." in box.tell("report")
