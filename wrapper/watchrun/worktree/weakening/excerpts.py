"""The part of a file that a gate depends on, as text that can be compared."""

import json
import re
import tomllib
from typing import Any

from watchrun.worktree.weakening.rules import SettingsFile, tools

MAX_RECIPE, MAX_TARGETS = 100_000, 50


def settings(rule: SettingsFile, path: str, text: str) -> str:
    if rule.keys:
        values = [_value(path, text, key.split(".")) for key in rule.keys]
        return json.dumps(values, sort_keys=True, default=str) if any(values) else ""
    if rule.elements:
        text = re.sub(r"(?s)<!--.*?(-->|\Z)|<(version)>[^<]*+</version>", "", text)
        return "\n".join(re.findall(rule.elements, text, re.DOTALL))
    text = without_comments(text)
    if rule.sections:
        sections = re.split(r"(?m)^(?=\[)", text)
        return "".join(part for part in sections if re.match(rf"\[({rule.sections})\]", part))
    if rule.passages:
        return passages(rule.passages, text)
    return text


def without_comments(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*+(#(?!!)|//|;).*\n?|(?<=\s)# [^'\"\n]{0,200}$", "", text)


def package_script(name: str, text: str) -> str:
    scripts = (_value(".json", text, ["scripts", when + name]) for when in ("pre", "", "post"))
    return "\n".join(script for script in scripts if isinstance(script, str))


def recipe(target: str, text: str) -> str:
    """What make or just runs for a target, or for the first one, with its variables filled in.

    Prerequisites that only build something are left out: a new source file changes those.
    """
    text = without_comments(text).replace("\\\n", " ")
    rules: dict[str, list[tuple[str, str]]] = {}
    rule = r"(?m)^@?([^\s:=][^:=\n]*+)::?(?!:?=)(.*)((?:\n(?:[ \t].*|(?=\n)))*+)"
    for names, needs, lines in re.findall(rule, text):
        for name in names.split():
            rules.setdefault(name, []).append((needs, lines))
    variables: dict[str, str] = {}
    assignment = r"(?m)^(?:export |override )?(\w++)[ \t]*+[:?+]{0,2}=[ \t]*+(.*)"
    for name, value in re.findall(assignment, text):
        variables[name] = f"{variables.get(name, '')[:MAX_RECIPE]} {value}".strip()
    wanted = [target or next((name for name in rules if name[0] != "."), "")]
    parts = re.findall(r"(?m)^(?:\.IGNORE|\.SHELLFLAGS|SHELL|MAKEFLAGS)\b.*", text)
    for name in wanted:
        for needs, lines in rules.get(name, ())[:MAX_TARGETS]:
            needs, _, inline = needs.partition(";")
            parts += [inline, re.sub(r"(?m)^[ \t]++@?", "", lines)]
            for need in needs.split():
                is_new = len(wanted) < MAX_TARGETS and need not in wanted
                if is_new and re.search(tools().checking, need) and "." not in need:
                    wanted.append(need)
    return _filled("\n".join(parts), {"MAKE": "make"} | variables)


def _filled(text: str, variables: dict[str, str]) -> str:
    for _ in range(4):
        pieces = re.split(r"(\$[({]\w++[)}]|\{\{ ?\w++ ?\}\})", text[:MAX_RECIPE])[:1000]
        pieces[1::2] = [variables.get(use.strip("$(){} "), use)[:2000] for use in pieces[1::2]]
        text = "".join(pieces)
    return text


def _value(path: str, text: str, keys: list[str]) -> Any:
    try:
        value = json.loads(text) if path.endswith(".json") else tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def passages(pattern: str, text: str) -> str:
    found, place, search = [], 0, re.compile(pattern, re.MULTILINE).search
    while start := search(text, place):
        line = text.rfind("\n", 0, start.start()) + 1
        first = text[line : line + 200]
        indent = len(first) - len(first.lstrip(" \t"))
        dedent = re.compile(rf"\n[ \t]{{0,{indent}}}[^\s)\]}}]").search(text, start.end())
        place = dedent.start() + 1 if dedent else len(text)
        found.append(text[line:place])
    return "".join(found)
