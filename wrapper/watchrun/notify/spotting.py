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

Span = tuple[int, int]

CUT = "…"
_PASSWORD = r"pass(?:word|wd|phrase|code)|passwort"
_QUALIFIED_KEY = (
    r"(?:api|access|secret|private|auth|account|signing|encryption|master|licen[cs]e)_?key"
)
_SECRET_NAME = re.compile(
    rf"(?:{_PASSWORD}|{_QUALIFIED_KEY}|token|secret|credentials?|_pass|_pwd|_pw|_pat|_auth)$"
)
# Most values with these names are not secret, as in sort_key=name or PWD=/home/me.
_DOUBTFUL_NAME = re.compile(r"(?:^|_)(?:key|pass|pwd|pw|auth|sig|signature|session_?id)$")
# What programs say about a secret, where the secret itself could stand.
_REMARK = re.compile(
    r"(?i)(?:true|false|null|none|nil|yes|no|not|ok|is|was|the|a|an|please|enter|required|missing"
    r"|empty|invalid|incorrect|wrong|expired|denied|failed|passed|skipped|error|permission|command"
    r"|authentication|sorry|too|must|cannot|\W*)[.:!?…]*"
)

_NAME = re.compile(
    r"(?<![\w.-])(?P<name>[\w.-]++)"
    r"""(?P<link>\\{0,3}["']?\]? ?(?:=>|:=|=(?!=)|:(?!:)) {0,3}| (?:is:? )?)"""
)
# In quotes, which may be escaped or never close, or bare. A quote before a space closes an excerpt,
# and a bracket after one opens a hint such as [y/N].
_VALUE = re.compile(
    r"""(\\{0,3}["'])(?![\s,;)]|\.(?:\s|$))((?:(?!\1)(?:\\.|[^…])){1,1000}+)"""
    r"""|(?!(?<= )[\[{(<])"""
    r"""((?:[^\s"'\\…,;&]|(?!&&)[,;&](?![\s"']|\w{1,30}=|$)|\\(?![\\"'])){1,1000}+)"""
)
# The value follows at once.
_LEADS = re.compile(
    r"""(?i:authorization)\\{0,3}["']? ?[:=] ?\\{0,3}["']?"""
    r"(?i:bearer|basic|token|digest|negotiate|bot|api-?key) "
    r"|\b(?:mysql\w{0,8}|mariadb|7z)\b[^|;&]{0,200}? -p"
    r"|\b(?:sshpass|login|mongo\w{0,8})\b[^|;&]{0,200}? -p ?"
    r"|\b(?:sqlcmd|zip|unzip)\b[^|;&]{0,200}? -P ?"
    r"|\bredis-cli\b[^|;&]{0,200}? -a "
    r"| -pass(?:in|out)? pass:"
    r"""|(?<!\S)(?:-u ?|--(?:proxy-)?user[ =])["']?(?!\d+:\d)[\w.@+-]{0,100}+:(?!//)"""
)
# The secret is the one group.
_SETTINGS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----\s*+((?:(?!-----END).)++)",
        r"""://[^\s:/"]{0,200}+:(?!\d{1,5}[/?])([^\s"]{1,300})@""",
        r"""://[^\s:/"@\[]{0,200}+:(?!\d{1,5}[/?…])([^\s"@/…]{1,300}+)…""",
        r"""(?i)\bcookie: ([\w.-]{1,100}+=[^"'…]*+)""",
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
    yield from _labelled(text)
    for lead in _LEADS.finditer(text):
        if value := _VALUE.match(text, lead.end()):
            yield value.span(value.lastindex or 0)
    for pattern in _SETTINGS:
        yield from (found.span(1) for found in pattern.finditer(text))
    yield from (found.span() for found in _ISSUED.finditer(text))
    yield from (found.span() for found in _ISSUED_IF_MIXED.finditer(text) if _is_mixed(found[1]))
    yield from _random(text)


def is_secret(name: str, value: str) -> bool:
    """Whether a variable or a field of this name would hold a secret, were this its value."""
    is_variable, name = name.isupper(), _snake_case(name)
    if _REMARK.fullmatch(value):
        return False
    if re.search(rf"(?:{_PASSWORD})$", name):
        return True
    if _is_path(value):
        return False
    if _DOUBTFUL_NAME.search(name) and not _SECRET_NAME.search(name):
        is_likely = _is_mixed(value) or (is_variable and len(value) >= RANDOM_LENGTH_IF_CUT)
        return is_likely and not value.startswith("/")
    return bool(_SECRET_NAME.search(name))


def _snake_case(name: str) -> str:
    """Without the endings that tell one secret from another, as in API_KEY_2 or TOKEN_PROD."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name[-60:]).lower()
    return re.sub(r"(?:_?\d+|_(?:prod|production|staging|dev|test|old|new|base|value))$", "", words)


def _labelled(text: str) -> Iterator[Span]:
    """`password=x`, `"token": "x"`, `--api-key x`, `Bearer x`."""
    end = 0
    for label in _NAME.finditer(text):
        name, link = label["name"], label["link"]
        is_bearer = name.lower() == "bearer"
        # "x1" stands in for the value, which is worth reading only if the name could be a secret's.
        if label.start() < end or not (is_bearer or is_secret(name, "x1" * 4)):
            continue
        if not (found := _VALUE.match(text, label.end())):
            continue
        value, quoted = found[found.lastindex or 0], bool(found[1])
        if not is_secret("token" if is_bearer else name, value) or name.startswith("--no-"):
            continue
        if name.startswith("-") or "=" in link:
            certain = quoted or "=" in link or not value.startswith("-")
        elif ":" in link:
            certain = (
                quoted
                or not re.fullmatch(r"[A-Za-z_]+\W*", value)
                or bool(re.search(_PASSWORD, name.lower()))
            )
        else:  # in a sentence, the next word is most often just a word
            certain = is_bearer and not re.fullmatch(r"[A-Za-z]{1,15}\W*", value)
            certain = certain or (_is_mixed(value) and not re.search(r"/|\.[a-z]", value))
        if certain or (len(value) >= RANDOM_LENGTH and value.isalpha()):
            start, end = found.span(found.lastindex or 0)
            yield start, end


def _is_mixed(value: str) -> bool:
    return len(value) >= 7 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _is_path(value: str) -> bool:
    return bool(re.fullmatch(r"(?:~|\.{1,2}|/[A-Z]?[a-z_.][a-z0-9_.-]*+)(?:/.*)?", value))


def _random(text: str) -> Iterator[Span]:
    for word in _WORD.finditer(text):
        least = RANDOM_LENGTH_IF_CUT if text.startswith(CUT, word.end()) else RANDOM_LENGTH
        if len(word[0]) < least or _is_path(word[0]):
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
