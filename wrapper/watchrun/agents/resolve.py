"""From `--agent` and a command to the launch that is really made."""

import json
import os
import re
import uuid
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from watchrun.agents import additions, anew, caps, catalogue, command_line, version, workspace
from watchrun.agents.command_line import Argument
from watchrun.agents.description import Description, Words, matches
from watchrun.agents.hook import FOLLOWED, lookup
from watchrun.agents.recognition import program_length
from watchrun.agents.templates import Values
from watchrun.core.agent import MESSAGE, NEW_SESSION, SESSION, SESSION_START, Agent
from watchrun.core.errors import UserError
from watchrun.core.policy import Answer, Launch, Meaning, Rule
from watchrun.core.words.keys import parse_keys
from watchrun.core.words.text import excerpt
from watchrun.runs.handover import Program
from watchrun.runs.home import Home
from watchrun.system.debug import suppress

FROM_THE_SCREEN = "judged from the screen"
_UNCLEAR = (
    "a restart begins the task again, since watchrun would have to guess how to keep {0};"
    " write its full name and any value as one word, with =, or else put it last"
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# The first rule that matches counts, and a limit is also an error.
_MEANINGS = (
    Meaning.FATAL, Meaning.LIMIT, Meaning.FULL, Meaning.ERROR, Meaning.WORKING, Meaning.ANSWERED,
    Meaning.TURN_DONE, Meaning.COST, Meaning.NOISE,
)  # fmt: skip


def with_fitted_nudge(launch: Launch) -> Launch:
    """Let a nudge that interrupts and then types do both as this agent needs, `--agent` or not."""
    guards = launch.guards
    with suppress(UserError):  # a broken description must not stop a run that did not ask for it
        if re.match(rb"\x1b+\w", guards.nudge) and (agent := _recognised(launch.command)):
            before, escape, _ = parse_keys(agent.keys.interrupt).partition(b"\x1b")
            nudge = before + guards.nudge if escape else guards.nudge
            guards = replace(guards, nudge=nudge, clear_keys=parse_keys(agent.keys.clear))
    return replace(launch, guards=guards)


def _recognised(command: Words) -> Description | None:
    return next((each for each in catalogue.every() if program_length(command, each.command)), None)


def with_agent(
    launch: Launch, program: Program, home: Home, session: str = "", flags: Collection[str] = ()
) -> tuple[Launch, Program]:
    """`flags` are those of watchrun's settings that were typed."""
    command, choice = launch.command, launch.agent_choice
    agent = _recognised(command) if choice == "auto" else catalogue.named(choice)
    if agent is None:
        note = f"no description matches this command; {FROM_THE_SCREEN} and its own messages"
        return replace(launch, agent=Agent("", note=note)), program

    length = program_length(command, agent.command)
    typed, args = command[: length or 1], command[length or 1 :]
    start = program.argv[: len(program.argv) - len(args)]
    arguments = command_line.parse(args, agent.command)
    settings = additions.own_settings(agent, arguments)
    facts = _facts(launch, agent, arguments, settings)
    resolved = Agent(
        agent.name,
        "interactive" in facts,
        lost_statuses=agent.command.lost,
        interrupt_keys=parse_keys(agent.keys.interrupt),
        clear_keys=parse_keys(agent.keys.clear),
        continue_keys=parse_keys(agent.keys.carry_on),
        compact_keys=parse_keys(agent.keys.compact),
        is_fed="headless" in facts and matches(agent.command.fed, facts),
        task=excerpt(command_line.task(arguments, agent.command), 300),
    )

    found, obstacle = _examine(agent, (program.path, *start[1:]), bool(length), arguments)
    is_new = not session and not matches(agent.command.continues, facts)
    capped = afresh = arguments
    if not obstacle:
        capped = caps.with_max_cost(agent, arguments, facts, launch.guards.max_cost)
    resolved = replace(resolved, caps=tuple(caps.found(agent, capped, facts, settings)))
    if not obstacle:
        facts.add("supported")
        session = _session(agent, arguments, session)
        folder, values = _values(agent, home, session)
        added, environment, hooked = additions.invoke(agent, capped, facts, values)
        program = Program(program.path, (*start, *command_line.unparse(added)))
        resolved = replace(resolved, hooked=hooked, environment=environment)
        later = afresh = caps.for_later(added, resolved.caps)
        if not hooked and any(session in word for word in program.argv):
            afresh = [*_renamed(agent, later, arguments)]
            resolved = replace(resolved, session=session)
        if afresh != added:
            resolved = replace(resolved, afresh=(*start, *command_line.unparse(afresh)))
        facts |= {"hooked"} if hooked else set()
        lines = _prepare(agent, home, folder, values, settings, facts)
        resolved = replace(resolved, lines=lines)
        template = _resume_template(agent, facts)
        if template and (flag := command_line.doubt(arguments, template, agent.command)):
            resolved = replace(resolved, warning=_UNCLEAR.format(flag))
        elif template:
            by_hand = command_line.resumed(arguments if hooked else added, template, agent.command)
            resolved = replace(
                resolved,
                resume=(*start, *command_line.resumed(later, template, agent.command)),
                resume_by_hand=(*typed, *by_hand),
                needs_session=SESSION in template,
            )
    if not matches(agent.command.continues, facts):  # a wrapper's words are left as they are
        words = anew.words(afresh, agent.command, facts) if length else args
        resolved = replace(resolved, anew=(*start, *words))
    unreported = _unreported(agent, facts, obstacle and f"when {obstacle}")
    resolved = replace(resolved, tells_tokens="tokens" not in unreported)
    resolved = replace(resolved, note="; ".join(_notes(agent, resolved, found, obstacle, facts)))
    launch = _apply(launch, agent, resolved, facts, is_new)
    if length and not _is_chore(agent, arguments):  # a wrapper may do its own reporting
        caps.refuse_idle(launch, agent.name, unreported, flags)
    return launch, program


def refuse_idle_caps(launch: Launch, flags: Collection[str]) -> None:
    """For a launch with no --agent, in which a known agent reports nothing."""
    agent = None
    with suppress(UserError):  # a broken description must not stop a run that did not ask for it
        agent = _recognised(launch.command)
    if agent:
        words = launch.command[program_length(launch.command, agent.command) :]
        if not _is_chore(agent, arguments := command_line.parse(words, agent.command)):
            facts = _facts(launch, agent, arguments, {}) | {"supported", "hooked"}
            caps.refuse_idle(launch, agent.name, _unreported(agent, facts, caps.UNDESCRIBED), flags)


def _facts(
    launch: Launch, agent: Description, arguments: list[Argument], settings: dict[str, Any]
) -> set[str]:
    facts = command_line.facts(arguments) | {f"setting {key}" for key in settings if settings[key]}
    has_terminal = launch.detach or launch.pty or (os.isatty(0) and os.isatty(1))
    interactive = has_terminal and not matches(agent.command.headless, facts)
    facts |= {"cost capped"} if launch.guards.max_cost else set()
    return facts | {"interactive" if interactive else "headless"}


def _unreported(agent: Description, facts: Collection[str], obstacle: str) -> dict[str, str]:
    """What the agent will not tell, and why. After an `obstacle` nothing of it is read."""
    cases: dict[str, str] = {it.what: it.says for it in agent.unreported if it.applies(facts)}
    if not obstacle:
        return cases
    never = {what: says for what, says in cases.items() if not says}
    return dict.fromkeys(("cost", "tokens"), obstacle) | never


def _is_chore(agent: Description, arguments: list[Argument]) -> bool:
    operands = [each.words[0] for each in arguments if each.is_operand]
    has_task = any(each.is_subcommand for each in arguments)
    said = {*command_line.facts(arguments), *([] if has_task else operands[:1])}
    return matches(agent.command.chores, said)


def _renamed(agent: Description, added: list[Argument], own: list[Argument]) -> Iterator[Argument]:
    """For an attempt that begins again. Where we chose the conversation's id, we choose another."""
    for each in added:
        if each.flag not in agent.command.session:
            yield each
        elif each not in own:
            yield command_line.option(each.flag, NEW_SESSION)


def _resume_template(agent: Description, facts: Collection[str]) -> Words:
    words = next((each.args for each in agent.resume if each.applies(facts)), ())
    return tuple({"$session": SESSION, "$message": MESSAGE}.get(word, word) for word in words)


def _examine(
    agent: Description, program: Words, recognised: bool, arguments: list[Argument]
) -> tuple[str, str]:
    """The version, and the reason why nothing may be added to the command, if there is one."""
    if _is_chore(agent, arguments):
        return "", "this command starts no task"
    if agent.version is None:
        return "", ""
    if not recognised:  # a wrapper might take the question for its task, and do it
        return "", "the command does not start it directly"
    if not (found := version.ask(program, agent.version)):
        return "", "it did not tell its version"
    return found, "" if version.is_known(found, agent.version) else "this version is not known"


def _session(agent: Description, arguments: list[Argument], earlier: str) -> str:
    """The conversation's id, should it be ours to choose."""
    given = (earlier, command_line.last_value(arguments, *agent.command.session))
    return next((each for each in given if _UUID.fullmatch(each)), str(uuid.uuid4()))


def _values(agent: Description, home: Home, session: str) -> tuple[Path, Values]:
    # Hooks keep counts in their folder, so only a launch without them may share an earlier one's.
    folder = workspace.folder_for(home, str(uuid.uuid4()) if agent.hooks.on else session)
    built_in = {
        "hook": workspace.hook_command(folder),
        "folder": str(folder),
        "folder_url": folder.as_uri(),
        "session": session,
        "session_start": session[:SESSION_START],
        "followed": str(folder / FOLLOWED),
    }
    return folder, Values(built_in, agent.values)


def _prepare(
    agent: Description, home: Home, folder: Path, values: Values, settings: dict[str, Any],
    facts: Collection[str],
) -> str:  # fmt: skip
    """Write the folder's files. Gives the path of the table for JSON lines, if any are read."""
    theirs = [lookup(settings, each.pass_on) for each in agent.hooks.on]
    translations = tuple(
        replace(each, pass_on=command if isinstance(command, str) else "")
        for each, command in zip(agent.hooks.on, theirs, strict=True)
    )
    table = msgspec.json.encode(replace(agent.hooks, on=translations)).decode()
    files = {name: values.fill(content) for name, content in agent.files.items()}
    lines = [
        replace(each, files=tuple(map(values.fill_glob, each.files)))
        for each in agent.lines
        if each.applies(facts)
    ]
    if lines:  # not by msgspec, which refuses a path that is not UTF-8
        files[workspace.LINES] = json.dumps(msgspec.to_builtins(lines))
    workspace.write(home, folder, files | {workspace.TABLE: table}, workspace.named_by(agent))
    return str(folder / workspace.LINES) if lines else ""


def _notes(
    agent: Description, resolved: Agent, found: str, obstacle: str, facts: Collection[str]
) -> Iterator[str]:
    if found:
        yield f"version {found}"
    if obstacle:
        yield f"{obstacle}, so nothing was added to it"
    unhooked = f"no hooks: {FROM_THE_SCREEN}" + " and its own records" * bool(resolved.lines)
    yield "hooks were added for this run" if resolved.hooked else unhooked
    if not resolved.resuming("any" if resolved.hooked else ""):
        yield resolved.warning or "a restart begins the task again"
    for cap in resolved.caps:
        if cap.is_set and not cap.counts:
            yield f"what is left of its {cap.name} cannot be told, so it is started only once"
    if not obstacle:
        yield from (note.says for note in agent.note if note.applies(facts))
    yield from (case.says for case in agent.elsewhere if case.applies(facts) and not case.pid_file)


def _apply(
    launch: Launch, agent: Description, resolved: Agent, facts: Collection[str], is_new: bool
) -> Launch:
    """The user's own rules and answers are tried first.

    An administrator's settings can have our hooks ignored, so the wording for a launch without them
    stands in until one is heard. It does not if earlier turns are shown again, errors and all.
    """
    unhooked = {*facts} - {"hooked"} if is_new else facts
    rules = tuple(
        Rule(
            pattern,
            meaning,
            stands_in=not wording.applies(facts),
            after_failure=wording.after_failure,
        )
        for meaning in _MEANINGS
        for wording in agent.screen
        if wording.applies(facts) or wording.applies(unhooked)
        for pattern in getattr(wording, meaning)
    )
    met = (Rule(pattern, Meaning.FATAL) for cap in resolved.caps for pattern in cap.reached)
    answers = tuple(Answer(pattern, parse_keys("<Esc>")) for pattern in agent.keys.dismiss)
    knows_limits = resolved.hooked or any(rule.meaning is Meaning.LIMIT for rule in rules)
    guesses = not (resolved.interactive and knows_limits)  # its screen is full of prose
    rules = (*launch.policy.rules, *met, *rules)
    return replace(
        launch,
        agent=resolved,
        policy=replace(launch.policy, rules=rules, guesses_limits=guesses, is_agent=True),
        guards=replace(launch.guards, answers=launch.guards.answers + answers),
    )
