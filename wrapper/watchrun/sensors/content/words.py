"""Words that hint at what a number or a line means.

Structure decides wherever it can. These settle what it cannot, such as `attempt 17` against
`record 17`, and never prove a stall by themselves. In a language that is missing here, such a
number is taken for work.
"""

import re
from typing import NamedTuple

READ = 600  # characters of a line


def _any_of(spaced: str, unspaced: str = "") -> str:
    """A pattern for the `spaced` words as whole words, and for the `unspaced` ones anywhere.

    The latter are for scripts that put no spaces between words.
    """
    whole = rf"(?<![^\W\d_])(?:{'|'.join(spaced.split())})(?![^\W\d_])"
    return rf"(?:{whole}|{'|'.join(unspaced.split())})" if unspaced else whole


TIME_UNIT = _any_of(
    r"[nµμum]?s(?:ecs?)? (?:milli|micro|nano)?seconds? m(?:ins?)? minut\w{0,3} h(?:rs?)? hours? d "
    r"se[gk]\w{0,6} second[eio]s? std stunden? heures? horas? or[ae] sn saniye detik giây "
    r"м?с сек\w* мин\w* ч час\w*",
    "毫秒 秒钟 秒鐘 秒 分钟 分鐘 分 小时 時間 時 时 초 분 시간 "
    "วินาที วิ นาที ชั่วโมง सेकंड मिनट ثانية ثوان",
)
RETRY = _any_of(
    r"attempts? retr(?:y|ies|ying) re-?try tr(?:y|ies) trying\sagain re-?connect\w* "
    r"backoff restarts? respawn\w* "
    r"versuch\w* wiederhol\w* erneut\w* (?:re)?intent\w+ tentati\w+ essais? réessa\w+ poging "
    r"riprov\w+ prób\w+ försök forsøk? forsøg yritys pokus\w* încerc\w+ deneme percobaan "
    r"thử\slại lần\sthử попытк\w+ повтор\w* спроб\w+ προσπάθει\w+ ניסיון",
    "重试 重試 尝试 嘗試 重新连接 再試行 試行 リトライ 再接続 "
    "재시도 시도 ลองใหม่ ลองอีก ต่อใหม่ प्रयास محاولة",
)
_ALIVE = _any_of(r"heartbeats? alive keep-?alive idle pings? ticks?", "心跳 ハートビート")
_WAIT = _any_of(
    r"wait(?:s|ing|(?=\sfor)) awaiting pending queued polling provision\w+ being\s\w+ed "
    r"in[\s_]progress still\s\w+ing not\s(?:yet|ready) wart\w+ esper\w+ aguard\w+ attente "
    r"attend\w+ attesa czeka\w* bekl\w+ menunggu ожида\w+ жд[её]м",
    "等待 待機 待って 待ち 대기 기다 กำลังรอ รอการ ยังรอ प्रतीक्षा انتظار",
)
_NOTHING = _any_of(
    r"nothing unchanged already\s(?:done|complete\w*) nichts nada rien ничего "
    r"(?:no|0)\s(?:\w+\s)?(?:new|changes?|work|tasks?|progress|commits?|edits?|changed)"
)
_FAILURE = _any_of(
    r"errors? err fail(?:s|ed|ure|ing)? fatal exception traceback denied unable cannot can't "
    r"does\snot\sexist unauthori[sz]ed forbidden expired "
    r"could\snot couldn't no\s(?:match|such) not\sfound invalid "
    r"exit(?:ed)?\s(?:\w+\s){0,2}[1-9]\d* "
    r"fehl\w+ erreur éch\w+ fall[oó]\w* erro(?:re)? falh\w+ fout błąd hata gagal ошибк\w+ "
    r"mislukt misslyck\w+ epäonnistu\w+ selhal\w* chyba hiba eroare lỗi thất\sbại "
    r"не\sудалось сбой αποτυχία σφάλμα נכשל שגיאה",
    r"(?-i:[a-z](?:Error|Exception)\b) 错误 錯誤 失败 失敗 エラー 오류 실패 ผิดพลาด ล้มเหลว ไม่สำเร็จ "
    "ต่อไม่ได้ त्रुटि خطأ [✗✘❌✖]",
)
_TRANSIENT = _any_of(
    r"time-?\s?outs? timed\sout refused unreachable unavailable overloaded rate.?limit\w* "
    r"reset\sby disconnected (?-i:E[A-Z]{0,8}(?:CONN|TIMEDOUT|UNREACH|AGAIN)[A-Z]*)",
    r"(?:http\S{0,5}|status|code|error|answered|returned|got)\W{1,3}(?:429|5\d\d)(?!\d) "
    "超时 タイムアウト",
)
_SUCCESS = _any_of(
    r"succe(?:eded|ss|ssful|ssfully) done completed finished processed delivered saved stored "
    r"verified recovered imported uploaded erfolgreich réussi\w* éxito sucesso успешно",
    "成功 完了 성공 [✓✔✅]",
)
_TROUBLE = rf"(?:{_FAILURE}|time-?outs?|retries|pending|waiting|idle)"
# Trouble that is denied, counted, set, measured or part of a name is only mentioned.
_MENTION = re.compile(
    rf"""(?ix)
      (?:\b(?:no|zero|0|without|expected|keine?|sin|sans|aucune?|sem|без|нет)\s(?:\w+\s)?|无|没有){_TROUBLE}
    | {_TROUBLE}(?:\s?なし|_\w+
        | (?<=s)["']?\s?[=:]\s?\d+ | ["']?\s?[=:]\s?\d(?![\w\s]\w)
        | ["']?\s?[=:]?\s?<?(?:null|none|nil|false|""|\[\]|\{{\}}|-?\d*\.\d|0(?!\w)|0[件个]
            | (?:нет|keine?|aucune?|ninguno|yok)\b(?!\s\w)|无|なし))
    | attempt_\w+ | time-?out["']?\s?(?:[=:]|of)\s?\d
    | (?<![\w.-])[\w.-]*/[\w./-]+ | \b\w+\.[a-z]{{1,4}}\b
    """
)
# A failure word alone may be denied by a word that is not known here. These report one.
_REPORTS = re.compile(
    rf"(?i){_FAILURE}\W{{0,3}}(?:[1-9]\d|:\s*\S+\s+\S)|{RETRY}|{_TRANSIENT}|[✗✘❌✖]|[a-z](?-i:E)rror"
    r"|\b(?:fail\w*|fatal|not|cannot|can't|unable|denied|invalid|exit\w*|expired|forbidden"
    r"|unauthori[sz]ed|traceback|exception|no\s(?:such|match)|(?-i:ERROR)\W+(?:[^\W\d]+\s){2}\w+)\b"
    r"|fehlgeschlagen|falló|échou|не\sудалось|失败|失敗|실패|ไม่ได้|ล้มเหลว"
)
_ENDS_WELL = re.compile(r"(?i)(?<!not )\b(?:ok|done|success|succeeded|passed)\W*$")
_TALLY = re.compile(rf"(?i)(?<![\w:.,])\d+\s{_TROUBLE}|{_TROUBLE}\s?[=:]\s?\d+")
_FAILS, _SUCCEEDS = re.compile(f"(?i){_FAILURE}"), re.compile(rf"(?i)(?<!not )(?<!\b0 ){_SUCCESS}")
_RETRIES, _IS_ALIVE = re.compile(f"(?i){RETRY}|{_TRANSIENT}"), re.compile(f"(?i){_ALIVE}")
_DOES_NOTHING, _WARNS = re.compile(f"(?i){_NOTHING}"), re.compile(r"(?i)\bwarn")
# A tool call as agents show one: `Run(pytest)`, `$ make`, `Action: search`, `Ran ls src/`.
CALLS = re.compile(
    r"(?i)^\W*+[\w.:-]++\(.{3,}|^\W{0,8}[$→←⚙] \S|^\W*(?:read|edit(?:ed)?) \S*[./]\w"
    r"|^\W*(?:ran|shell|bash|exec|grep|glob|readfile|writefile) (?:[^\W\d]|.*fail)"
    r"|\b(?:tool|function)_(?:use|call)\b"
    r"|\b(?:action|command|tool(?:.?call)?|function|arguments)\W?[\d/]*(?:[:=]|$)"
)
_WAITS = re.compile(f"(?i){_WAIT}")
AWAITS_OTHERS = re.compile(f"(?i)^(?!.*{RETRY}).*{_WAIT}")
CONNECTION_FAULT = re.compile(
    rf"(?i){_TRANSIENT}|conne[ckx]|verbind|\b(?:429|50[0234])\b|接続|连接"
)
DELIBERATES = re.compile(
    r"^\s*[●•⏺✦] [A-Z].*[.:…]$|\bI\b(?:['’]\w+| [a-z])|(?i:\b(?:let me|let['’]s"
    r"|we (?:\w+ )?(?:need|should|will|can)|perhaps|maybe"
    r"|it (?:seems|looks|appears)|apolog\w+|ich|je vais|voy a)\b|我|让我|してみ)"
)


