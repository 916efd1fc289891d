"""Secrets that are given away by what stands before them: a name, a flag or a tag.

A label and its value may be written as in a shell, a config file, a language's dump of an object,
or a list of arguments, and any of those may be escaped inside JSON. As in `spotting`, every
pattern takes linear time.
"""

import re
from collections.abc import Iterator

from watchrun.notify.names import is_mixed, is_password, is_secret

Span = tuple[int, int]

LONGER_THAN_A_WORD = 20
_QUOTE = r"""(?:\\{0,7}["'])"""  # JSON in JSON in JSON has seven backslashes
# From the end of one argument to the next, short of its opening quote.
_NEXT = rf"(?:{_QUOTE}?, {{0,16}}+|{_QUOTE} (?={_QUOTE})| (?:- )?)"
_FLAG = r"""(?<![^\s"'\[,])-"""
_LATER = rf"\b[^|;&]{{0,200}}?{_FLAG}"
_USER = rf"b?{_QUOTE}?(?!\d+:\d)[\w.@+-]{{0,100}}+:(?!//)"

# The link is not consumed, since a word in it may be the next label.
_NAME = re.compile(
    r"(?<![\w.-])(?P<name>[\w.-]++)(?=(?P<link>"
    rf"{_QUOTE}?,? ?{_QUOTE}?[Vv]alue{_QUOTE}? ?[:=] ?"  # name: TOKEN, value: x
    rf"|:? [\w&\[\]]{{1,20}} = (?=b?{_QUOTE})"  # token: str = "x"
    rf"|{_QUOTE}?\]? {{0,16}}(?:=>|:=|=(?!=)|:(?!:)(?: [|>][+-]?(?= )| !!\w{{1,9}})?) {{0,16}}"
    rf"|%3D| is:? |\((?={_QUOTE})|{_NEXT}"
    r"))"
)
# What a language puts before a string: b'x', Some("x"), ['x'], string(1) "x".
_WRAPPING = (
    r"(?:(?:new |\[\])?[\w.:]{1,40}+\((?:\d{1,4}\) |\w{1,20}=)?|\[ ?){0,3}"
    rf"[bBuUrRfLN@]{{0,2}}(?:{_QUOTE}{{2}}(?={_QUOTE}\w))?"
)
_QUOTED = r"((?:''(?=\w)|(?!\1)(?:\\{1,15}+[^…]|[^…])){1,1000}+)"
# In quotes, which may be escaped or never close, or bare. A quote before a space closes an excerpt,
# and a bracket after one opens a hint such as [y/N].
_VALUE = re.compile(
    rf"{_WRAPPING}({_QUOTE})(?![\s,;)]|\.(?:\s|$)){_QUOTED}"
    rf"|(?!(?<= )[\[{{(<]|b{_QUOTE}(?:{_QUOTE}|…))"
    r"""((?:[^\s"'\\…,;&]|(?!&&)[,;&](?!\s|\\{0,7}["']|\w{1,30}=|$)|\\(?![\\"'])){1,1000}+)"""
)
# An argument in a list, up to its value. One that follows -c is a whole script.
_OPEN_ARGUMENT = re.compile(
    rf"""(?:[\[(]|(?<!c["']),) ?b?({_QUOTE})(?:-[a-zA-Z]|[\w.@+-]{{0,100}}+[=:])\Z"""
)
_OPEN_LIST = re.compile(r"\[[^\]]{0,300}+\Z")
# The value follows at once.
_LEADS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?i)authorization{_QUOTE}? ?(?:=>|[:=,]) ?\[?b?{_QUOTE}?"
        r"(?:bearer|basic|token|digest|negotiate|bot|api-?key) ",
        rf"\b(?:mysql\w{{0,8}}|mariadb|7z){_LATER}p(?!{_QUOTE}?[,\]])",
        rf"\b(?:sshpass|login|mongo\w{{0,8}}){_LATER}p{_NEXT}?",
        rf"\b(?:sqlcmd|zip|unzip){_LATER}P{_NEXT}?",
        rf"\bssh-keygen{_LATER}[NP]{_NEXT}",
        r"(?i)\bpass(?:word|phrase) for \S{1,100}?: (?![\"…])",
        rf"\bredis-cli{_LATER}a{_NEXT}",
        rf"{_FLAG}pass(?:in|out)?{_NEXT}b?{_QUOTE}?pass:",
        rf"{_FLAG}(?:u{_NEXT}?|-(?:proxy-)?user(?:=|{_NEXT})){_USER}",
        rf"\bcurl{_LATER}[a-zA-Z]{{1,6}}u{_NEXT}{_USER}",
        r"\bIDENTIFIED (?:WITH \w{1,40} )?BY (?:PASSWORD )?(?!RANDOM )",
        rf"(?i)\b(?:create|alter|grant) [^;]{{0,200}}? identified "
        rf"(?:with \w{{1,40}} )?by (?={_QUOTE})",
    )
)
# With no closing tag it is a placeholder, as in `login <password> <host>`.
_ELEMENT = re.compile(
    r"<([\w:.-]{1,60}+)(?: [^<>]{0,200}+)?>"
    r"(?: ?<!\[CDATA\[((?:(?!\]\]>)[^…]){1,1000}+)|([^<…]{1,1000}+)(?=<\\?/)|([^\s<…]{1,1000}+)…)"
)


