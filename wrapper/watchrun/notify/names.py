"""Which names of variables, fields and flags are those of secrets."""

import re

KEY_LENGTH = 12  # a variable such as SHOP_KEY holds a key if its value is this long
_PASSWORD = r"pass(?:word|wd|phrase|code)|passwort"
_QUALIFIED_KEY = (
    r"(?:api|access|secret|private|auth|account|signing|encryption|master|licen[cs]e)_?key"
)
# Not any word that ends so: BYPASS, SSH_ASKPASS and OLDPWD hold no secret.
_QUALIFIED_PASS = r"(?:_|ssh|db|pg|sql|smtp|mail|ftp|user|admin|root|key|store)(?:pass|pwd|pw)"
_SECRET_NAME = re.compile(
    rf"(?:{_PASSWORD}|{_QUALIFIED_KEY}|{_QUALIFIED_PASS}|token|secret|credentials?|_pat|_auth)$"
)
# Most values with these names are not secret, as in sort_key=name or PWD=/home/me.
_DOUBTFUL_NAME = re.compile(r"(?:^|_)(?:key|pass|pwd|pw|auth|sig|signature|session_?id)$")
# What programs say about a secret, where the secret itself could stand.
_REMARK = re.compile(
    r"(?i)(?:true|false|null|none|nil|yes|no|not|ok|is|was|the|a|an|please|enter|required|missing"
    r"|empty|invalid|incorrect|wrong|expired|denied|failed|passed|skipped|error|permission|command"
    r"|authentication|sorry|too|must|cannot|\W*)[.:!?…]*"
)


def is_secret(name: str, value: str) -> bool:
    """Whether a variable or a field of this name would hold a secret, were this its value."""
    is_variable, name = name.isupper(), _snake_case(name)
    if _REMARK.fullmatch(value):
        return False
    if is_password(name):
        return True
    if is_path(value):
        return False
    if name == "pwd" and not re.search(r"[/\\$]", value):  # ODBC's password, and no folder
        return True
    if _DOUBTFUL_NAME.search(name) and not _SECRET_NAME.search(name):
        is_likely = is_mixed(value) or (is_variable and len(value) >= KEY_LENGTH)
        return is_likely and not value.startswith("/")
    return bool(_SECRET_NAME.search(name))


def is_password(name: str) -> bool:
    return bool(re.search(rf"(?:{_PASSWORD})$", _snake_case(name)))


def _snake_case(name: str) -> str:
    """Without the endings that tell one secret from another, as in API_KEY_2 or TOKEN_PROD."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name[-60:]).lower()
    return re.sub(r"(?:_?\d+|_(?:prod|production|staging|dev|test|old|new|base|value))$", "", words)


def is_mixed(value: str) -> bool:
    return len(value) >= 7 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def is_path(value: str) -> bool:
    return bool(re.fullmatch(r"(?:~|\.{1,2}|/[A-Z]?[a-z_.][a-z0-9_.-]*+)(?:/.*)?", value))
