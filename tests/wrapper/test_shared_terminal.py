"""A terminal that is shared with other jobs keeps its modes, its line ends and its keys."""

import collections
import os
import sys
import termios

import pytest

from harness import HANGS, until
from watchrun.system.terminal import can_push_input

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs to see who reads")
needs_push = pytest.mark.skipif(not can_push_input(), reason="this kernel forbids TIOCSTI")
UNTIL = "until test -e {}; do sleep 0.05; done".format


def unnamed(prefix):
    return prefix.replace("--name job", "")


def is_raw(terminal):
    return not termios.tcgetattr(terminal.fd)[3] & termios.ICANON


@pytest.mark.parametrize("first_to_end", ["a", "b"])
def test_overlapping_runs_that_both_take_the_keyboard_leave_its_modes(box, first_to_end):
    (box.work / "work").write_text(f"stty raw -echo; echo up $1; {UNTIL('end.$1')}")
    run = "(watchrun -- sh work {0} </dev/tty; echo over {0}) &".format
    terminal = box.terminal("sh", "-c", f"read go; {run('a')} {UNTIL('b')}; {run('b')} wait; cat")
    before = termios.tcgetattr(terminal.fd)
    terminal.type("\n")
    terminal.shows("up a")
    (box.work / "b").touch()
    terminal.shows("up b")
    for name in sorted("ab", key=lambda name: name != first_to_end):
        until(lambda: is_raw(terminal))
        (box.work / f"end.{name}").touch()
        terminal.shows(f"over {name}")
    assert termios.tcgetattr(terminal.fd) == before


def test_a_script_leaves_the_modes_alone_while_its_command_runs(box, prefix):
    terminal = box.terminal("sh", "-c", f"read go; {prefix} sh -c 'echo up; {HANGS}'; true")
    before = termios.tcgetattr(terminal.fd)
    terminal.type("\n")
    terminal.shows("up")
    assert termios.tcgetattr(terminal.fd) == before


@pytest.mark.parametrize("work", ["echo up", "stty -icanon -echo; echo up", "seq 9999; echo up"])
def test_a_background_jobs_lines_start_at_the_margin(box, prefix, work):
    shell = box.shell()
    shell.type(f"({UNTIL('go')}; printf 'one%s\\ntwo\\n' 1) &\n")
    shell.shows("prompt$ ", 2)
    (box.work / "work").write_text(f"{work}; {HANGS}")
    shell.type(f"{prefix} sh work\n")
    shell.shows("up\r\n")
    until(lambda: termios.tcgetattr(shell.fd)[1] & termios.OPOST)
    (box.work / "go").touch()
    assert shell.shows("one1\r\ntwo\r\n")


@pytest.mark.parametrize("after", ["", "; true"], ids=["alone", "script"])
def test_line_ends_are_the_workers_own(box, prefix, after):
    work = r"printf 'a\nb\r\n'; sleep 0.1; stty -opost; printf 'c\nd\r\n'; sleep 0.1; stty opost"
    (box.work / "work").write_text(f"{work}; echo e")
    terminal = box.terminal("bash", "-c", f"{prefix} sh work{after}")
    assert (terminal.finish(), terminal.output) == (0, b"a\r\nb\r\r\nc\nd\r\ne\r\n")


def test_parallel_jobs_keep_their_lines_whole_on_a_terminal(box, prefix):
    source = "import os, sys\nfor _ in range(500): os.write(1, sys.argv[1].encode() * 70 + b'\\n')"
    worker = f"{unnamed(prefix)} {box.script('writer.py', source)}"
    terminal = box.terminal("sh", "-c", f"seq 3 | xargs -P3 -n1 {worker}")
    assert terminal.finish() == 0
    lines = collections.Counter(terminal.output.decode().split("\r\n")[:-1])
    assert lines == {n * 70: 500 for n in "123"}


@linux_only
@pytest.mark.parametrize("streams", [">log 2>&1", "", "</dev/tty"])
def test_a_line_typed_ahead_for_the_script_is_not_taken_by_its_background_run(box, prefix, streams):
    run = f"{prefix} sh -c 'echo x >up; exec sleep 99' {streams} &"
    terminal = box.terminal("bash", "-c", f"{run} {HANGS}; read word; echo got-$word")
    box.until_lines("up")
    terminal.type("yes\n")
    box.bash("sleep 0.8")  # several of the relay's looks at the keyboard
    box.release()
    assert terminal.shows("got-yes")


