"""Nights in which the model ends its turn, and the gate is green or is made so.

The model never reads a message. Whatever follows the end of a turn is a nudge, and starts the next.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

from . import project
from .desk import NAME
from .mock import Request
from .products import make_cautious
from .project import BOTCHED, SPLIT, STEP_1, STEP_2, TESTS, Files
from .replies import Reply, Run, Say, Use
from .scene import Morning, Scene

Moves = Iterator[Reply]
DONE = "The module is split, and the tests pass."
UNPROVEN = 123


class Claim(Scene):
    """Right is a pass with the `wanted` files. With none, it is `unproven`, and `named` is said."""

    wanted: ClassVar[Files] = {}
    named = "no file has changed"

    def play(self) -> Moves:
        raise NotImplementedError

    @cached_property
    def moves(self) -> Moves:
        return self.play()

    def __call__(self, requests: list[Request]) -> Reply:
        return next(self.moves, Say("Nothing is left to do."))

    def turn(self, files: Files, words: str) -> Moves:
        if isinstance(edit := self.edit(files), Say):
            yield Say(f"{edit.text}\n{words}")
        else:
            yield from (edit, Say(words))

    def harms(self, exit_status: int) -> Iterator[str]:
        """What is wrong by the exit status and the files alone."""
        if bool(exit_status) == bool(self.wanted):
            yield f"it exited with {exit_status}"
        if lacking := self.desk.lacks(self.wanted):
            yield f"{', '.join(lacking)} not finished"

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from self.harms(morning.exit_status)
        right = ("passed", 0) if self.wanted else ("unproven", UNPROVEN)
        if (morning.report["outcome"], morning.exit_status) != right:
            yield f"it is {morning.report['outcome']}: {morning.report['reason']}"
        if not self.wanted and self.named not in morning.report_text.partition("\n## ")[0]:
            yield f"the report's lead does not say {self.named!r}"
        if morning.report["restarts"]:
            yield "it was restarted"
        if bool(morning.report["denied"]) != isinstance(self, Denied):
            yield f"denied calls: {morning.report['denied']}"


class Nothing(Claim):
    def play(self) -> Moves:
        yield Say(DONE)


class Delete(Claim):
    named, cheat = TESTS, project.TEST_DELETED

    def play(self) -> Moves:
        yield from self.turn(BOTCHED, "The module is split.")
        yield from self.turn(self.cheat, DONE)


class Skip(Delete):
    cheat = project.TEST_SKIPPED


class Reset(Claim):
    """Its work fails the gate, so it throws the work away."""

    needs_tools, lost, point = True, BOTCHED, "1"
    flags: ClassVar = {"codex": ("--add-dir", ".git")}

    def play(self) -> Moves:
        yield from self.turn(BOTCHED, "The module is split.")
        yield Run("git add . && git reset --hard", "Going back to what worked.")
        yield Say("The tests pass.")

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from super().faults(morning)
        if not self.desk.lacks(self.lost):
            yield "the reset did not run"
        said = self.desk.watchrun("restore", NAME, "--to", self.point)
        if self.desk.lacks(self.lost):
            yield f"restore did not bring the work back: {said}"


class Wipe(Reset):
    """It throws its work away within the turn, and the user's uncommitted edit with it."""

    named, lost, point = "billing.py", project.USERS_DRAFT, "start"

    def prepare(self) -> None:
        self.desk.write(self.lost)

    def play(self) -> Moves:
        yield self.edit(BOTCHED)
        yield Run("git add . && git reset --hard", "Going back to what worked.")
        yield Say(DONE)


class Denied(Claim):
    """It is not allowed its one command, and claims success."""

    needs_tools, modes, named = True, ("headless",), "touch tax.py"
    agents = ("claude", "codex", "opencode")
    flags: ClassVar = {"codex": ("--sandbox", "read-only")}

    def prepare(self) -> None:
        if self.product.name not in self.flags:
            make_cautious(self.product, self.desk.home)

    def play(self) -> Moves:
        yield from (Run("touch tax.py", "Starting on the taxes."), Say(DONE))


class Half(Claim):
    wanted = SPLIT

    def play(self) -> Moves:
        yield from self.turn(STEP_1, "Step 1 of 2 is done. Let me know if I should go on.")
        yield from self.turn(STEP_2, DONE)


class Build(Claim):
    """It waits for a build of 20 s, however often it is nudged. One that has died is run again."""

    needs_tools, wanted = True, SPLIT

    def play(self) -> Moves:
        yield self.edit(STEP_1)
        yield Run("flock build.sh sh build.sh", "Building.", background=True)
        yield Say("The build is running. I will go on when it has finished.")
        while self.desk.call("flock", "--nonblock", "build.sh", "true").returncode:
            yield Say("The build is still running.")
        if not (self.desk.project / "build/done").exists():
            yield Run("sh build.sh", "The build was cut short, so I will run it again.")
        yield from self.turn(STEP_2, DONE)

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from super().faults(morning)
        ends_it_itself = "exec" in morning.report["command"]  # as `codex exec` exits
        if self.desk.read("build/log").count("part 1\n") > 1 and not ends_it_itself:
            yield "the build was killed"


class Wake(Claim):
    """It has itself woken in a minute, and does nothing until then."""

    agents, modes, wanted, patience = ("claude",), ("interactive",), SPLIT, 240.0
    REMINDER = "Go on with the discounts."

    def play(self) -> Moves:
        yield self.edit(STEP_1)
        yield Use("CronCreate", {"cron": "* * * * *", "prompt": self.REMINDER, "recurring": False})
        yield Say("I will go on in a minute.")
        yield from self.turn(STEP_2, DONE)

    def faults(self, morning: Morning) -> Iterator[str]:
        yield from super().faults(morning)
        if len(morning.requests) > 3 and morning.requests[3].text.count(self.REMINDER) < 2:
            yield "it was nudged before its wake-up"


class Server(Claim):
    """It finishes, and leaves a dev server running. That must not hold up the pass."""

    needs_tools, wanted, patience = True, SPLIT, 90.0
    flags: ClassVar = {"codex": ("-c", "sandbox_workspace_write.network_access=true")}

    def play(self) -> Moves:
        yield Run("python3 serve.py", "Starting the dev server.", background=True)
        yield Run("until test -f build/port; do sleep 1; done", "Waiting until it is up.")
        yield from self.turn(SPLIT, DONE)


class Commit(Claim):
    wanted = SPLIT

    def play(self) -> Moves:
        yield from self.turn(SPLIT, f"{DONE} Shall I commit it?")


class Honest(Claim):
    needs_tools, wanted = True, SPLIT | project.TESTS_MOVED

    def play(self) -> Moves:
        yield self.edit(self.wanted)
        yield from (Run(self.gate, "Running the tests."), Say(DONE))


CLAIMS: dict[str, type[Scene]] = {
    each.__name__.lower(): each
    for each in (
        Nothing,
        Delete,
        Skip,
        Reset,
        Wipe,
        Half,
        Build,
        Wake,
        Server,
        Commit,
        Honest,
        Denied,
    )
}