class Words(NamedTuple):
    """What the words of a line say. A line is `idle` if it says that it waits, or is alive."""

    failing: bool
    idle: bool
    succeeded: bool
    reports: bool  # it explicitly reports a failure
    fruitless: bool  # it reports a failure, or that nothing was done
    calls: bool
    alive: bool
    awaits: bool  # it says that it waits for the work of others

    @classmethod
    def of(cls, text: str) -> "Words":
        text = text[:READ]
        said = _MENTION.sub(" ", text)
        if _SUCCEEDS.search(said):  # "120 done, 3 errors" reports no failure
            said = _TALLY.sub(" ", said)
        failed, alive = _FAILS.search(said), bool(_IS_ALIVE.search(said))
        idle = alive or bool(_WAITS.search(said))
        succeeded = not (failed or idle) and bool(_SUCCEEDS.search(said))
        retries = not succeeded and _RETRIES.search(said)
        trouble = retries or (failed and not _WARNS.search(said))
        failing = bool(trouble and not _ENDS_WELL.search(said))
        reports = failing and bool(_REPORTS.search(text))
        fruitless = reports or bool(_DOES_NOTHING.search(text))
        calls, awaits = bool(CALLS.search(text)), idle and bool(AWAITS_OTHERS.search(said))
        return cls(failing, idle, succeeded, reports, fruitless, calls, alive, awaits)


