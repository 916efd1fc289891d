"""Colours and attributes.

A pen is the canonical list of SGR parameters that selects it, such as "1;38;5;208". It is cheap
to store and compare, and a repaint can send it as it is: only numbers checked here get in.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

PLAIN = ""

# Each setting is filed under one SGR number, so that a later choice replaces an earlier one.
_UNDERLINE, FOREGROUND, BACKGROUND, _UNDERLINE_COLOUR = 4, 38, 48, 58
_SETS = {
    **{code: code for code in (1, 2, 3, 4, 5, 7, 8, 9, 53)},
    6: 5,
    **dict.fromkeys([*range(30, 38), *range(90, 98)], FOREGROUND),
    **dict.fromkeys([*range(40, 48), *range(100, 108)], BACKGROUND),
}
_CLEARS = {
    22: (1, 2),
    23: (3,),
    24: (_UNDERLINE,),
    25: (5,),
    27: (7,),
    28: (8,),
    29: (9,),
    39: (FOREGROUND,),
    49: (BACKGROUND,),
    55: (53,),
    59: (_UNDERLINE_COLOUR,),
}
_UNDERLINE_STYLES = {1: "4", 2: "4:2", 3: "4:3", 4: "4:4", 5: "4:5"}
_INDEXED, _DIRECT = 5, 2
_CHANNELS = {_INDEXED: 1, _DIRECT: 3}


@lru_cache(maxsize=1024)
def restyle(pen: str, parameters: str) -> str:
    """The pen after an SGR whose parameters are digits, colons and semicolons."""
    chosen = settings(f"{pen};{parameters}")
    return ";".join(chosen[key] for key in sorted(chosen))


@lru_cache(maxsize=256)
def eraser(pen: str) -> str:
    """Erased cells take the pen's background and nothing else."""
    return settings(pen).get(BACKGROUND, PLAIN)


def settings(parameters: str) -> dict[int, str]:
    """What these parameters leave in force, each under the SGR number of its kind."""
    chosen: dict[int, str] = {}
    groups = ([int(part or 0) for part in group.split(":")] for group in parameters.split(";"))
    for code, *details in groups:
        if code == 0:
            chosen.clear()
        elif code in (FOREGROUND, BACKGROUND, _UNDERLINE_COLOUR):
            if colour := _colour(details, groups):
                chosen[code] = f"{code};{colour}"
        elif code == _UNDERLINE and details:
            if details[0] == 0:
                chosen.pop(_UNDERLINE, None)
            else:
                chosen[_UNDERLINE] = _UNDERLINE_STYLES.get(details[0], "4")
        elif code == 21:
            chosen[_UNDERLINE] = _UNDERLINE_STYLES[2]
        elif code in _SETS:
            chosen[_SETS[code]] = str(code)
        else:
            for key in _CLEARS.get(code, ()):
                chosen.pop(key, None)
    return chosen


def _colour(details: list[int], following: Iterator[list[int]]) -> str | None:
    """Read a colour from its colon form or, failing that, from the parameters after it."""
    if details:
        model, *channels = details
        if model == _DIRECT and len(channels) > 3:
            channels = channels[1:4]  # the standard form names a colour space first
    else:
        model = next(following, [0])[0]
        channels = [group[0] for group in islice(following, _CHANNELS.get(model, 0))]
    if len(channels) != _CHANNELS.get(model) or max(channels) > 255:
        return None
    return ";".join(map(str, (model, *channels)))
