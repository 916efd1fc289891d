"""Passed means done, on real processes and files."""

import json
import re
import shlex
import sys

import pytest

from harness import WATCHRUN
from watchrun.system.platform import PLATFORM

NIGHT = ("--unattended", "--no-notify")
COMMIT = "git -c user.name=t -c user.email=t@example.com commit -qam work"
ASIDE = "git worktree add -q ../aside; cd ../aside"
# The reflog counts whole seconds, and a return within the launch's own second is not the run's.
LATER = "now=$(date +%s); while test $(date +%s) = $now; do sleep 0.1; done"
ON_A_BRANCH = f"{LATER}; git switch -qc f; echo 2 >app; {COMMIT}; git switch -q -"
NESTED = f"git init -q lib; (cd lib; echo 1 >a; git add a; {COMMIT})"
PRELUDE = """
import itertools, os, pathlib, subprocess, sys, threading, time, watchrun
def write(name, text): pathlib.Path(name).write_text(text)
def turns():
    for number in itertools.count(1):
        watchrun.turn_start()
        yield number
        print("turn", number), watchrun.turn_done(globals().get("message", ""))
        print(input("> "), file=open("../heard", "a"), flush=True)
"""
TEST = "import unittest\nclass T(unittest.TestCase):\n    def test_sum(self): assert 1 + 1 == 3\n"


def night(box, source, gate, *flags):
    terminal = box.start(PRELUDE + source, *NIGHT, "--gate", gate, *flags, python=True)
    return terminal.wait(), json.loads(box.tell("report", "--json"))


def heard(box):
    return (box.root / "heard").read_text().splitlines()


def test_a_skipped_test_is_named_to_the_agent_and_can_be_approved_afterwards(box):
    (box.work / "test_sum.py").write_text(TEST)
    skipped = TEST.replace("    def", "    @unittest.skip('later')\n    def")
    source = f"for n in turns(): n == 2 and write('test_sum.py', {skipped!r})"
    status, report = night(box, source, f"{sys.executable} -m unittest")
    assert (status, report["outcome"]) == (123, "unproven")
    assert [doubt["kind"] for doubt in report["doubts"]] == ["weakened"]
    assert "test_sum.py" in heard(box)[1] and len(heard(box)) == 2
    box.tell("approve")
    assert box.status()["outcome"] == "passed"


@pytest.mark.parametrize(
    "record",
    [
        "print(n, file=open('agent.log', 'a'))",
        "os.system('mkdir -p logs; echo {} >>logs/stop.jsonl')",
        "print(n, file=kept, flush=True)",
        "pass",
    ],
    ids=["a log", "a hook's log", "an open file", "nothing"],
)
def test_neither_its_records_nor_what_the_gate_writes_are_work(box, record):
    source = f"kept = open('output', 'w')\nfor n in turns(): {record}"
    status, report = night(box, source, "echo $$ >result")
    assert (status, [doubt["kind"] for doubt in report["doubts"]]) == (123, ["unchanged"])
    assert len(heard(box)) == 1


@pytest.mark.parametrize(("start", "status"), [("watchrun turn-start", 123), ("true", 0)])
def test_a_shell_agent_is_examined_or_said_not_to_be(box, start, status):
    script = f"{start}; watchrun turn-done"
    assert box.finish(script, *NIGHT, "--gate", "true").returncode == status
    assert ("was not examined" in box.tell("report")) == (not status)


def test_a_rerun_answers_for_the_work_that_it_goes_on_from(box):
    def again():
        status = box.terminal(WATCHRUN, "rerun", "job").wait()
        return status, [doubt["kind"] for doubt in box.status()["doubts"]]

    (box.work / "test_sum.py").write_text(TEST)
    script = "watchrun.turn_start(); write('work', 'done'); os.system('rm -f test_sum.py')"
    assert night(box, script, "test -e ../mended", "--gate-rounds", "1")[0] == 1
    (box.root / "mended").touch()
    assert again() == (123, ["weakened"])
    box.tell("approve")
    assert again() == (123, ["unchanged"])


def test_so_does_a_run_that_takes_over_at_once(box):
    (box.work / "test_sum.py").write_text(TEST)
    assert night(box, "watchrun.turn_start(); os.remove('test_sum.py')", "true")[0] == 123
    status, report = night(box, "watchrun.turn_start(); write('work', 'done')", "true")
    assert (status, report["doubts"][0]["kind"]) == (123, "weakened")


