"""Pipes, files and locks that the worker shares with other commands are as without the prefix."""

import collections
import resource
import select
import socket
import subprocess
import sys

import pytest

from harness import HANGS, PATIENCE, tool, until
from watchrun.relay.reading import atomic_pieces

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs splice or /proc")
WRITER = """
    import os, sys
    record = sys.argv[1].encode() * (int(sys.argv[2]) - 1) + sys.argv[3].encode()
    for _ in range(1_000_000 // len(record)): os.write(1, record)
"""


def in_parallel(box, prefix, size, end, **env):
    prefix = prefix.replace("--name job", "")
    writer = f"{prefix} {box.script('writer.py', WRITER)}"
    script = f"{{ for n in 1 2 3 4; do {writer} $n {size} '{end}' & done; wait; }}"
    output = box.bash(f"{script} | (sleep 0.5; dd bs=3000 2>/dev/null)", **env).stdout
    return collections.Counter(output[at : at + size] for at in range(0, len(output), size))


@linux_only
@pytest.mark.parametrize(("size", "end"), [(100, "\n"), (128, "|"), (1500, "|"), (4096, "|")])
def test_atomic_writes_to_a_shared_pipe_stay_whole(box, prefix, size, end):
    whole = {(n * (size - 1) + end).encode(): 1_000_000 // size for n in "1234"}
    assert in_parallel(box, prefix, size, end) == whole


def test_lines_stay_whole_without_linuxs_calls(box, prefix):
    whole = {(n * 99 + "\n").encode(): 10_000 for n in "1234"}
    assert in_parallel(box, prefix, 100, "\n", WATCHRUN_PORTABLE="1") == whole


def test_pieces_end_at_lines_and_lose_nothing():
    long = b"y" * 3 * select.PIPE_BUF + b"\n"
    data = (b"x" * 99 + b"\n") * 100 + long + b"rest"
    pieces = list(atomic_pieces(data))
    assert b"".join(pieces) == data
    assert [piece for piece in pieces if len(piece) > select.PIPE_BUF] == [long]
    assert all(piece.endswith(b"\n") for piece in pieces[:-1])


def test_small_writes_fit_a_pipe_that_is_read_only_after_the_exit(box, prefix):
    script = f"{{ {prefix} sh -c 'for n in $(seq 999); do echo $n; done'; touch over; }}"
    result = box.bash(f"{script} | {{ until test -e over; do sleep 0.1; done; wc -l; }}")
    assert result.stdout.strip() == b"999"


@pytest.mark.parametrize("portable", ["0", "1"])
def test_a_lock_that_the_worker_closes_is_freed(box, prefix, portable):
    worker = (
        f"{prefix} sh -c 'echo x >up; {HANGS}; exec 9>&-; flock lock echo again >got; sleep 99'"
    )
    if portable == "1":  # psutil cannot tell the worker's new opening of the file from the old one
        worker = worker.replace("flock lock echo again >got; ", "")
    box.job(f"exec 9>lock; flock 9; export WATCHRUN_PORTABLE={portable}; exec {worker}")
    box.until_lines("up")
    assert box.run(tool("flock"), "-w", "0.7", "lock", "true").returncode == 1
    box.release()
    assert portable == "1" or box.until_lines("got") == ["again"]
    assert box.run("flock", "-w", "30", "lock", "true").returncode == 0


@linux_only
@pytest.mark.parametrize(
    ("closes", "outside"), [(">&-", ""), (">&- 2>&-", "2>&1"), ("7>&-", "7>&1 >/dev/null")]
)
def test_a_reader_sees_the_end_when_the_worker_closes(box, prefix, closes, outside):
    box.job(f"{prefix} sh -c 'exec {closes}; sleep 99' {outside} | (cat; echo x >end)")
    assert box.until_lines("end") == ["x"]


@linux_only
def test_a_writer_learns_that_the_worker_has_closed_its_input(box, prefix):
    box.job(f"(yes; echo $? >status) | {prefix} sh -c 'exec <&-; sleep 99'")
    assert box.until_lines("status") == ["141"]


def test_a_descriptor_stays_open_while_any_child_has_it(box, prefix):
    script = "(exec 5>&1 >&-; sleep 1; echo late >&5) & exec >&-; wait"
    assert box.bash(f"{prefix} sh -c '{script}'").stdout == b"late\n"


def test_the_next_attempt_has_what_the_last_one_closed(box):
    script = "echo out; echo extra >&7; exec >&- 7>&-; sleep 0.6; test $WATCHRUN_ATTEMPT = 2"
    result = box.bash(f"watchrun --restart on-failure --backoff 0 -- sh -c '{script}' 7>&2")
    assert (result.stdout, result.stderr.count(b"extra")) == (b"out\nout\n", 2)


def test_a_restart_that_is_asked_for_keeps_every_descriptor(box):
    box.job("watchrun --name job -- sh -c 'echo out; echo extra >&7; sleep 99' 7>>seven | cat >out")
    box.until(lambda run: run["verdict"]["evidence"])
    box.tell("restart")
    assert (box.until_lines("out", 2), box.until_lines("seven", 2)) == (["out"] * 2, ["extra"] * 2)


@pytest.mark.parametrize("prefix", ["", "watchrun --", "watchrun --restart on-failure --"])
def test_unread_input_is_left_for_the_next_command(box, prefix):
    loop = f"while read a; do {prefix} sh -c 'sleep 0.2; read b; echo $b'; echo $a; done"
    assert box.bash(loop, stdin=b"1\n2\n3\n4\n").stdout == b"2\n1\n4\n3\n"


@pytest.mark.parametrize(
    ("feed", "reads", "attempts"),
    [
        ("echo a", "true", 2),
        ("echo a", "read a", 1),
        ("true", "cat", 2),
        ("until test -e up; do sleep 0.1; done; sleep 0.2; echo a", "read a", 1),
    ],
)
def test_only_input_that_was_read_rules_out_a_restart(box, feed, reads, attempts):
    flags = "--name job --restart on-failure --backoff 0 --max-restarts 1"
    box.bash(f"({feed}) | watchrun {flags} -- sh -c 'touch up; {reads}; exit 3'")
    assert box.status()["attempt"] == attempts


@pytest.mark.parametrize("on_terminal", [False, True], ids=["pipes", "terminal"])
@pytest.mark.parametrize(("count", "limit"), [(1200, 4096), (1015, 1024)])
def test_any_number_of_descriptors_is_inherited(box, prefix, on_terminal, count, limit):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 4096:
        pytest.skip("the hard limit on open files is too low")
    source = f"""
        import os, resource, sys
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, ({limit}, hard))
        for _ in range({count}): os.set_inheritable(os.open(os.devnull, os.O_RDONLY), True)
        os.execvp(sys.argv[1], sys.argv[1:])
    """
    probe = f"bash -c 'seq 9999; sleep 0.3; test -e /dev/fd/{count} && ulimit -n >said'"
    box.job(f"{box.script('opens.py', source)} {prefix} {probe}; echo $? >>said", on_terminal)
    assert box.until_lines("said", 2) == [str(limit), "0"]
    assert not prefix or "supervisor_failed" not in box.kinds()


@pytest.mark.parametrize("portable", ["0", "1"])
def test_a_worker_learns_without_writing_that_its_reader_has_left(box, prefix, portable):
    source = "import os, select; select.select([1], [], []); os.execvp('echo', ['echo'])"
    worker = f"{prefix} {box.script('waits.py', source)}"
    result = box.bash(f"{worker} | true; echo ${{PIPESTATUS[0]}}", WATCHRUN_PORTABLE=portable)
    assert result.stdout in (b"141\n", b"1\n")


def test_a_named_pipe_may_get_another_reader(box, prefix):
    box.job(f"mkfifo named; {prefix} sh -c 'echo one; {HANGS}; echo two' >named")
    until((box.work / "named").exists)
    assert box.run("head", "-1", "named").stdout == b"one\n"
    with open(box.work / "named", "rb") as second:
        box.release()
        assert second.read() == b"two\n"


@pytest.mark.parametrize("kind", ["packets", "conversation"])
def test_a_socket_that_no_pipe_can_stand_in_for_goes_to_the_worker(box, prefix, kind):
    source = "import socket; s = socket.socket(fileno=1); s.send(b'one'); s.send(b'two')"
    ours, theirs = socket.socketpair(
        type=socket.SOCK_DGRAM if kind == "packets" else socket.SOCK_STREAM
    )
    with ours, theirs:
        subprocess.run(
            f"{prefix} {box.script('sends.py', source)}", shell=True, cwd=box.work, env=box.env,
            stdin=subprocess.DEVNULL if kind == "packets" else theirs, stdout=theirs, check=True,
            start_new_session=True, timeout=PATIENCE,
        )  # fmt: skip
        assert ours.recv(99) == (b"one" if kind == "packets" else b"onetwo")


def test_a_copy_of_stdout_keeps_its_place_in_the_order(box, prefix):
    result = box.bash(f"{prefix} sh -c 'for n in $(seq 300); do echo a; echo b >&3; done' 3>&1")
    assert result.stdout == b"a\nb\n" * 300


@linux_only
def test_a_restart_that_is_asked_for_has_the_file_that_the_last_worker_closed(box):
    worker = "sh -c 'echo extra >&7; exec 7>&- >&-; sleep 99'"
    box.job(f"watchrun --name job -- {worker} 7>>seven | (cat; echo x >end)")
    box.until_lines("end")
    box.tell("restart")
    assert box.until_lines("seven", 2) == ["extra"] * 2
