"""The lifecycle on a clock that moves only when it is told to."""

from msgspec.structs import replace

from watchrun.core.agent import MESSAGE, SESSION, Agent
from watchrun.core.lifecycle import machine
from watchrun.core.lifecycle.effects import Action, Look, Note, Press, Refuse
from watchrun.core.lifecycle.inputs import (
    Captured,
    Command,
    Exited,
    GateFinished,
    Looked,
    Report,
    Struck,
    Tick,
    Timer,
    TreeGone,
    Verb,
)
from watchrun.core.model import (
    VERDICT_LIFETIME,
    Activity,
    Assessment,
    Moment,
    Phase,
    Prompt,
    Reader,
    State,
    Statement,
    Verdict,
)
from watchrun.core.policy import Guards
from watchrun.supervisor.known_answers import first_fit

WORKING = Assessment(State.PROGRESSING, 0.9, "new lines", Activity.BUSY)
STALLED = Assessment(State.STALLED, 0.9, "waits on a lock", Activity.QUIET, actionable=True)
ASKING = Assessment(State.IDLE, 0.9, "asks a question", Activity.WAITING_INPUT)
THINKING = Assessment(State.IDLE, 0.9, "waits for a reply", Activity.WAITING_REMOTE)
DOUBT = Assessment(State.UNKNOWN, 0.3, "only CPU", Activity.BUSY)
MENU = Prompt("menu", "Make this your default mode?", ("Yes", "No"))
PASSWORD = Prompt("secret", "Password:", secret=True)
AGENT = Agent("agent", resume=("agent", "--resume", SESSION, MESSAGE), interrupt_keys=b"\x1b")


class Driver:
    """`effects` holds everything that was ever asked of the keeper.

    With `obliging`, keys arrive at once and a gate that is ended goes at once.
    """

    def __init__(self, obliging=True, **guards):
        self.guards, self.now, self.slept = Guards(**guards), 1000.0, 0.0
        self.life, self.effects = machine.begin(self.now, self.moment, self.guards)
        self.obliging, self.reader = obliging, Reader(frozenset({(7, "/bin/agent")}))
        self.files, self.weakened = "edited", ()

    @property
    def moment(self):
        return Moment(self.now + self.slept, self.now + self.slept)

    @property
    def outcome(self):
        return self.life.ending.outcome if self.life.phase is Phase.ENDED else None

    @property
    def status(self):
        return self.life.ending.status if self.outcome else None

    def step(self, event):
        self.life, effects = machine.step(self.life, event, self.now, self.moment, self.guards)
        self.effects += effects
        if self.obliging and any(isinstance(each, Press) for each in effects):
            effects = effects + self.step(Struck(self.now))
        if self.obliging and Action.END_GATE in effects:
            effects = effects + self.step(GateFinished(-15))
        for look in [each for each in effects if isinstance(each, Look) and self.obliging]:
            effects = effects + self.step(self.looked(look))
        return effects

    def looked(self, look):
        """`files` stands for their tree, which is "launch" at first."""
        moved = "f" * (self.files != look.checked)
        if look.before:
            written = "f" * (self.files != look.before)
            moved = "f" * (look.checked not in ("", look.before))
            return Looked(look.at, self.files, moved=moved, written=written)
        no_work = "no file has changed" * (self.files == "launch")
        return Looked(look.at, self.files, "", not moved, moved, no_work, "", self.weakened)

    def ask(self, verb, generation=None, reason=""):
        """The refusal, if there is one."""
        effects = self.step(Command(Verb(verb), generation, reason))
        return next((each.message for each in effects if isinstance(each, Refuse)), "")

    def verdict(self, assessment):
        expires = self.moment.after(VERDICT_LIFETIME)
        patterns = tuple(known.pattern for known in self.guards.answers)
        verdict = Verdict(assessment, self.life.generation, expires)
        return Report(verdict, *first_fit(patterns, assessment.prompt), self.reader)

    def report(self, *assessments):
        return [effect for each in assessments for effect in self.step(self.verdict(each))]

    def timer(self):
        """Go to the next deadline, and give how long that took."""
        waited, self.now = self.life.deadline - self.now, self.life.deadline
        self.step(Timer(self.life.generation))
        return waited

    def crash(self, after=0.0, code=1):
        self.now += after
        self.step(Exited(code))
        self.step(TreeGone())

    def stall_until_confirming(self):
        self.report(STALLED)
        self.step(Captured(self.life.attempt))

    def idle(self, seconds, assessment):
        """Time passes as it does for the keeper, with a verdict and a tick each second."""
        for _ in range(seconds):
            self.now += 1
            self.report(assessment)
            self.step(Tick())

    def said(self, cue, text="", resets_in=None, base=ASKING, **more):
        """An assessment with a statement that is made now."""
        self.now += 0.01
        until = None if resets_in is None else self.moment.wall + resets_in
        return replace(base, said=Statement(cue, self.now, text, until, **more))

    def all(self, kind):
        return [each for each in self.effects if isinstance(each, kind)]

    def messages(self, kind):
        return [each.message for each in self.all(Note) if each.kind == kind]

    def kinds(self, *only):
        found = [each.kind for each in self.effects if isinstance(each, Note)]
        return [kind for kind in found if not only or kind in only]
