"""Words that hint at what a number or a line means.

Structure decides wherever it can. These settle what it cannot, such as `attempt 17` against
`record 17`. In a language that is missing here, such a number is taken for work: a missed stall,
never a false one.
"""

import re


def _any_of(spaced: str, unspaced: str = "") -> str:
    """Whole words, then those of scripts that put no spaces between words."""
    whole = rf"(?<![^\W\d_])(?:{'|'.join(spaced.split())})(?![^\W\d_])"
    return rf"(?:{whole}|{'|'.join(unspaced.split())})" if unspaced else whole


TIME_UNIT = _any_of(
    r"[nµμum]?s(?:ecs?)? (?:milli|micro|nano)?seconds? m(?:ins?)? minut\w{0,3} h(?:rs?)? hours? d "
    r"se[gk]\w{0,6} second[eio]s? std stunden? heures? horas? or[ae] sn saniye detik giây "
    r"м?с сек\w* мин\w* ч час\w*",
    "毫秒 秒钟 秒鐘 秒 分钟 分鐘 分 小时 時間 時 时 초 분 시간 "
    "วินาที วิ นาที ชั่วโมง सेकंड मिनट ثانية ثوان",
)
_RETRY = _any_of(
    r"attempts? retr(?:y|ies|ying|ied) re-?try tr(?:y|ies) re-?connect\w* backoff restarts? "
    r"respawn\w* "
    r"versuch\w* wiederhol\w* erneut\w* (?:re)?intent\w+ tentati\w+ essais? réessa\w+ poging "
    r"riprov\w+ prób\w+ försök forsøk? forsøg yritys pokus\w* încerc\w+ deneme percobaan "
    r"thử\slại lần\sthử попытк\w+ повтор\w* спроб\w+ προσπάθει\w+ ניסיון",
    "重试 重試 尝试 嘗試 重新连接 再試行 試行 リトライ 再接続 "
    "재시도 시도 ลองใหม่ ลองอีก ต่อใหม่ प्रयास محاولة",
)
_TICK = _any_of(
    r"poll(?:s|ing|ed)? ticks? heartbeats? beat pings? icmp_seq keep-?alive up(?:time)? elapsed "
    r"waited idle alive eta age laufzeit",
    "心跳 ハートビート",
)
_WAIT = _any_of(
    r"wait(?:s|ing|ed)? awaiting still pending poll(?:s|ing)? idle sleeping alive heartbeat "
    r"nothing not\sready no\snew unchanged wart\w+ esper\w+ aguard\w+ attente attend\w+ attesa "
    r"czeka\w* bekl\w+ menunggu ожида\w+ жд[её]м",
    "等待 待機 待って 待ち 대기 기다 กำลังรอ รอการ ยังรอ प्रतीक्षा انتظار",
)
_FAILURE = _any_of(
    r"errors? err fail(?:s|ed|ure|ing)? fatal exception traceback denied unable cannot can't "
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
    r"reset\sby disconnected (?-i:E[A-Z]*(?:CONN|TIMEDOUT|UNREACH|AGAIN)[A-Z]*)",
    r"(?:http\S*|status|code|error)\W{1,3}(?:429|5\d\d)(?!\d) 超时 タイムアウト",
)
_SUCCESS = _any_of(
    r"succe(?:eded|ss|ssful|ssfully) done completed finished processed delivered saved stored "
    r"verified recovered imported uploaded erfolgreich réussi\w* éxito sucesso успешно",
    "成功 完了 성공 [✓✔✅]",
)
_TALLIED = r"(?:errors?|err|fail(?:ed|ures?)?|retries|time-?outs?|pending|waiting|idle)"

TALLY = re.compile(
    rf"(?i)(?<![\w:.,])\d+\s{_TALLIED}(?=\s*(?:[,;|)\]]|\d|in\s\d|$))|{_TALLIED}\s?[=:]\s?\d+(?!\d*\s\w+\s\w)"
)
RETRYING = re.compile(f"(?i){_RETRY}|{_TRANSIENT}")
FAILING = re.compile(f"(?i){_FAILURE}")
WAITING = re.compile(f"(?i){_WAIT}")
SUCCEEDED = re.compile(rf"(?i)(?<!not )(?<!\b0 ){_SUCCESS}(?!\s?[=:]?\s?\d+(?![\w-]))")
OWN_TIME = re.compile(  # a time in such a line is about the program, and not its data
    f"(?i)<|{_TICK}|"
    + _any_of(r"left remain\w* estimat\w+ next verbleib\w+ restant\w*", "剩余 残り")
)
NO_FAILURES = re.compile(rf"(?i)\b0\s{_TALLIED}|{_TALLIED}\s?[=:]\s?0\b")

# What stands just before a number.
_THEN = r"(?:\s(?:no|nr|n°|number|count))?(?:ครั้งที่)?[\W_]{0,5}第?$"
BEFORE_TICK = re.compile(f"(?i)(?:{_RETRY}|{_TICK}){_THEN}|(?:\\(x|[\\s(]×)$")
BEFORE_SPENT = re.compile(r"(?i)tokens?(?:[\s_]used)?[\W_]{0,4}$")
BEFORE_GAUGE = re.compile(
    "(?i)"
    + _any_of(
        r"cpu mem(?:ory)? rss vms heap ram swap load(?:avg)? latency rtt lag jitter delay temp "
        r"(?:p|t)id port threads? fds? battery free speed rate bitrate throughput [fqrt]ps"
    )
    + r"(?:[\s_](?:usage|used|average|mb|kb|ms|pct|percent))?[\W_]{0,4}$"
)
BEFORE_ID = re.compile(
    "(?i)"
    + _any_of(r"id req(?:uest)? rid trace span session correlation ray ref nonce token at tmp")
    + r"[\W_]{0,4}$|(?-i:Id)\W{0,4}$"
)
BEFORE_ORDINAL = re.compile(
    "(?i)"
    + _any_of(
        r"step turn iter(?:ation)? round loop cycle call check seq schritt paso étape шаг",
        "ครั้งที่ รอบที่",
    )
    + r"[\W_]{0,3}$"
)

# What stands just after one.
AFTER_TICK = re.compile(
    rf"(?i)(?:st|nd|rd|th|\.)?\s?(?:次|回目?|번째)?\s?(?:{_RETRY}|times\b|polls\b|ticks\b|checks\b)"
)
AFTER_SPENT = re.compile(r"(?i)\s?tokens\b")
AFTER_TOTAL = re.compile(r"(?i)\s?(?:/|of|out of|von|de|di|sur|van|из|จาก)\s?\d")

TIP = re.compile(
    r"(?i)\W*(?:(?:pro\s?)?tipp?|hint|did you know|consejo|astuce|提示|ヒント)\s?[:：?]"
)
ASKS_FOR_PERSON = re.compile(
    r"(?i)(?:action|input|attention|approval|permission|confirmation)\s(?:is\s)?(?:required|needed)"
    r"|(?:needs?|waiting\sfor|awaiting)\s(?:your?\s?|user\s)?"
    r"(?:input|attention|approval|permission|confirmation|you\b)|[✋🔔]"
)
