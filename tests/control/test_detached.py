import os
import signal
import termios

import pytest

from harness import WATCHRUN, stopped, until

DETACH_KEY = "\x1d"
ECHOES = "while read line; do echo heard $line; done"


def attach(box, *flags, size=(24, 80)):
    terminal = box.terminal(WATCHRUN, "attach", "job", *flags, size=size)
    terminal.shows("\x1b[")  # the repaint
    return terminal


def logged(box, text):
    return until(lambda: text.encode() in box.stored(), what=lambda: box.tell("logs"))


def test_detach_prints_the_name_and_returns_with_the_worker_on_a_terminal(box):
    result = box.watchrun("--detach", "--", "sh", "-c", "stty size; read line; exit 4")
    assert (result.stdout, box.status("sh")["process"]) == (b"sh\n", "alive")
    box.tell("send", "", "--enter", name="sh")
    assert box.watchrun("wait", "sh").returncode == 4
    assert box.tell("logs", name="sh").startswith("30 120\r\n")


def test_a_detached_run_outlives_its_terminal(box):
    terminal = box.terminal(WATCHRUN, "--detach", "--name", "job", "--", "sh", "-c", ECHOES)
    assert terminal.finish() == 0
    terminal.close()
    box.tell("send", "hello\n")
    assert logged(box, "heard hello")


@pytest.mark.parametrize(
    ("words", "stdin", "keys"),
    [
        ((r"<Esc>\r",), b"", rb"<Esc>\r"),
        (("--keys", r"<Esc>go<Up>\t<C-c>", "--enter"), b"", b"\x1bgo\x1b[A\t\x03\r"),
        (("-",), bytes(range(256)) * 999, bytes(range(256)) * 999),
        (("--", "-y"), b"", b"-y"),
    ],
    ids=["plain", "keys", "stdin", "dash"],
)
def test_send_types_exactly_what_it_is_given(box, words, stdin, keys):
    box.detach(f"stty raw -echo -iexten; echo >ready; head -c {len(keys)} >got")
    box.until_lines("ready")
    assert box.watchrun("send", "job", *words, stdin=stdin).returncode == 0
    box.until_state("dead")
    assert (box.work / "got").read_bytes() == keys


def test_send_says_when_nobody_can_hear_it(box):
    result = box.finish('watchrun send "$WATCHRUN_ID" hello')
    assert (result.returncode, b"--pty or --detach" in result.stderr) == (1, True)
    assert b"has ended" in box.watchrun("send", "job", "hello").stderr


def test_queries_are_answered_while_no_terminal_is_attached(box):
    answers = (
        b"\x1b[2;4R\x1b[?62;22c\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[8;30;120t\x1b]7501;?\x1b\\"
    )
    queries = r"\r\nabc\033[6n\033[c\033]11;?\007\033[18t\033]7501;?\007"
    box.detach(f"stty raw -echo; printf '{queries}'; head -c {len(answers)} >got")
    box.until_state("dead")
    assert (box.work / "got").read_bytes() == answers


def test_an_attached_terminal_answers_for_itself(box):
    box.detach(r"read go; stty raw -echo; printf '\033[6n'; head -c 6 >got")
    terminal = attach(box)
    terminal.type("\r")
    terminal.shows("\x1b[6n")
    terminal.type("\x1b[7;7R")
    assert (terminal.wait(), (box.work / "got").read_bytes()) == (0, b"\x1b[7;7R")


def test_attach_repaints_types_and_detaches_cleanly(box):
    box.detach(rf"printf 'gone\033[2K\rdrawn before\n\033[?1003h'; {ECHOES}")
    logged(box, "\x1b[?1003h")
    terminal = box.terminal("sh", "-c", "read go; watchrun attach job; echo status $?; read go")
    before = termios.tcgetattr(terminal.fd)
    terminal.type("\n")
    terminal.shows("drawn before")
    terminal.type("hello\r")
    terminal.shows("heard hello")
    terminal.type(DETACH_KEY)
    terminal.shows("status 0")
    assert b"gone" not in terminal.output
    assert terminal.output.rindex(b"1003l") > terminal.output.rindex(b"1003h")
    assert (termios.tcgetattr(terminal.fd), box.status()["process"]) == (before, "alive")


def test_attach_brings_its_size_and_follows_it(box):
    box.detach("trap 'stty size' WINCH; echo >ready; while :; do sleep 0.1; done")
    box.until_lines("ready")
    terminal = attach(box, size=(20, 70))
    assert terminal.shows("20 70")
    terminal.child.setwinsize(41, 132)
    assert terminal.shows("41 132")


def test_a_second_terminal_takes_over_and_gets_the_exit_status(box):
    box.detach("read line; echo bye $line; exit 6")
    first = attach(box)
    second = attach(box, "--detach-key", "<C-q>")
    assert (first.finish(), b"another terminal" in first.output) == (0, True)
    second.type("now\r")
    assert (second.finish(), b"bye now" in second.output) == (6, True)


def test_a_terminal_that_stops_reading_holds_up_nothing(box):
    box.detach("read go; head -c 12000000 /dev/zero | tr '\\0' x; echo; echo over; echo >done; cat")
    terminal = attach(box)
    os.kill(terminal.pid, signal.SIGSTOP)
    box.tell("send", "\n")
    box.until_lines("done")
    os.kill(terminal.pid, signal.SIGCONT)
    assert terminal.shows("over")


def test_ctrl_z_cannot_strand_a_detached_run(box):
    box.detach(f"echo >ready; {ECHOES}")
    box.until_lines("ready")
    box.tell("send", "--keys", "<C-z>")
    box.until_event("resumed")
    assert not stopped(box.status()["pids"]["worker"])


def test_attach_says_why_it_cannot(box):
    box.detach("read line", name="away"), box.start("read line", name="here"), box.finish("true")
    for name, why in (
        ("away", b"needs a terminal"),
        ("here", b"of its own"),
        ("job", b"has ended"),
    ):
        assert why in box.watchrun("attach", name).stderr
