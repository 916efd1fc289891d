import os
import shlex
import signal
import sys
import termios

import pexpect
import pytest

from harness import WATCHRUN, WORKS, alive, stopped, tool, until

FULL_SCREEN = r"stty raw -echo; printf '\033[?1049h\033[?1003h\033[?2004h\033[?25l'"
UNDONE = (b"\x1b[?1049l", b"\x1b[?1003l", b"\x1b[?2004l", b"\x1b[?25h")


def test_the_last_byte_arrives(box):
    source = (
        "import os, sys; sys.stdout.write('x' * 400000 + 'END'); sys.stdout.flush(); os._exit(0)"
    )
    for _ in range(3):
        terminal = box.terminal(WATCHRUN, "--", sys.executable, "-c", source)
        assert (terminal.finish(), terminal.output) == (0, b"x" * 400000 + b"END")


def test_escape_sequences_are_untouched(box):
    text = "\x1b[>4;2m\x1b[?6n\x1b[38:2::1:2:3m\x1bP+q544e\x1b\\\x1b]8;;x\x07น้ำ👩‍💻".encode()
    (box.work / "text").write_bytes(text)
    terminal = box.start("cat text")
    assert (terminal.finish(), terminal.output) == (0, text)


def test_the_window_size_is_followed(box):
    terminal = box.start("trap 'stty size' WINCH; stty size; while :; do sleep 0.1; done")
    assert terminal.shows("24 80")
    terminal.child.setwinsize(41, 132)
    assert terminal.shows("41 132")


def test_a_large_paste_arrives_whole_while_the_worker_writes(box):
    terminal = box.start("stty raw -echo; printf up; head -c 1048576 | tee got")
    terminal.shows("up")
    paste = bytes(range(32, 96)) * 16384
    terminal.type(paste)
    assert (terminal.finish(), terminal.output) == (0, b"up" + paste)


def test_every_key_reaches_a_program_in_raw_mode(box):
    terminal = box.start("stty raw -echo -iexten; printf up; head -c 256 >got")
    terminal.shows("up")
    terminal.type(bytes(range(256)))
    assert (terminal.wait(), (box.work / "got").read_bytes()) == (0, bytes(range(256)))


def test_ctrl_c_arrives_once(box):
    source = (
        "import signal; wanted = {signal.SIGINT, signal.SIGUSR1}\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, wanted); print('up')\n"
        "while signal.sigwait(wanted) == signal.SIGINT: print('interrupted')"
    )
    terminal = box.start(source, python=True)
    terminal.shows("up")
    terminal.type("\x03")
    terminal.shows("interrupted")
    os.kill(terminal.pid, signal.SIGUSR1)
    assert (terminal.finish(), terminal.output.count(b"interrupted")) == (0, 1)


def test_ctrl_c_ends_the_script_around_it_too(box):
    script = "for n in 1 2; do watchrun -- sh -c 'echo up; exec cat'; done; echo went on"
    terminal = box.terminal(tool("bash"), "-c", script)
    terminal.shows("up")
    terminal.type("\x03")
    assert (terminal.finish(), terminal.output.count(b"up")) == (-signal.SIGINT, 1)


def test_ctrl_z_gives_the_shell_back_and_fg_goes_on(box):
    shell = box.shell()
    shell.type(f"watchrun --name job -- sh -c {shlex.quote(WORKS)}\n")
    shell.shows("processed 1")
    shell.type("\x1a")
    shell.shows("Stopped")
    run = box.until(lambda run: run["phase"] == "suspended")
    assert (run["process"], stopped(run["pids"]["worker"])) == ("paused", True)
    shell.child.setwinsize(33, 99)
    count = len(box.lines("count"))
    shell.type("fg\n")
    shell.shows(f"processed {count + 3}\r\n")
    assert (
        box.until(lambda now: now["process"] == "alive")["pids"]["worker"] == run["pids"]["worker"]
    )


