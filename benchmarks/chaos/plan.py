"""From a seed to episodes. The seed fixes what is done; the scheduler still decides the timing."""

import itertools
import random
from collections.abc import Iterator
from typing import NamedTuple

from . import nights
from .endings import FATAL
from .faults import SLOW, SURVIVABLE
from .phases import Stage

FAULTS_AN_EPISODE = 4
FAULTS_A_NIGHT, NIGHT_EVERY = 7, 4
SLOW_CHANCE = 0.3


class Episode(NamedTuple):
    """One run, held in one stage through its faults. A fatal one comes last."""

    seed: int
    number: int
    stage: Stage
    terminal: bool
    faults: tuple[str, ...]


def episodes(seed: int, left_out: set[str]) -> Iterator[Episode]:
    """Faults are dealt from a deck per stage, so every pair comes up before any comes up twice."""
    dice = random.Random(seed)
    held = [stage for stage in Stage if stage is not Stage.NIGHT]
    stages, endings = dice.sample(held, len(held)), [*((each,) for each in FATAL), ()]

    def deck(names: list[str]) -> Iterator[str]:
        while True:
            yield from dice.sample(names, len(names))

    usual = {stage: deck(list(SURVIVABLE)) for stage in stages}
    slow = {stage: deck(list(SLOW)) for stage in stages}
    at_night, numbers = deck([*nights.FAULTS, *nights.OWN]), itertools.count()
    for turn in itertools.count():
        if turn % NIGHT_EVERY == 0:
            faults = tuple(itertools.islice(at_night, FAULTS_A_NIGHT))
            yield Episode(seed, next(numbers), Stage.NIGHT, True, faults)
        stage = stages[turn % len(stages)]
        names = list(itertools.islice(usual[stage], FAULTS_AN_EPISODE))
        if dice.random() < SLOW_CHANCE:
            names.insert(dice.randrange(len(names)), next(slow[stage]))
        kept = (name for name in names if name not in left_out)
        # Seven stages and four endings have no common factor, so 28 episodes hold every pair.
        ending = endings[turn % len(endings)]
        yield Episode(seed, next(numbers), stage, dice.random() < 0.5, (*kept, *ending))


def enough(planned: Iterator[Episode], faults: int) -> Iterator[Episode]:
    while faults > 0:
        yield (episode := next(planned))
        faults -= len(episode.faults)
