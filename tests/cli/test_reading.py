import io
import json
import os
import re
from datetime import datetime

import pytest

from harness import HANGS, WATCHRUN, WORKS, tool
from watchrun.cli.commands import _build
from watchrun.core.stored.files import Meta
from watchrun.core.stored.records import Kind, Record
from watchrun.views.printed import transcript


def test_status_is_a_list_or_one_object_and_the_table_agrees(box):
    assert json.loads(box.watchrun("status", "--json").stdout) == []
    assert b"No runs yet" in box.watchrun("status").stdout
    box.finish("exit 3"), box.finish("exit 4")
    runs = json.loads(box.watchrun("status", "--json").stdout)
    assert [run["exit_code"] for run in runs] == [3, 4]
    assert json.loads(box.tell("status", "--json")) == runs[1] == box.status()
    heading, *rows = box.watchrun("status").stdout.decode().splitlines()
    assert [row[heading.index("REASON") :][:8] for row in rows] == ["exited 4", "exited 3"]
    assert [json.loads(line) for line in box.tell("events", "--json").splitlines()] == box.events()
    assert b'did you mean "job"' in box.watchrun("status", "jbo").stderr


def test_colour_is_for_terminals_that_want_it(box):
    box.finish("true")
    shown = [box.terminal(WATCHRUN, "status", **env) for env in ({}, {"NO_COLOR": "1"})]
    assert [each.finish() for each in shown] == [0, 0]
    assert [b"\x1b[" in each.output for each in shown] == [True, False]
    assert max(map(len, shown[1].output.splitlines())) <= 80
    assert "\x1b" not in box.tell("status")


def test_check_short_and_wait_follow_a_run(box):
    def readings():
        return box.watchrun("check", "job", "-q").returncode, box.tell("status", "--short")

    box.detach(f"{HANGS}; {WORKS}", "--stall-after", "3s")
    box.tell("wait", "--until", "stalled")
    assert readings() == (1, "stalled\n")
    assert box.watchrun("status", "--short").stdout == b"1 stalled\n"
    assert box.watchrun("wait", "job", "--timeout", "0.1").returncode == 124
    box.release()
    box.tell("wait", "--until", "progressing")
    box.tell("pause")
    assert readings() == (0, "idle\n")
    box.tell("stop")
    assert readings() == (1, "dead\n")
    assert box.watchrun("status", "--short").stdout == b"\n"
    assert box.watchrun("wait", "job", "--until", "idle").returncode == 1


def test_logs_and_events_follow_to_the_end(box):
    box.detach("echo first; read line; echo last")
    logs, events = (box.terminal(WATCHRUN, what, "job", "--follow") for what in ("logs", "events"))
    logs.shows("first"), events.shows("started")
    box.tell("send", "\n")
    assert (logs.finish(), events.finish()) == (0, 0)
    assert (b"last" in logs.output, b"ended" in events.output) == (True, True)


def test_each_line_can_have_its_time(box):
    box.finish("echo one; printf tw; printf 'o\\n'")
    lines = [line.split(" ") for line in box.tell("logs", "--timestamps").splitlines()]
    assert [text for _, text in lines] == ["one", "two"]
    moments = box.status()["started_at"], lines[0][0], box.status()["ended_at"]
    started, first, ended = (datetime.fromisoformat(each).timestamp() for each in moments)
    assert started - 1 < first < ended + 1


def test_an_attempt_has_its_own_line_and_the_report_points_to_earlier_ones(box):
    script = "test $WATCHRUN_ATTEMPT = 3 || { printf 'no end'; exit 1; }"
    box.finish(script, "--restart", "on-failure", "--backoff", "0.1s")
    lines = box.tell("logs", "--timestamps").splitlines()
    assert [line.partition(" ")[2] for line in lines] == ["no end"] * 2
    assert "has every attempt's" in box.tell("report")


def test_logs_end_quietly_when_their_reader_does(box):
    box.finish("seq 200000")
    result = box.run("sh", "-c", "watchrun logs job | head -n1")
    assert (result.stdout, result.stderr) == (b"1\n", b"")


class Screen(io.BytesIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("size", [1, 3, 999])
def test_logs_on_a_terminal_keep_colour_and_nothing_that_acts(size):
    output = (
        b"\x1b[31mred\x1b[6n\x1b[?1049h\x1b]52;c;aGk=\x07\x1bP+q54\x1b\\\xc2\x9b\x1bc\x07 \xc2\xa9"
    )
    records = [Record(Kind.TERMINAL, 0, output[n : n + size]) for n in range(0, len(output), size)]
    transcript.write(records, Meta(1, 1, "job", (), "", 0, 0), screen := Screen(), False)
    assert screen.getvalue() == b"\x1b[31mred \xc2\xa9\x1b[0m"


def test_a_command_and_a_reason_stay_text(box):
    hostile = "\x1b]0;title\x07\x1b[2J\u202e"
    box.detach(f": '{hostile}'; read line", name="[red]<b>")
    box.tell("stop", hostile, name="[red]<b>")
    for reader in ("status", "why", "events", "check"):
        shown = box.watchrun(reader, "[red]<b>").stdout.decode()
        assert shown and not set(shown) & {"\x1b", "\x07", "\u202e"}


def test_any_name_can_be_read_in_the_c_locale(box):
    box.finish("echo ไทย", name="งาน", LC_ALL="C")
    for reader in ("status", "why", "logs"):
        result = box.watchrun(reader, "งาน", LC_ALL="C")
        assert re.search("งาน|ไทย", result.stdout.decode()), result.stderr


def test_every_help_shows_an_example(box):
    assert "watchrun -- agent.py" in box.watchrun("--help").stdout.decode()
    assert box.watchrun("--version").stdout.startswith(b"watchrun ")
    for word, parser in _build()[1].items():
        assert f"example:\n  watchrun {word}" in parser.format_help()


def test_help_after_the_dashes_is_the_commands(box):
    assert box.watchrun("--", "printf", "%s", "--help").stdout == b"--help"


def test_tab_completes_subcommands_flags_and_names(box):
    box.finish("true", name="nightly-import")
    (box.work / "some-agent.py").touch()
    shell = box.shell()
    if b"version 3." in box.run(tool("bash"), "--version").stdout:
        pytest.skip("argcomplete needs bash 4")
    shell.type('eval "$(watchrun completion bash)"; echo $((6*7))\n')
    shell.shows("42")
    for typed, whole in (
        ("watchrun appr", "approve"),
        ("watchrun why nigh", "nightly-import"),
        ("watchrun --stall-a", "--stall-after"),
        ("watchrun --restart on-s", "on-stall"),
        ("watchrun --notify -- ./some-a", "some-agent.py"),
    ):
        shell.type(f"{typed}\t")
        assert shell.shows(whole)
        shell.type("\x15")


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_completion_too(box, shell):
    assert os.fsdecode(box.watchrun("completion", shell).stdout).count("watchrun") > 1