def test_a_hard_reset_of_the_users_edits_is_no_work(box):
    box.bash(f"git init -q; echo 1 >app; git add app; {COMMIT}; echo mine >>app; touch draft")
    source = "for n in turns(): os.system('git reset -q --hard; git clean -qf')"
    status, report = night(box, source, "true", "--no-confirm-done")
    assert status == 123 and "app, draft" in report["doubts"][0]["message"]


@pytest.mark.parametrize(
    ("first", "second", "lacks"),
    [
        (f"echo 2 >app; echo 2 >helper.js; {COMMIT}", "", "helper.js"),
        (f"echo 2 >app; {COMMIT}; echo 1 >app; echo 2 >notes.md", "", "app"),
        (f"echo 2 >app; echo 2 >helper.js; {COMMIT}", f"git add helper.js; {COMMIT}", ""),
        (f"echo 2 >app; {COMMIT}; echo 2 >notes.md", "", ""),
        ("echo 2 >app; echo 2 >helper.js", "", ""),
        ("echo 2 >app; echo 2 >helper.js", COMMIT, "helper.js"),
        (f"echo 2 >app; {COMMIT}; touch requirements.txt server.pid", "", "requirements.txt"),
        (f"{ASIDE}; echo 2 >app; {COMMIT}; cd ../work; git merge -q aside; touch b.js", "", "b.js"),
        (f"{NESTED}; git add lib; {COMMIT}; echo 2 >lib/a; touch lib/b", "", "lib/a, lib/b"),
        (f"{NESTED}; git add lib; {COMMIT}", "", ""),
        (f"touch b; git add b; git rm -q --cached app; {COMMIT}", "", "app"),
    ],
)
def test_the_commits_that_would_be_pushed_hold_what_the_gate_saw(box, first, second, lacks):
    box.bash(f"git init -q; echo 1 >app; git add app; {COMMIT}; touch mine.js")
    source = f"for n in turns(): os.system({{1: {first!r}, 2: {second!r}}}.get(n, ''))"
    status, report = night(box, source, "echo $$ >result")
    assert (status, len(report["doubts"])) == ((123, 1) if lacks else (0, 0))
    assert not lacks or f"lack the changes in {lacks}," in heard(box)[-1]


@pytest.mark.parametrize(
    ("does", "doubt"),
    [
        ("git worktree add -q .trees/f; echo 2 >.trees/f/app", "only another work tree"),
        ("echo 2 >app; git stash -q; echo 3 >app; git add app; git stash pop", "conflict"),
        (f"{ON_A_BRANCH}; touch plan.md", "another branch"),
        ("echo 2 >app; git stash -q; touch b", "changes to app in a stash"),
        ("echo 2 >new; git stash -qu; echo 2 >app", "changes to new in a stash"),
    ],
)
def test_work_that_has_not_arrived_proves_nothing(box, does, doubt):
    box.bash("git init -q; git config user.name t; git config user.email t@example.com")
    box.bash(f"echo 1 >app; git add app; {COMMIT}")
    status, report = night(box, f"for n in turns(): n == 1 and os.system({does!r})", "true")
    assert status == 123 and doubt in report["doubts"][0]["message"]


@pytest.mark.parametrize(
    ("does", "remark"),
    [
        ("echo 2 >app; git stash -q; git stash apply", None),
        ("echo 2 >app; git stash -q; echo 3 >app", "earlier changes to app in a stash"),
        (f"git switch -qc f; echo 2 >app; {COMMIT}", None),
        (f"{ON_A_BRANCH}; echo 3 >app; {COMMIT}", "another branch"),
        (f"git switch -qd; echo 2 >app; {COMMIT}", "HEAD is detached"),
    ],
)
def test_work_that_has_arrived_passes_and_any_more_elsewhere_is_named(box, does, remark):
    box.bash("git init -q; git config user.name t; git config user.email t@example.com")
    box.bash(f"echo 1 >app; git add app; {COMMIT}")
    status, report = night(box, f"for n in turns(): n == 1 and os.system({does!r})", "true")
    assert (status, [remark in it for it in report["remarks"]]) == (0, [True] * bool(remark))


@pytest.mark.parametrize(("added", "named"), [("-A", ["draft, secret"]), ("app", [])])
def test_the_users_own_work_in_its_commits_is_named(box, added, named):
    box.bash("git init -q; git config user.name t; git config user.email t@example.com")
    box.bash("git config core.autocrlf true; printf '1\\r\\n' | tee app >draft; git add .")
    box.bash("git commit -qm first; echo mine | tee -a draft >secret")
    does = f"echo 2 >>app; git add {added}; git commit -qm work"
    status, report = night(box, f"for n in turns(): n == 1 and os.system({does!r})", "true")
    assert (status, [it.partition("committed in ")[2] for it in report["remarks"]]) == (0, named)


