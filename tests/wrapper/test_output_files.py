"""A worker whose output is a file gets that file, and its log still has what it wrote."""

import os
import subprocess
import sys

import pytest

from harness import HANGS, WATCHRUN, until
from watchrun.relay.files.backlog import MOST_BEFORE_THE_END

counts_writes = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc/PID/io")
portable_or_not = pytest.mark.parametrize("portable", ["0", "1"], ids=["native", "portable"])
RUN = "watchrun --name job"


def logged(box):
    return box.watchrun("logs", "job").stdout


def until_logged(box, data):
    until(lambda: box.status() and data in logged(box), what=lambda: logged(box)[-300:])


def held(box, name="out"):
    return (box.work / name).read_bytes()


def test_grep_does_not_read_its_own_output(box, prefix):
    box.bash(f"seq -f 'TODO %g' 50000 >a; ulimit -f 20000; {prefix} grep -h TODO a out >out")
    assert held(box) == held(box, "a")


def test_tar_does_not_archive_itself(box, prefix):
    box.bash(f"mkdir d; seq 99999 >d/a; ulimit -f 20000; {prefix} tar cf - d >d/z.tar")
    assert box.run("tar", "tf", "d/z.tar").stdout.split() == [b"d/", b"d/a"]


def test_a_writer_can_seek(box, prefix):
    source = "import os; os.write(1, b'....body'); os.lseek(1, 0, 0); os.write(1, b'head')"
    assert box.bash(f"{prefix} {box.script('seeks.py', source)} >out").returncode == 0
    assert held(box) == b"headbody"


def test_the_worker_meets_a_full_file_itself(box, prefix):
    result = box.bash(f"ulimit -f 1000; {prefix} sh -c 'yes; echo $? >&2' >out")
    assert (result.returncode, result.stderr.split()[-1]) == (0, b"153")


@portable_or_not
@pytest.mark.parametrize(
    ("redirection", "after"),
    [
        (">out 2>&1", b"one\ntwo\nthree\n"),
        (">>out 2>&1", b"what it held before\none\ntwo\nthree\n"),
        (">>out 2>>out", b"what it held before\none\ntwo\nthree\n"),
        ("1<>out 2>&1", b"one\ntwo\nthree\nefore\n"),
    ],
)
def test_the_log_has_what_the_worker_added_and_no_more(box, portable, redirection, after):
    (box.work / "out").write_text("what it held before\n")
    script = f"{RUN} -- sh -c 'echo one; echo two >&2; echo three' {redirection}"
    box.bash(script, WATCHRUN_PORTABLE=portable)
    assert (held(box), logged(box)) == (after, b"one\ntwo\nthree\n")


def test_two_openings_overwrite_each_other_and_both_are_logged(box):
    box.job(f"{RUN} -- sh -c 'echo a longer line; {HANGS}; echo err >&2' >out 2>out")
    until_logged(box, b"a longer line\n")
    box.release()
    box.until(lambda run: run["ended_at"])
    assert (held(box), logged(box)) == (b"err\nnger line\n", b"a longer line\nerr\n")


def test_a_file_is_logged_beside_a_pipe(box):
    result = box.bash(f"{RUN} -- sh -c 'echo err >&2; echo out' 2>out")
    assert (result.stdout, held(box)) == (b"out\n", b"err\n")
    assert sorted(logged(box).split()) == [b"err", b"out"]


def test_the_output_of_many_short_processes_is_logged_whole(box):
    box.bash(f"{RUN} -- sh -c 'for n in $(seq 500); do seq $n | cat; done' >out")
    assert logged(box) == held(box) != b""


def test_the_next_command_writes_after_it(box, prefix):
    box.bash(f"{{ echo one; {prefix} echo two; echo three; }} >out")
    assert held(box) == b"one\ntwo\nthree\n"


