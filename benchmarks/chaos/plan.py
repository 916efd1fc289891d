"""From a seed to episodes. The seed fixes what is done; the scheduler still decides the timing."""

import itertools
import random
from collections.abc import Iterator
from typing import NamedTuple

from .endings import FATAL
from .faults import SLOW, SURVIVABLE
from .phases import Stage

FAULTS_AN_EPISODE = 4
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
    stages, endings = dice.sample(list(Stage), len(Stage)), [*((each,) for each in FATAL), ()]

    def deck(names: list[str]) -> Iterator[str]:
        while True:
            yield from dice.sample(names, len(names))

    usual = {stage: deck(list(SURVIVABLE)) for stage in stages}
    slow = {stage: deck(list(SLOW)) for stage in stages}
    for number in itertools.count():
        stage = stages[number % len(stages)]
        names = list(itertools.islice(usual[stage], FAULTS_AN_EPISODE))
        if dice.random() < SLOW_CHANCE:
            names.insert(dice.randrange(len(names)), next(slow[stage]))
        kept = (name for name in names if name not in left_out)
        # Seven stages and four endings have no common factor, so 28 episodes hold every pair.
        ending = endings[number % len(endings)]
        yield Episode(seed, number, stage, dice.random() < 0.5, (*kept, *ending))


def enough(planned: Iterator[Episode], faults: int) -> Iterator[Episode]:
    while faults > 0:
        yield (episode := next(planned))
        faults -= len(episode.faults)
