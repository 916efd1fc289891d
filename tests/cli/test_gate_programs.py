import shutil
import subprocess
import sys

import pytest

from watchrun.cli.gates import refuse_unknown
from watchrun.cli.values import all_gates
from watchrun.core.errors import UserError
from watchrun.core.policy import Guards
from watchrun.core.words.gate_failure import cannot_run, hidden_failure, summary

PYTHON = sys.executable


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "gate",
    [
        "pytets -q",
        "cd sub && pytets",
        "PYTHONPATH=. CI='a b' pytets",
        "env A=1 timeout 60 pytets",
        "exec pytets 2>&1",
        ">log pytets | tail",
        "ls | pytets",
        "set -e\n# all of it\npytets",
        all_gates([f"{PYTHON} -m unittest", "pytets -q"]),
    ],
)
def test_an_unknown_program_is_refused(gate):
    with pytest.raises(UserError, match="pytets: command not found"):
        refuse_unknown(Guards(gate=gate))


@pytest.mark.parametrize(
    "gate",
    [
        "exit 0",
        "[ -f done ] && ! grep -q TODO notes",
        "for each in a b; do test -f $each; done",
        "mine() { true; }; mine",
        "$RUNNER -q",
        "pytets || true",
        "command -v pytets && pytets",
        "PATH=bin:$PATH pytets",
        "export PATH=bin; pytets",
        ". venv/bin/activate && pytets",
        f"{PYTHON} -m pip install pytets && pytets",
        "sh setup.sh && pytets",
        "env -u HOME true",
        "timeout -k 1 5 true",
        'A="$(echo "b c d")" true',
        "A=`echo b c` true",
        "cat <<END\npytets\nEND",
        "echo 'a; pytets' \\\n pytets # && pytets",
        "test -x ./app && ./app",
        "cd build && ./app",
        "touch ran",
        all_gates(["sh setup.sh", "pytets"]),
    ],
)
def test_a_gate_that_may_work_passes_and_is_not_run(gate, folder):
    refuse_unknown(Guards(gate=gate, gate_rounds=3))
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("gate", "said"),
    [
        ("echo 'open", "cannot read"),
        (all_gates(["true", "true &&"]), "cannot read"),
        ("true\0", "cannot be given"),
        ("mkdirr a", 'did you mean "mkdir"'),
        ("check", 'did you mean "./check"'),
        ("./check", "chmod"),
        ("./app", r"test -x \./app && \./app"),
    ],
)
def test_a_refusal_says_what_to_do(gate, said, folder):
    (folder / "check").touch()
    with pytest.raises(UserError, match=said):
        refuse_unknown(Guards(gate=gate, gate_rounds=3))


def run(gate, folder, files):
    if not shutil.which(program := gate.split()[0]):
        pytest.skip(f"needs {program}")
    for name, text in files.items():
        (folder / name).write_text(text)
    ran = subprocess.run(f"exec 2>&1; {gate}", shell=True, stdout=subprocess.PIPE, text=True)
    assert ran.returncode
    return ran.returncode, ran.stdout


FAILURES = [
    ("true && pytets", {}, "pytets"),
    ("true | pytets | grep passed", {}, "pytets"),
    ("sh ./all.sh", {"all.sh": "pytets || exit 1"}, "pytets"),
    (f"{PYTHON} -m pytets", {}, "No module named pytets"),
    (f"{PYTHON} -m pytest && {PYTHON} -m mypi", {"test_a.py": "def test_a(): pass"}, "mypi"),
    (f"{PYTHON} absent.py", {}, "can't open file"),
    ("make test", {"Makefile": "test:\n\t@pytets"}, "pytets"),
    ("make test", {"Makefile": "all:"}, "No rule to make target"),
    ("make test", {"Makefile": "test: app.c"}, ""),
    ("make test", {"Makefile": "test:\n\t@echo 'user: not found'; false"}, ""),
    (f"{PYTHON} app.py", {"app.py": "import unwritten"}, ""),
    (f"{PYTHON} -m unittest", {"test_a.py": "import unwritten"}, ""),
    (
        f"{PYTHON} -m pytest",
        {"test_a.py": "def test_a(): assert print('sh: pytest: not found')"},
        "",
    ),
]


@pytest.mark.parametrize(("gate", "files", "said"), FAILURES)
def test_a_gate_that_cannot_run_is_told_from_one_that_fails(gate, files, said, folder):
    why = cannot_run(gate, *run(gate, folder, files))
    assert said in why and bool(why) == bool(said)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("\x1b[31m=== 1 failed, 2 passed in 0.1s ===\x1b[0m\n", "1 failed, 2 passed in 0.1s"),
        ("Ran 2 tests in 0.0s\n\nFAILED (errors=1)\n", "Ran 2 tests in 0.0s; FAILED (errors=1)"),
        ("3 passed in 0.1s\nFound 2 errors.\nmake: Error 1", "3 passed in 0.1s; Found 2 errors."),
        ("Tests:   1 failed, 1 total\nTime: 1 s\n", "Tests: 1 failed, 1 total"),
        ("  1 passing (3ms)\n  1 failing\n\n  at x.js\n", "1 passing (3ms); 1 failing"),
        ("FAIL\ta\t0.1s\nok  \tb\t0.1s\nok  \tc\t(cached)\nFAIL\n", "FAIL a 0.1s"),
        ("one\ntwo\n\n", "two"),
        ("", ""),
    ],
)
def test_the_summary_is_the_runners_own(output, expected):
    assert summary(output) == expected


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("2 passed in 0.1s\na.py:1:1: unused\nmake: bye", "2 passed in 0.1s; a.py:1:1: unused"),
        (
            "2 passed in 0.1s\nAll checks passed!\n",
            "2 passed in 0.1s; All checks passed!; then nothing more",
        ),
        ("1 failed in 0.1s\nmake: *** [test] Error 1", "1 failed in 0.1s"),
        ("one\ntwo", "two"),
    ],
)
def test_a_failure_is_not_summed_up_by_what_passed_before_it(output, expected):
    assert summary(output, has_failed=True) == expected


@pytest.mark.parametrize(
    ("output", "has_failed"),
    [
        ("== 1 failed, 9 passed in 0.1s ==", True),
        ("== 9 passed, 1 xfailed in 0.1s ==", False),
        ("1 failed in 0.1s\n1 passed in 0.1s", False),
        ("Ran 2 tests in 0.1s\nOK (expected failures=1)", False),
        ("  9 passing (4ms)\n  1 failing", True),
        ("# pass 9\n# fail 0", False),
        ("# pass  9\n# fail  1", True),
        ("error: could not compile `a` (lib) due to 1 previous error", True),
        ("test result: ok. 9 passed; 0 failed; 0 ignored", False),
        ("Tests run: 9, Failures: 0, Errors: 1, Skipped: 0", True),
        ("ok  example.com/FAIL 0.1s", False),
        ("3 failed downloads were tried again", False),
    ],
)
def test_only_the_last_summary_can_belie_a_pass(output, has_failed):
    assert bool(hidden_failure(output)) == has_failed
