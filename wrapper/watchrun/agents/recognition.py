"""Which word of a command starts an agent, through a path or a launcher such as npx."""

import os
import re
import shutil

from watchrun.agents.description import CommandSyntax, Words

# Programs that run what follows them, and the words with which they are told to.
_LAUNCHER = re.compile(
    r"env|nice|nohup|caffeinate|npm|npx|pnpm|pnpx|yarn|bun|bunx|node|uv|uvx|pipx|python[\d.]*"
)
_VERBS = {"exec", "x", "dlx", "run", "tool"}
_TAKE_A_VALUE = {
    "-p", "--package", "--prefix", "--registry", "--cache", "--from", "--with", "--spec",
    "--python", "-u", "-n",
}  # fmt: skip
_VERSION = re.compile(r"(?<=.)(@|==)[^/]*$")


def program_length(command: Words, agent: CommandSyntax) -> int:
    """How many words come before the agent's own arguments, or 0 if it is not this agent."""
    launcher, is_value = "", False
    for index, word in enumerate(command):
        if is_value:
            is_value = False
        elif _names(word, agent):
            if launcher != "npm" or "--" in command[:index]:
                return index + 1
            # Until a --, npm takes every flag for its own.
            return index + 2 if command[index + 1 : index + 2] == ("--",) else 0
        elif _LAUNCHER.fullmatch(os.path.basename(word)):
            launcher = os.path.basename(word)
        elif launcher and (word in _VERBS or re.match(r"-|\w+=", word)):
            is_value = word in _TAKE_A_VALUE and not launcher.startswith("python")
        else:
            break
    return 0


def _names(word: str, agent: CommandSyntax) -> bool:
    if _VERSION.sub("", word) in (*agent.packages, *agent.programs):
        return True
    real = os.path.realpath(shutil.which(word) or word)
    names = {os.path.basename(word), os.path.basename(real)}
    if any(f"/node_modules/{package}/" in real for package in agent.packages):
        return True
    return any(name.removesuffix(".exe") in agent.programs for name in names)