def test_a_background_job_runs_and_takes_the_keyboard_after_fg(box):
    shell = box.shell()
    shell.type("watchrun --name job -- sh -c 'echo =$((6*7)); read word; echo got $word' &\n")
    shell.shows("=42")  # the pid that the shell prints may hold a bare 42
    shell.type("echo =$((7*8)); fg\n")
    shell.shows("=56")
    until(lambda: os.tcgetpgrp(shell.fd) == box.status()["pids"]["relay"])
    shell.type("hello\n")
    assert shell.shows("got hello")


def test_a_password_is_asked_on_the_terminal_while_input_is_piped(box):
    source = "import getpass, sys; print(getpass.getpass()[::-1], sys.stdin.read())"
    terminal = box.terminal(
        "sh", "-c", 'echo data | watchrun -- "$0" -c "$1"', sys.executable, source
    )
    terminal.shows("Password")
    terminal.type("terces\n")
    assert terminal.shows("secret data")
    assert b"terces" not in terminal.output + box.stored()


def test_a_line_is_echoed_once_while_output_is_piped(box):
    terminal = box.terminal("sh", "-c", "watchrun -- sh -c 'read a; echo $a' | tr a-z A-Z")
    box.until(lambda run: run["pids"]["worker"], "sh")
    terminal.type("hello\n")
    assert (terminal.finish(), terminal.output.split()) == (0, [b"hello", b"HELLO"])


def test_a_pager_keeps_the_keyboard(box):
    script = f"watchrun -- sh -c 'seq 100; exec yes' | {shlex.quote(tool('less'))}"
    terminal = box.terminal("sh", "-c", script, LESS="", LESSHISTFILE="-")
    terminal.shows("23")
    terminal.type(" ")
    terminal.shows("46")
    terminal.type("q")
    assert terminal.wait() == 0


@pytest.mark.parametrize("victim", ["worker", "keeper"])
def test_a_kill_leaves_the_terminal_as_it_was(box, victim):
    script = 'read go; "$0" --name job -- sh -c "$1"; echo over; read go'
    terminal = box.terminal("sh", "-c", script, WATCHRUN, f"{FULL_SCREEN}; exec sleep 99")
    before = termios.tcgetattr(terminal.fd)
    terminal.type("\n")
    terminal.shows("\x1b[?25l")
    os.kill(box.until(lambda run: run["pids"]["worker"])["pids"][victim], signal.SIGKILL)
    terminal.shows("over")
    assert [undo for undo in UNDONE if undo not in terminal.output] == []
    assert termios.tcgetattr(terminal.fd) == before


def test_the_next_attempt_finds_the_terminal_as_the_first_did(box):
    script = (
        f"stty -g >>modes; test $WATCHRUN_ATTEMPT = 2 && exec echo second; {FULL_SCREEN}; false"
    )
    terminal = box.start(script, "--restart", "on-failure", "--backoff", "0")
    assert terminal.finish() == 0
    first, second = box.lines("modes")
    assert first == second
    assert all(undo in terminal.output.partition(b"second")[0] for undo in UNDONE)


def test_modes_that_a_program_set_on_purpose_stay(box):
    terminal = box.start(r"printf '\033[?25l'")
    assert (terminal.finish(), terminal.output) == (0, b"\x1b[?25l")


def test_closing_the_terminal_ends_the_run(box):
    words = ["--name", "job", "--restart", "on-failure", "--", "sleep", "99"]
    window = pexpect.spawn(WATCHRUN, words, cwd=box.work, env=box.env)
    worker = box.until(lambda run: run["pids"]["worker"])["pids"]["worker"]
    window.ptyproc.fileobj.close()
    assert box.until(lambda run: run["phase"] == "ended")["exit_code"] == 128 + signal.SIGHUP
    until(lambda: not alive(worker) and not window.isalive())


def test_a_run_inside_a_run_is_two_runs(box):
    terminal = box.start("watchrun --name inner -- sh -c 'read word; echo got $word; exit 5'")
    box.until(lambda run: run["pids"]["worker"], "inner")
    terminal.type("hello\n")
    assert (terminal.finish(), terminal.output) == (5, b"hello\r\ngot hello\r\n")