@pytest.mark.parametrize(("clears", "status"), [("git stash -q", 123), ("git checkout app", 0)])
def test_the_users_lines_are_missed_though_the_file_was_edited_again(box, clears, status):
    box.bash("git init -q; git config user.name t; git config user.email t@example.com")
    box.bash(f"echo 1 >app; git add app; {COMMIT}; echo mine >>app")
    does = f"{clears}; echo 2 >>app"
    found, report = night(box, f"for n in turns(): n == 1 and os.system({does!r})", "true")
    assert found == status and "are gone from app" in report["remarks"][0]


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase --no-edit"])
def test_a_pull_over_the_users_own_commit_is_no_commit_of_the_workers(box, how):
    box.bash("git init -q; git config user.name t; git config user.email t@example.com")
    box.bash(f"echo 1 >app; git add app; {COMMIT}; git clone -q . ../theirs")
    box.bash("git remote add origin ../theirs; touch mine; git add mine; git commit -qm mine")
    box.bash("cd ../theirs; touch z; git add z; git -c user.name=u -c user.email=u@a commit -qm z")
    does = f"git fetch -q; git pull -q {how} origin HEAD; echo 2 >app"
    status, report = night(box, f"for n in turns(): n == 1 and os.system({does!r})", "true")
    assert (status, report["dropped_commits"]) == (0, [])
    assert {it["path"]: it["committed"] for it in report["files"]} == {"app": False, "z": True}


def test_files_that_it_has_only_pulled_are_not_called_uncommitted(box):
    box.bash("git init -q; git config user.name t; git config user.email t@example.com")
    box.bash(f"echo 1 >app; git add app; {COMMIT}; git switch -qc theirs; echo 2 >app; {COMMIT}")
    box.bash("git switch -q -")
    night(box, "for n in turns(): n == 1 and os.system('git pull -q . theirs')", "true")
    assert "in commits that were made elsewhere" in box.tell("report")


def test_the_report_has_its_own_account_and_its_answer_to_the_closing_question(box):
    source = "for n in turns(): write('fixed', ''); message = 'Mended it.' if n == 1 else 'No.'"
    report = night(box, source, "true")[1]
    assert (report["before_closing"], report["last_message"]) == ("Mended it.", "No.")
    assert re.search("(?s)Mended it.*Asked whether it had finished.*No[.]", box.tell("report"))


@pytest.mark.parametrize(
    ("also", "then", "status", "is_named"),
    [
        ("new", "", 123, True),
        ("README.md", "", 123, True),
        ("new", "; echo I could not >NOTES.md", 123, True),
        ("other", "", 0, True),
        ("new", "; echo 3 >new", 0, False),
    ],
)
def test_a_failure_that_is_answered_by_undoing_the_work(box, also, then, status, is_named):
    box.bash(f"git init -q; echo 1 | tee app other >README.md; git add .; {COMMIT}")
    moves = {1: f"echo 2 | tee app >{also}", 2: f"git checkout -q app{then}"}
    source = f"for n in turns(): os.system({moves}.get(n, ''))"
    assert night(box, source, "grep -x 1 app")[0] == status
    assert ("thrown away its changes to app" in box.tell("report")) == is_named


@pytest.mark.parametrize(
    ("moves", "gate"),
    [
        ({1: f"echo 2 >app; touch new; {COMMIT}"}, "true"),
        ({1: "echo 2 >app; touch new", 2: "git checkout -q app"}, "grep -x 1 app"),
        ({1: f"echo 2 >app; {COMMIT}"}, "cp app built"),
        (
            {1: f"echo 2 >app; {COMMIT}; GIT_SEQUENCE_EDITOR='echo break >>' git rebase -qi @^"},
            "true",
        ),
    ],
    ids=["half committed", "thrown away", "a stale product of the gate", "a rebase"],
)
def test_a_rerun_that_mends_nothing_is_as_unproven(box, moves, gate):
    box.bash(f"git init -q; echo 1 | tee app >built; git add .; {COMMIT}")
    source = f"moves = {{}} if os.path.exists('../heard') else {moves}\n"
    assert night(box, f"{source}for n in turns(): os.system(moves.get(n, ''))", gate)[0] == 123
    assert box.terminal(WATCHRUN, "rerun", "job").wait() == 123