@linux_only
def test_a_scripts_command_reads_one_line_and_leaves_the_next(box, prefix):
    worker = f"{prefix} sh -c 'read a; echo first-$a; sleep 0.5'"
    terminal = box.terminal("sh", "-c", f"{worker}; read b; echo second-$b")
    terminal.type("one\ntwo\n")
    assert terminal.finish() == 0
    assert terminal.output.split() == [b"one", b"two", b"first-one", b"second-two"]


@pytest.mark.parametrize(
    "wait",
    [
        "select.select([0], [], [])",
        "(watch := selectors.DefaultSelector()).register(0, 1); watch.select()",
        pytest.param(
            "while not select.select([0], [], [], 0)[0]: time.sleep(0.05)", marks=needs_push
        ),
    ],
)
def test_a_scripts_command_gets_its_line_however_it_waits(box, prefix, wait):
    source = f"import select, selectors, time\nprint('up')\n{wait}\nprint(input()[::-1])"
    terminal = box.terminal("sh", "-c", f"{prefix} {box.script('waits.py', source)}; true")
    terminal.shows("up")
    terminal.type("olleh\n")
    assert terminal.shows("hello")


@linux_only
def test_where_keys_cannot_be_given_back_a_line_waits_for_a_second_enter(box):
    launch = box.script(
        "strict.py",
        "from watchrun.system import terminal; terminal.can_push_input = lambda: False\n"
        "from watchrun.cli.main import main; main()",
    )
    source = """
        import select, time
        print("up")
        while not select.select([0], [], [], 0)[0]: time.sleep(0.05)
        print(input()[::-1])
    """
    terminal = box.terminal("sh", "-c", f"{launch} -- {box.script('looks.py', source)}; true")
    terminal.shows("up")
    terminal.type("olleh\n")
    box.bash("sleep 0.8")  # several of the relay's looks at the keyboard
    assert b"hello" not in terminal.output
    for _ in range(30):  # on a slow machine the relay may not have looked at the first line yet
        if b"hello" not in terminal.output:
            terminal.type("\n")
            box.bash("sleep 0.6")
    assert b"hello" in terminal.output


def test_single_keys_reach_a_command_whose_script_set_the_modes(box, prefix):
    script = f"stty raw -echo; {prefix} sh -c 'echo up; head -c 1 >got'; true"
    terminal = box.terminal("sh", "-c", script)
    terminal.shows("up")
    terminal.type("k")
    assert (terminal.wait(), box.lines("got")) == (0, ["k"])


@needs_push
def test_the_next_command_can_be_typed_ahead(box, prefix):
    shell = box.shell()
    shell.type(f"{prefix} sh -c 'echo up$?; {HANGS}; exit 1'\n")
    shell.shows("up0")
    shell.type("echo $((6*7))\recho $((7*")
    shell.shows("$((7*")
    box.release()
    shell.shows("42\r\n")
    shell.type("8))\r")
    assert shell.shows("56\r\n")


@pytest.mark.parametrize("ending", ["send", "stop"])
def test_no_key_is_left_for_the_shell_by_a_run_that_watchrun_typed_into_or_ended(box, ending):
    shell = box.shell()
    shell.type(f"watchrun --name job -- sh -c 'echo up$?; {HANGS}'\n")
    shell.shows("up0")
    shell.type("touch typed\r")
    shell.shows("touch typed")
    if ending == "send":
        box.tell("send", "touch sent", "--enter")
        shell.shows("touch sent\r\n")
        box.release()
    else:
        box.tell("stop")
    shell.shows("prompt$ ", 2)
    shell.type("echo $((6*7))\n")
    shell.shows("42\r\n")
    assert not {"typed", "sent"} & set(os.listdir(box.work))


def test_a_prompt_on_the_terminal_works_with_every_stream_redirected(box, prefix):
    worker = box.script("asks.py", "import getpass; print(getpass.getpass()[::-1])")
    terminal = box.terminal("sh", "-c", f"{prefix} {worker} </dev/null >log 2>&1")
    terminal.shows("Password")
    if prefix and sys.platform == "linux":
        box.until(lambda run: run["activity"] == "waiting_input")
    terminal.type("terces\n")
    assert (terminal.finish(), box.lines("log")) == (0, ["secret"])
    assert b"terces" not in terminal.output