def labelled(text: str) -> Iterator[Span]:
    yield from _named(text)
    for pattern in _LEADS:
        for lead in pattern.finditer(text):
            if value := _value_at(text, lead.end()):
                yield value.span(value.lastindex or 0)
    for element in _ELEMENT.finditer(text):
        inside = element.lastindex or 0
        # "word" rules out the names that are only sometimes a secret's, such as S3's <Key>.
        if is_secret(element[1], "word") and is_secret(element[1], element[inside]):
            yield element.span(inside)


def _value_at(text: str, at: int) -> re.Match[str] | None:
    """Its last group is the value, and its first the quote that opens it, if there is one."""
    argument = _OPEN_ARGUMENT.search(text, max(0, at - 120), at)
    found = _VALUE.match(text, at)
    if argument and not (found and found[1]):  # it runs to the end of the argument
        return re.compile("()" + _QUOTED.replace(r"\1", re.escape(argument[1]))).match(text, at)
    return found


def _named(text: str) -> Iterator[Span]:
    """`password=x`, `"token": "x"`, `--api-key x`, `Bearer x`."""
    end = 0
    for label in _NAME.finditer(text):
        name = "token" if label["name"].lower() == "bearer" else label["name"]
        # "x1" stands in for the value, which is worth reading only if the name could be a secret's.
        if label.start() < end or name.startswith("--no-") or not is_secret(name, "x1" * 4):
            continue
        if not (found := _value_at(text, label.end("link"))):
            continue
        value = found[found.lastindex or 0]
        if is_secret(name, value) and _belongs(label, value, quoted=bool(found[1])):
            start, end = found.span(found.lastindex or 0)
            yield start, end


def _belongs(label: re.Match[str], value: str, quoted: bool) -> bool:
    """Whether what follows a secret's name is its value, and not just the next word."""
    name, link = label["name"], label["link"]
    if "=" in link or link == "%3D" or (len(value) >= LONGER_THAN_A_WORD and value.isalpha()):
        return True
    if ":" in link:
        return quoted or is_password(name) or not re.fullmatch(r"[A-Za-z_]+\W*", value)
    if link.startswith(",") and not quoted:  # Java quotes nothing in a list, but nor does prose
        in_list = _OPEN_LIST.search(label.string, max(0, label.start() - 300), label.start())
        return bool(in_list) and name.startswith("-") and not value.startswith("-")
    if name.startswith("-"):
        return (quoted and link == " ") or not value.startswith("-")
    if quoted and is_password(name) and link in (" ", " is ", "("):
        return True
    if name.lower() == "bearer" and not re.fullmatch(r"[A-Za-z]{1,15}\W*", value):
        return True
    return is_mixed(value) and not re.search(r"/|\.[a-z]", value)
