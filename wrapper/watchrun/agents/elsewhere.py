"""Work that an agent hands to a process outside the run, which no signal of ours reaches."""

import re

import psutil

from watchrun.agents import catalogue, command_line
from watchrun.agents.description import Words
from watchrun.agents.recognition import program_length
from watchrun.agents.templates import expand_path
from watchrun.core.errors import UserError
from watchrun.system.debug import suppress


def work_outside(command: Words, worker: int | None, keeper: int | None) -> str:
    """A warning for whoever pauses or stops a run, or nothing. Ask while its worker lives."""
    with suppress(UserError, OSError, psutil.Error):
        for agent in catalogue.every() if worker else ():
            if not (length := program_length(command, agent.command)):
                continue
            process = psutil.Process(worker)
            arguments = command_line.parse(command[length:], agent.command)
            facts = command_line.facts(arguments) | set(process.cmdline())
            for case in (each for each in agent.elsewhere if each.applies(facts)):
                if not case.pid_file or _runs_outside(case.pid_file, process, keeper):
                    return case.says
            break
    return ""


def _runs_outside(pid_file: str, worker: psutil.Process, keeper: int | None) -> bool:
    path = expand_path(pid_file, worker.environ())
    if not (found := re.search(rb"\d+", path.read_bytes())):
        return False
    daemon = psutil.Process(int(found[0]))
    is_another = daemon.create_time() > path.stat().st_mtime + 2  # its pid was used again
    return not is_another and all(parent.pid != keeper for parent in daemon.parents())
