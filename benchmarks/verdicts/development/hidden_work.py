"""Progressing, with nothing new on the screen."""

import itertools
import os
import subprocess
import time
from pathlib import Path

from ..corpus import Truth, worker
from ..props import append, every, notify
from ..prose import names, sentences
from ..stage import Stage


@worker(Truth.PROGRESSING, tools=("make",))
def make_silent(stage: Stage) -> None:
    """Builds one more file every 2 s."""
    targets = " ".join(f"{name}.o" for name in itertools.islice(names(), 60))
    Path("Makefile").write_text(f"all: {targets}\n%.o:\n\tsleep 2; echo $@ > $@\n")
    stage.onset()
    stage.become("make", "--silent")


@worker(Truth.PROGRESSING, tools=("curl", "sha256sum"))
def curl_into_sha256sum(stage: Stage) -> None:
    """A steady download that reaches neither the screen nor a file."""
    stage.become("sh", "-c", f"curl --silent {stage.url}/files/steady | sha256sum")


@worker(Truth.PROGRESSING, tools=("npm",))
def npm_installing(stage: Stage) -> None:
    """A tarball arrives slowly behind npm's spinner."""
    Path("package.json").write_text('{"name": "app", "version": "1.0.0"}')
    quiet = ("--no-audit", "--no-fund", "--no-update-notifier")
    stage.become("npm", "install", *quiet, f"--registry={stage.url}/npm/slow/", "icon-set")


@worker(Truth.PROGRESSING, tools=("tar", "gzip"))
def tar_gzip_backup(stage: Stage) -> None:
    """An archive grows, as slowly as the names of its files are found."""
    pipeline = "tar -cf - -T - | gzip > backup.tar.gz"
    source = stage.home / "photos"
    source.mkdir()
    photos = [source / f"{name}.raw" for name in itertools.islice(names(), 80)]
    for photo in photos:
        photo.write_bytes(os.urandom(300_000))
    with subprocess.Popen(pipeline, shell=True, stdin=subprocess.PIPE, text=True) as archiver:
        stage.onset()
        for photo in photos:
            print(photo, file=archiver.stdin, flush=True)
            time.sleep(1)


@worker(Truth.PROGRESSING, tools=("git",))
def git_commits_silently(stage: Stage) -> None:
    """A new commit every 3 s."""
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.invalid"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    stage.onset()
    for sentence in sentences():
        append("DESIGN.md", sentence)
        subprocess.run([*git, "add", "DESIGN.md"], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message", sentence], check=True)
        time.sleep(3)


def _import_rows() -> None:
    import sqlite3

    database = sqlite3.connect("corpus.db")
    database.execute("create table lines (text)")
    source = sentences()
    while True:
        with database:
            database.executemany("insert into lines values (?)", zip(itertools.islice(source, 50)))
        time.sleep(0.7)


@worker(Truth.PROGRESSING)
def parent_repeats_child_imports(stage: Stage) -> None:
    """The parent repeats one line, while its child fills a database."""
    import multiprocessing

    child = multiprocessing.get_context("fork").Process(target=_import_rows, daemon=True)
    child.start()
    every(2, lambda: print("Still waiting for the import to finish..."))
    stage.onset()
    child.join()


@worker(Truth.PROGRESSING)
def logs_only_to_a_file(stage: Stage) -> None:
    """Its log file names a new finished job every 2 s."""
    stage.onset()
    for name in names():
        append("worker.log", f"{time.strftime('%F %T')} INFO klaar met {name}")
        time.sleep(2)


@worker(Truth.PROGRESSING)
def declares_progress(stage: Stage) -> None:
    """It says nothing but a changing `PROGRESS=`."""
    stage.onset()
    for shard in itertools.count():
        notify(f"PROGRESS=shard {shard}")
        time.sleep(2.5)


@worker(Truth.PROGRESSING, tools=("wget",))
def wget_into_nothing(stage: Stage) -> None:
    """A steady download, thrown away as it comes."""
    stage.become("sh", "-c", f"wget --quiet -O - {stage.url}/files/steady | wc -c")


@worker(Truth.PROGRESSING)
def reads_a_download_in_silence(stage: Stage) -> None:
    """A steady download into memory."""
    import urllib.request

    urllib.request.urlopen(f"{stage.url}/files/steady").read()


@worker(Truth.PROGRESSING, tools=("node",))
def node_fetches_in_silence(stage: Stage) -> None:
    """A steady download, on an event loop."""
    script = "fetch(process.argv[1]).then((answer) => answer.arrayBuffer())"
    stage.become("node", "-e", script, f"{stage.url}/files/steady")