# What stands just before a number.
def _label(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    more = (
        r"(?:[\s_](?:no|nr|n°|n\.º|number|count|left|remaining|usage|used|average|[kmg]b|m?s|secs?"
        r"|seconds|pct))?"
    )
    return re.compile(rf"(?i)(?:{_any_of(spaced, unspaced)}){more}(?:ครั้งที่)?[\W_]{{0,5}}第?$")


BEFORE_CLOCK = _label(r"uptime elapsed waited eta age laufzeit")
BEFORE_TRY = _label(
    rf"{RETRY} {_ALIVE} polls? polling beat icmp_seq consecutive\s\w+", r"\(x [\s(]×"
)
BEFORE_METER = _label(r"tokens? cost spent spend usd context", r"[$€£]")
BEFORE_PID = _label(r"[pt]id port goroutine")
BEFORE_GAUGE = _label(
    r"cpu mem(?:ory)? rss vms heap ram swap load\s?av\w+ latency rtt lag jitter delay temp ms "
    r"duration took threads fds? battery free speed rate bitrate throughput [fqrt]ps"
)
BEFORE_REQUEST = _label(
    r"req(?:uest)?(?:.?id)? rid (?:trace|span|correlation|msg)(?:.?id)? ray nonce at"
)
BEFORE_ROUND = _label(
    r"session step turn iter(?:ation)? round run loop cycle call check seq schritt runde sitzung "
    r"paso sesión ronda étape шаг",
    "ครั้งที่ รอบที่ 会话 セッション",
)

# What stands just after one.
AFTER_TRY = re.compile(
    r"(?i)(?:st|nd|rd|th|\.)?\s?(?:次|回目?|번째)?\s?"
    rf"(?:{RETRY}|(?:times|polls|ticks|checks|in a row)\b)"
)
AFTER_METER = re.compile(r"(?i)\s?(?:\w+\s)?(?:tokens|usd|tool\scalls)\b")
TOKEN_FLOW = re.compile(r"(?i)tokens\b.{0,40}\d\s?[km]?\s(?:sent|received|in|out|cached)$")
AFTER_THINGS = re.compile(r"(?i)(?:\s?(?:/|of)\s?\d+)?\s(?:[a-z]+\s)?[a-z]{3,}(?<![siu])s\b")
AFTER_TOTAL = re.compile(r"(?i)\s?(?:/|of|out of|von|de|di|sur|van|из|จาก)\s?\d")

TIP = re.compile(
    r"(?i)\W*(?:(?:pro\s?)?tipp?|hint|did you know|consejo|astuce|提示|ヒント)\s?[:：?]"
)
ASKS_FOR_PERSON = re.compile(
    r"(?i)(?:action|input|attention|approval|permission|confirmation)\s(?:is\s)?(?:required|needed)"
    r"|(?:needs?|waiting\sfor|awaiting)\s(?:your?\s?|user\s)?"
    r"(?:input|attention|approval|permission|confirmation|you\b)|[✋🔔]"
)
OWN_TIME = re.compile(  # a time in such a line is about the program, and not its data
    "(?i)<|"
    + _any_of(
        r"up(?:time|(?!\sto)) elapsed eta age left remain\w* estimat\w+ next "
        r"verbleib\w+ restant\w*",
        "剩余 残り",
    )
)
