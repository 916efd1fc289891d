"""Telling that a prompt wants a secret from its words and looks.

A prompt library hides what is typed by itself, so the terminal's modes do not tell.
"""

import re

_PASSWORD = (
    r"pass.?(?:word|phrase|code|wort|ord)|kennwort|mot de passe|phrase secrète|contraseña"
    r"|contrasenya|\bsenha|palavra.(?:passe|chave)|parola d.ordine|wachtwoord|lösenord|adgangskode"
    r"|kodeord|salasan|hasł[oa]|\bhesl[oa]|\bgeslo|lozink|jelsz[oa]|jelszó|\bparol[aăe]?\b|şifre"
    r"|slaptažod|kata sandi|kata laluan|mật khẩu|парол|лозинк|κωδικ|סיסמ|كلمة (?:ال)?(?:مرور|سر)"
    r"|رمز عبور|گذرواژه|पासवर्ड|পাসওয়ার্ড|รหัสผ่าน|密码|密碼|口令"
    r"|パスワード|パスフレーズ|暗証|비밀번호|암호"
)
_TOKEN = r"\b(?:secret|(?:api|access|secret|private|licen[cs]e).?key|token|pin|otp)\b"
_KEY = r"\b(?!(?:an?y?|primary|foreign|sort|cache)\b)\w+ key\W*$"
_LABEL = re.compile(rf"(?i)(?:{_PASSWORD}|{_TOKEN})[^?？]*[:：>›]\W*$")
_NAMES_ONE = re.compile(rf"(?i){_PASSWORD}|{_TOKEN}|{_KEY}|密钥|トークン|токен")
_ABOUT_ONE = re.compile(r"(?i)\b(?:length|long|many|limit|file|path|name|manager|policy)\b")
_MASK = re.compile(r" [*•●▪]+█?$")
_SAYS_SO = re.compile(r"(?i)input is (?:masked|hidden)|toggle visibility|^│  [*•▪]+[█_]?$|▪█$")
_ONCE_MORE = re.compile(r"(?i)\b(?:again|confirm|repeat|re-?(?:type|enter)|verify|once more)")
LAST_ROWS = 3
ROWS_OF_TWO_FIELDS = 7


def labels_a_secret(text: str) -> bool:
    """As `Password:` does, whatever the program."""
    return bool(_LABEL.search(text[-300:]))


def asks_for_a_secret(text: str, screen: list[str]) -> bool:
    """For a field that the program draws itself, whose question may have any form."""
    rows = [row for row in screen if row]
    shows_it = _MASK.search(text) or any(map(_SAYS_SO.search, rows[-LAST_ROWS:]))
    repeats_one = _ONCE_MORE.search(text) and any(
        _MASK.search(row) or _NAMES_ONE.search(row) for row in rows[-ROWS_OF_TWO_FIELDS:]
    )
    return bool(
        shows_it or repeats_one or (_NAMES_ONE.search(text) and not _ABOUT_ONE.search(text))
    )


def without_mask(text: str) -> str:
    """The mask would tell the secret's length to whoever is notified."""
    return _MASK.sub("", text)
