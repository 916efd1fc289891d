"""Progressing: builds, tests and other work of developers' tools."""

import itertools
import json
import os
import subprocess
import tarfile
from pathlib import Path

from ..corpus import Truth, worker
from ..prose import names
from ..stage import Stage
from .projects import cargo, new_repository, write


def _c_sources(stage: Stage) -> None:
    body = "".join(
        f"long step{n}(long x) {{ for (int i = 0; i < x; i++) x ^= x % (i + {n}); return x; }}\n"
        for n in range(1, 25)
    )
    write({f"src/{name}.c": body for name in names()})
    objects = "$(patsubst %.c,%.o,$(wildcard src/*.c))"
    write({"Makefile": f"all: {objects}\n%.o: %.c\n\t@echo '  CC      $@'; gcc -O2 -c $< -o $@\n"})


@worker(Truth.PROGRESSING, tools=("make", "gcc"), prepare=_c_sources, onset_text="CC  ", heavy=True)
def gcc_builds_a_library(stage: Stage) -> None:
    """One more file is named and compiled, a few times a second."""
    stage.become("make")


@worker(Truth.PROGRESSING, tools=("cargo",), onset_text="running 40 tests")
def cargo_test_one_by_one(stage: Stage) -> None:
    """Another test passes every 2 to 4 s."""
    tests = (
        f"#[test] fn {name}() {{ sleep(Duration::from_secs({2 + number % 3})) }}\n"
        for number, name in enumerate(itertools.islice(names(), 40))
    )
    write(
        {
            "src/lib.rs": "#![cfg(test)]\nuse std::{thread::sleep, time::Duration};\n"
            + "".join(tests)
        }
    )
    cargo(stage, "test", "--lib", "--", "--test-threads=1")


def _long_branch(stage: Stage) -> None:
    new_repository()
    commits = (
        f"commit refs/heads/main\ncommitter A <a@example.invalid> 0 +0000\n"
        f"data <<END\nAdd {name}\nEND\nM 644 inline {name}.txt\ndata <<END\n{name}\nEND\n"
        for name in itertools.islice(names(), 50)
    )
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(commits).encode(), check=True)
    subprocess.run(["git", "checkout", "--quiet", "--force"], check=True)
    write({"Makefile": "check:\n\t@sleep 2.5; echo 'All checks passed'\n"})


@worker(Truth.PROGRESSING, tools=("git", "make"), prepare=_long_branch, onset_text="Executing")
def git_rebase_checks_each_commit(stage: Stage) -> None:
    """The same two lines repeat, but each time HEAD and the work tree are one commit further."""
    stage.become("git", "rebase", "--force-rebase", "--exec", "make check", "HEAD~49")


_SUITE = """\
const { test } = require("node:test");
const assert = require("node:assert");
const { setTimeout: sleep } = require("node:timers/promises");
for (let order = 1; order <= 60; order++) {
  test(`注文 #${1000 + order * 7} を精算できる`, async () => {
    await sleep(1200 + (order % 4) * 600);
    assert.ok(order > 0);
  });
}
"""


@worker(Truth.PROGRESSING, tools=("npm", "node"), onset_text="✔")
def npm_test_numbered_cases(stage: Stage) -> None:
    """Another test passes every 1 to 3 s, and only a number tells their names apart."""
    manifest = {"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}}
    write({"package.json": json.dumps(manifest), "checkout.test.js": _SUITE})
    stage.become("npm", "test", "--offline", "--no-update-notifier")


@worker(Truth.PROGRESSING, tools=("curl",))
def curl_uploads_silently(stage: Stage) -> None:
    """Bytes leave at a steady rate; nothing comes back, and nothing is printed or written."""
    Path("release.zip").write_bytes(os.urandom(9_000_000))
    upload = ("--limit-rate", "100k", "--request", "POST", "--upload-file", "release.zip")
    stage.onset()
    stage.become("curl", "-sS", *upload, f"{stage.url}/service/silent/release.zip")


def _archive(stage: Stage) -> None:
    sample = stage.home / "sample"
    with tarfile.open("backup.tar.gz", "w:gz", compresslevel=1) as archive:
        for name in itertools.islice(names(), 60):
            sample.write_bytes(os.urandom(150_000))
            archive.add(sample, f"{name.partition('_')[0]}/{name}.dat")


@worker(Truth.PROGRESSING, tools=("tar", "gzip"), prepare=_archive)
def tar_restores_elsewhere(stage: Stage) -> None:
    """A throttled, silent restore writes more every second, outside the current folder."""
    throttle = ("--checkpoint=10", "--checkpoint-action=sleep=1")
    stage.onset()
    stage.become("tar", "-xzf", "backup.tar.gz", "-C", str(stage.home), *throttle)