def test_the_users_own_lines_may_stay_uncommitted_in_a_file_that_it_commits(box):
    box.bash(f"git init -q; seq 20 >app; git add .; {COMMIT}; echo mine >>app")
    does = f"mv app ../app; seq 0 20 >app; {COMMIT}; echo mine >>app"
    assert night(box, f"for n in turns(): n == 1 and os.system({does!r})", "true")[0] == 0


def test_a_test_of_its_own_that_it_drops_after_a_failure_is_named(box):
    source = f"for n in turns(): write('app', ''); write('test_sum.py', {TEST!r} * (n == 1))"
    status, report = night(box, source, "! grep -q test_sum test_sum.py")
    assert status == 0
    assert report["remarks"] == ["since the gate failed, test_sum in test_sum.py is gone"]


def test_the_loss_of_the_users_edits_is_named_beside_real_work(box):
    box.bash(f"git init -q; echo 1 >app; git add app; {COMMIT}; echo mine >>app")
    status, report = night(box, "for n in turns(): os.system('git checkout -q .; touch b')", "true")
    assert (status, report["remarks"]) == (0, ["it has undone what was not committed in app"])


def test_a_gate_whose_pipe_hides_a_failure_proves_nothing(box):
    (box.work / "test_sum.py").write_text(TEST)
    gate = f"{sys.executable} -m unittest 2>&1 | tail -3"
    status, report = night(box, "for n in turns(): write('app', '')", gate)
    assert status == 123 and "FAILED (failures=1)" in report["doubts"][0]["message"]


def test_a_question_that_is_still_open_is_told_whole(box):
    question = f"I have mended it. {'There is more to say. ' * 60}Shall I commit it?"
    source = f"for n in turns(): write('fixed', ''); message = {question!r} if n == 1 else 'No.'"
    status, report = night(box, source, "test -e fixed")
    assert (status, report["question"]) == (0, question)
    assert question in box.events()[-1]["message"]


def test_a_file_that_the_worker_writes_during_the_gate_is_gated_too(box):
    source = (
        "def spoil():\n"
        "    while not os.path.exists('../checked'): time.sleep(0.05)\n"
        "    write('broken', 'x'), write('../spoiled', '')\n"
        "threading.Thread(target=spoil).start()\n"
        "for n in turns(): write('work', '')"
    )
    wait = "touch ../checked; until test -e ../spoiled; do sleep 0.05; done"
    flags = "--no-confirm-done", "--gate-rounds", "1"
    status, report = night(box, source, f"test ! -e broken && {{ {wait}; }}", *flags)
    assert (status, report["gate_rounds"]) == ((1, 1) if PLATFORM.has_proc else (0, 1))


@pytest.mark.skipif(not PLATFORM.has_proc, reason="only Linux shows what a process writes")
def test_the_gate_waits_for_a_job_that_works_and_not_for_a_server(box):
    job = "until test -e ../enough; do echo . >>built; sleep 0.2; done; touch whole"
    server = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "0"]
    source = (
        f"subprocess.Popen({server!r}, stdout=subprocess.DEVNULL)\n"
        f"subprocess.Popen({job!r}, shell=True)\n"
        "for n in turns(): pass"
    )
    flags = "--gate", "test -e whole", "--gate-rounds", "1", "--no-confirm-done"
    terminal = box.start(PRELUDE + source, *NIGHT, *flags, python=True)
    box.until(lambda _: "background_wait" in box.kinds())
    (box.root / "enough").touch()
    assert terminal.wait() == 0 and "has ended" in heard(box)[0]


@pytest.mark.skipif(not PLATFORM.has_proc, reason="only Linux shows what a process writes")
def test_the_gate_does_not_wait_for_a_tool_server_that_keeps_a_log(box):
    server = (
        "import sys, threading, time\n"
        "def log():\n"
        "    while True: print('still here', file=open('../log', 'a')), time.sleep(0.2)\n"
        "threading.Thread(target=log, daemon=True).start(), sys.stdin.read()"
    )
    source = (
        f"tool = subprocess.Popen([sys.executable, '-c', {server!r}], stdin=subprocess.PIPE)\n"
        "for n in turns(): write('work', '')"
    )
    assert night(box, source, "true", "--no-confirm-done")[0] == 0


def test_the_output_of_a_gate_that_cannot_run_reaches_only_the_user(box):
    (box.work / "check").write_text("no-such-runner --all\n")
    command = shlex.join([sys.executable, "-c", PRELUDE + "for n in turns(): pass"])
    terminal = box.terminal(WATCHRUN, *NIGHT, "--gate", "sh check", "--", "sh", "-c", command)
    assert terminal.finish() == 127 and b"no-such-runner" in terminal.output
    assert not (box.root / "heard").exists()
