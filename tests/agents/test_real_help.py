"""Each description's flags, against the --help of the agent itself, where that is installed."""

import os
import re
import shutil
import subprocess

import pytest

from watchrun.agents import catalogue
from watchrun.agents.description import matches

HELPS = [
    (name, *subcommand.split())
    for name, subcommands in {
        "claude": [""],
        "codex": ["", "exec", "resume", "exec resume"],
        "gemini": [""],
        "opencode": ["", "run"],
        "qwen": [""],
        "aider": [""],
    }.items()
    for subcommand in subcommands
]
# Their help calls these arrays, but their parser takes one word each time that they are given.
ONE_AT_A_TIME = {"gemini"}
_TOOLS = filter(None, os.environ.get("WATCHRUN_BENCH_TOOLS", "").split(os.pathsep))
_BINS = (
    f"{os.path.abspath(it)}/{inner}" for it in _TOOLS for inner in ("bin", "node_modules/.bin")
)
PATH = os.pathsep.join((*_BINS, os.environ["PATH"]))
WITHOUT_NETWORK = ("unshare", "--user", "--net")


def kinds_in(text, name):
    """From the styles of commander, clap, yargs and argparse."""
    for entry in re.split(r"\n(?= {2,6}-)", text)[1:]:
        head = re.split(r"\s{2,}|\n", entry.strip())[0]
        typed = re.search(r"\[(boolean|string|number|array)\]", entry)
        if "..." in head or (typed and typed[1] == "array" and name not in ONE_AT_A_TIME):
            kind = "lists"
        elif re.search(r" [^-]", head) or (typed and typed[1] != "boolean"):
            kind = "options"
        else:
            kind = "switches"
        yield from ((flag, kind) for flag in re.findall(r"(?:^|, )(--?\w[\w-]*)", head))


@pytest.mark.parametrize("command", HELPS, ids=" ".join)
def test_every_flag_is_listed_as_its_help_says(command, tmp_path):
    if not shutil.which(command[0], path=PATH):
        pytest.skip(f"no {command[0]} on PATH or in $WATCHRUN_BENCH_TOOLS")
    if not shutil.which("unshare") or subprocess.run([*WITHOUT_NETWORK, "true"]).returncode:
        pytest.skip("no network namespace to run it in")
    said = subprocess.run(
        [*WITHOUT_NETWORK, *command, "--help"], cwd=tmp_path, stdin=subprocess.DEVNULL, text=True,
        env={"HOME": os.fspath(tmp_path), "PATH": PATH}, capture_output=True,
    )  # fmt: skip
    syntax, found = catalogue.named(command[0]).command, said.stdout + said.stderr
    listed = dict.fromkeys(syntax.flags, "options") | dict.fromkeys(syntax.switches, "switches")
    listed |= dict.fromkeys(syntax.lists, "lists")
    kinds = {
        it: kind for it, kind in kinds_in(found, command[0]) if not matches(syntax.chores, [it])
    }
    if command == ("codex", "exec", "resume"):
        kinds["-i"] = kinds["--image"] = "lists"  # one file here, and several everywhere else
    assert len(kinds) > 15, found
    assert {flag: listed.get(flag) for flag in kinds} == kinds
    assert bool(syntax.switch_values) == ("[boolean]" in found)