@portable_or_not
@pytest.mark.parametrize("redirection", [">", ">>"])
@pytest.mark.parametrize("rotation", [": >out", "mv out old", "rm out"])
def test_it_is_followed_through_a_rotation(box, portable, redirection, rotation):
    worker = f"sh -c 'echo before; {HANGS}; {rotation}; echo and then a longer line'"
    box.job(f"WATCHRUN_PORTABLE={portable} {RUN} -- {worker} {redirection}out")
    until_logged(box, b"before\n")
    box.release()
    box.until(lambda run: run["ended_at"])
    assert logged(box).replace(b"\0", b"") == b"before\nand then a longer line\n"


def test_a_status_that_is_written_over_is_logged_each_time(box):
    source = """
        import os
        os.write(1, b"step 1\\n")
        os.system("rm -f fifo; mkfifo fifo; cat fifo")
        os.lseek(1, 0, 0)
        os.write(1, b"step 2\\n")
    """
    box.job(f"{RUN} -- {box.script('status.py', source)} >out")
    until_logged(box, b"step 1\n")
    box.release()
    until_logged(box, b"step 1\nstep 2\n")


def test_a_huge_hole_is_skipped(box):
    source = "import os; os.lseek(1, 1 << 36, 0); os.write(1, b'the end')"
    assert box.bash(f"{RUN} -- {box.script('sparse.py', source)} >out").returncode == 0
    (box.work / "out").unlink()
    logs = box.watchrun("logs", "job")
    assert (logs.stdout[-7:], b"not kept" in logs.stderr) == (b"the end", True)


def test_attempts_follow_each_other_and_notices_stay_out_of_the_log(box):
    worker = "sh -c 'echo attempt $WATCHRUN_ATTEMPT; test $WATCHRUN_ATTEMPT = 2'"
    script = f"{RUN} --restart on-failure --backoff 0.1 -- {worker} >out 2>&1"
    box.bash(script, WATCHRUN_PORTABLE="1")
    assert [line[:9] for line in box.lines("out")] == ["attempt 1", "watchrun:", "attempt 2"]
    assert logged(box) == b"attempt 1\nattempt 2\n"


@counts_writes
@pytest.mark.parametrize("follower", [">>out", ""], ids=["own opening", "shared opening"])
def test_following_the_log_into_the_same_file_does_not_feed_it(box, follower):
    run = f"{RUN} -- sh -c 'echo once; {HANGS}'"
    box.job(f"{{ {run} & until watchrun logs -f job {follower} 2>&-; do :; done; }} >>out")
    box.until_lines("out", 2)
    box.outlast_a_stall()
    assert (held(box), logged(box)) == (b"once\nonce\n", b"once\n")


@counts_writes
@pytest.mark.parametrize("size", [10, MOST_BEFORE_THE_END + 1], ids=["in order", "at the end"])
@pytest.mark.parametrize("last", [b"", b"done\n"])
def test_what_came_uncounted_is_logged_late(box, size, last):
    """The test's own write through the descriptor is uncounted, as an SSH master's would be."""
    uncounted, worker = b"x" * size, f"{HANGS}; printf '{last.decode()}'"
    with open(box.work / "out", "wb", buffering=0) as out:
        command = [WATCHRUN, "--name", "job", "--stall-after", "1s", "--", "sh", "-c", worker]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, cwd=box.work, env=box.env
        ) as run:
            try:
                box.until_state("stalled")
                out.write(uncounted)
                box.until(lambda status: "cannot be told" in status["verdict"]["reason"])
                assert logged(box) == b""
                box.release()
            except BaseException:
                run.terminate()
                raise
    assert logged(box) == (uncounted + last if size <= MOST_BEFORE_THE_END else last + uncounted)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_the_worker_meets_a_devices_error_itself(box, prefix):
    result = box.bash(f"{prefix} sh -c 'echo hello || exit 7' >/dev/full")
    assert result.returncode == 7


def test_what_goes_to_dev_null_is_still_logged(box):
    box.bash(f"{RUN} -- echo hello >/dev/null")
    assert logged(box) == b"hello\n"
