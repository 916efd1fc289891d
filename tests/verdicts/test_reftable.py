"""HEAD in git's reftable format, which needs git 2.45.

reftables.json has what git 2.56 wrote at each of `steps`. Run this file to record it again.
"""

import base64
import json
import subprocess
import tempfile
import zlib
from pathlib import Path

import pytest

from watchrun.sensors.files.git import Head

RECORDED = Path(__file__).with_name("reftables.json")


def steps(git):
    git("init", "--ref-format=reftable", "--initial-branch=main")
    git("config", "reftable.blockSize", "256")
    git("config", "core.logAllRefUpdates", "false")
    yield "unborn", "."
    git("commit", "--allow-empty", "-m", "first")
    yield "commit", "."
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    yield "fetch", "."
    for number in range(20):
        git("branch", f"feature/{number}-{'long' * number}")
    git("tag", "-m", "annotated", "v1")
    git("pack-refs")
    yield "many blocks", "."
    git("commit", "--allow-empty", "-m", "second")
    yield "a newer table", "."
    git("worktree", "add", "-b", "side", "side", "HEAD~")
    yield "worktree", "side"
    git("checkout", "--detach", "v1")
    yield "detached", "."
    git("symbolic-ref", "HEAD", "refs/heads/main")
    git("update-ref", "-d", "refs/heads/main")
    yield "deleted", "."


def record(kind):
    with tempfile.TemporaryDirectory() as top:

        def git(*words):
            identity = "-c", "user.name=T", "-c", "user.email=t@example.invalid"
            argv = ["git", *identity, "-c", f"init.defaultObjectFormat={kind}", *words]
            return subprocess.run(argv, cwd=top, capture_output=True, text=True).stdout.strip()

        for step, folder in steps(git):
            files = {
                str(path.relative_to(top)): path.read_bytes().replace(top.encode(), b"..").hex()
                for pattern in ("HEAD", "commondir", "reftable/*", "side/.git")
                for path in Path(top).rglob(pattern)
                if path.is_file()
            }
            packed = base64.b64encode(zlib.compress(json.dumps(files).encode())).decode()
            head = git("-C", folder, "rev-parse", "--verify", "--quiet", "HEAD")
            yield {"step": step, "folder": folder, "head": head, "files": packed}


def restore(state, top):
    for name, data in json.loads(zlib.decompress(base64.b64decode(state["files"]))).items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(bytes.fromhex(data))


@pytest.mark.parametrize("kind", ["sha1", "sha256"])
def test_head_is_what_git_says(tmp_path, kind):
    heads = {folder: Head(str(tmp_path / folder)) for folder in (".", "side")}
    for state in json.loads(RECORDED.read_text())[kind]:
        restore(state, tmp_path)
        assert heads[state["folder"]].read() == state["head"], state["step"]


def test_a_table_that_is_gone_or_damaged_changes_nothing(tmp_path):
    state = json.loads(RECORDED.read_text())["sha1"][3]
    restore(state, tmp_path)
    head, stack = Head(str(tmp_path)), tmp_path / ".git/reftable"
    whole = next(stack.glob("*.ref")).read_bytes()
    assert head.read() == state["head"]
    with (stack / "tables.list").open("a") as listing:
        listing.write("new.ref\n")
    assert head.read() == state["head"]
    for size in range(0, len(whole), 7):
        (stack / "new.ref").write_bytes(whole[:size])
        assert Head(str(tmp_path)).read() in ("", state["head"])


if __name__ == "__main__":
    RECORDED.write_text(json.dumps({k: [*record(k)] for k in ("sha1", "sha256")}, indent=1) + "\n")
