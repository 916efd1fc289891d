"""Where a text holds a key, a token or a password.

The text is a worker's, already cut to an excerpt and put in quotes. So a secret may end early, at
an ellipsis, or have lost the label that stood before it. It is spotted in three ways: by what
stands before it, by its issuer's prefix, and by looking random. Scanners of source code, such as
detect-secrets, look for whole keys, and so pass over most of what an excerpt holds.

Every pattern takes linear time. A repeat either has a small bound, or is possessive and can start
only where its run of characters starts.
"""

import re
from collections.abc import Iterator

from watchrun.notify.labels import Span, labelled
from watchrun.notify.names import is_mixed, is_path

CUT = "…"
# The secret is the one group.
_SETTINGS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----\s*+((?:(?!-----END).)++)",
        r"""://[^\s:/"]{0,200}+:(?!\d{1,5}[/?])([^\s"]{1,300})@""",
        r"""://[^\s:/"@\[]{0,200}+:(?!\d{1,5}[/?…])([^\s"@/…]{1,300}+)…""",
        # A token that stands where a user's name would, as git takes one.
        r"""\bhttps?://(?=[\w.%~+=-]{0,300}?\d)([\w.%~+=-]{8,300}+)(?=@|(?<=\w{20})…)""",
        r"""(?<![\w.-])[\w.-]{1,100}+:([^\s"'@]{1,300}+)@(?:tcp[46]?|unix)\(""",  # Go's MySQL
        r"(?i)\b(?:jdbc:oracle:\w{1,8}:|sqlplus (?:-\w )?)\w{1,100}+/([^\s@]{1,300}+)",
        r"""(?i)auth(?:=|.: )?[(\[]b?\\?["'][^"']{0,100}+["'], ?b?\\?["']([^"'\\…]{1,300}+)""",
        r"""(?i)\bcookie: ([\w.-]{1,100}+=[^"'…]*+)""",
        # A prompt's default, but not a hint such as (again) or [y/N].
        r"(?i)(?:pass(?:word|phrase|wd)|token(?!s)|secret|(?:api|access)[ _]key)[\w ]{0,20}?:? "
        r"(?:[\[(](?:default|current)(?: is|:)? |\[(?![^\s\]/]{0,9}/)|(?<=: )\("
        r"|[\[(](?=[^\s\])]{0,300}?\d))([^\s\])…]{4,300}+)(?=[\])…])",
        r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks)/([\w/-]++)",
        r"(?<![\d:])\d{8,12}:(AA[\w-]{6,}+)",  # a Telegram bot's
    )
)
_WORD = re.compile(r"(?<![\w+/-])[\w+/-]++={0,2}", re.ASCII)
_ISSUED = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?:gh[opsur]_|github_pat_|glpat-|xox[a-z]-|xapp-\d-|[rs]k_(?:live|test)_|whsec_|AIza|ya29\."
    r"|sk-(?:ant|proj|or|svcacct)-|pypi-Ag|dckr_pat_|hvs\.|SG\.|AGE-SECRET-KEY-|eyJ)"
    r"(?:[\w.+/-]{8,}+=*+|[\w-]{1,7}+(?=…))"
    r"|A[KS]IA(?:[A-Z0-9]{16}|[A-Z0-9]{1,15}+(?=…))"
    r")"
)
_ISSUED_IF_MIXED = re.compile(r"(?<![\w-])(?:sk-|hf_|npm_|gsk_|xai-)(\w++)")
_HASH = re.compile(r"[a-z]?[0-9a-f]+|[0-9A-F]+")  # `git describe` puts a g before one
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
RANDOM_LENGTH, RANDOM_LENGTH_IF_CUT = 20, 12
# A syllable is a run of digits, or of letters up to the next capital. Those of a random word are
# shorter on average than those of a name, though less so where all its letters have one case.
RANDOM_SYLLABLE, RANDOM_SYLLABLE_IN_ONE_CASE = 2.8, 3.6


def secrets_in(text: str) -> Iterator[Span]:
    """In no order, and they may overlap."""
    yield from labelled(text)
    for pattern in _SETTINGS:
        yield from (found.span(1) for found in pattern.finditer(text))
    yield from (found.span() for found in _ISSUED.finditer(text))
    yield from (found.span() for found in _ISSUED_IF_MIXED.finditer(text) if is_mixed(found[1]))
    yield from _random(text)


def _random(text: str) -> Iterator[Span]:
    for word in _WORD.finditer(text):
        least = RANDOM_LENGTH_IF_CUT if text.startswith(CUT, word.end()) else RANDOM_LENGTH
        if len(word[0]) < least or is_path(word[0]):
            continue
        if _looks_random(word[0], least):  # base64 has slashes of its own
            yield word.end() - len(re.sub(r"^(?:[a-z]*+/)++", "", word[0])), word.end()
            continue
        for part in re.finditer(r"[^/]+", word[0]):
            if _looks_random(part[0], least):
                yield word.start() + part.start(), word.start() + part.end()


def _looks_random(word: str, least: int) -> bool:
    """Hexadecimal does not count, or every commit id and checksum would."""
    runs = re.findall(r"[A-Za-z0-9]+", word)
    runs = [run for run in runs if len(run) >= 8 and not _HASH.fullmatch(run)]
    length = sum(map(len, runs))
    syllables = sum(len(_SYLLABLE.findall(run)) for run in runs)
    one_case = word.islower() or word.isupper()
    longest = RANDOM_SYLLABLE_IN_ONE_CASE if one_case else RANDOM_SYLLABLE
    return least <= length <= longest * syllables
