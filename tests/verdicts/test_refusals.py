"""A 429 and its reset are read by their shape, and an agent's error by its provider's words."""

from datetime import UTC, datetime, timedelta

import pytest

from scene import NOON, Scene, word
from watchrun.core.policy import Meaning, Rule
from watchrun.core.words.setbacks import tells_of_a_full_context, tells_of_an_outage
from watchrun.sensors.content.deadlines import end_of_limit
from watchrun.sensors.content.refusals import after_429, reset_in

WALL = datetime(2027, 3, 4, 12, 0).timestamp()
HOUR = 3600
IN_UTC = datetime.fromtimestamp(WALL + HOUR, UTC)


def wait_in(text):
    rest = after_429(text)
    reset = None if rest is None else reset_in(rest, WALL)
    return reset and round(reset - WALL)


@pytest.mark.parametrize(
    ("text", "wait"),
    [
        ("API Error: 429 已达到 5 小时的使用上限。您的限额将在 2027-03-04 13:00:00 重置。", HOUR),
        ("错误429：额度已用完，请于2027年3月5日 12时00分后再试", 24 * HOUR),
        ("请求失败（429），下午1:30 恢复", 1.5 * HOUR),
        ("エラー：４２９。３０秒後に再度お試しください", 30),
        ("오류 [429] 한도 초과, 5분 후 다시 시도하세요", 300),
        ("Fehler 429: Kontingent erschöpft, wieder ab 04.03.2027, 14:00 Uhr", 2 * HOUR),
        ("Erreur 429 - quota atteint, remise à zéro à 13h30", 1.5 * HOUR),
        ("Ошибка 429: лимит исчерпан, подождите 2 мин 30 сек", 150),
        ("Hata (429): kota doldu, 03/05/2027 12:00", 24 * HOUR),
        ("ข้อผิดพลาด 429: โควตาหมด อีก 10 นาที", 600),
        ("HTTP/1.1 429 Too Many Requests Retry-After: 45", 45),
        (f'{{"status":429,"resets_at":{WALL + 90:.0f}}}', 90),
        (f'{{"code": "429", "reset": {1000 * (WALL + 90):.0f}}}', 90),
        (f"status=429 reset={IN_UTC:%Y-%m-%dT%H:%M:%S}Z", HOUR),
        ("2027-03-04 20:00:00 WARN status 429, 20s", 20),
        ("Error 429: try again in 7,200 seconds", 2 * HOUR),
        ('{"status": 429, "retry_after_ms": 7200000, "id": 4}', 2 * HOUR),
        ('{"code": 429, "retryDelay": "PT2H"}', 2 * HOUR),
        ("HTTP/2 429\nx-ratelimit-reset-requests: 1s\nx-ratelimit-reset-tokens: 2h0m0s", 2 * HOUR),
        (f"HTTP/2 429\nRetry-After: {IN_UTC + timedelta(days=2):%a, %d %b %Y %T} GMT", 49 * HOUR),
        (f"错误429：将在 {IN_UTC + timedelta(hours=8):%H:%M:%S} (北京时间) 重置", HOUR),
        ("HTTP/2 429\nretry-after: 300\nx-ratelimit-reset-requests: 23h10m0s", 300),
        ("429 Flood control exceeded. Retry in 7200 seconds", 2 * HOUR),
        ("error 429: 2027-03-04 04:00:00", -8 * HOUR),
    ],
)
def test_the_reset_is_read_in_any_language(text, wait):
    assert wait_in(text) == wait


@pytest.mark.parametrize(
    "text",
    [
        "429 passed in 12s",
        "== 3 failed, 429 passed in 75s ==",
        'File "app.py", line 429, in wait 30s',
        "src/app.py:429: error: timeout of 30s",
        "copied 1,429: 30s left",
        "[429/900] building, 2 min left",
        "step 4290: 30s",
        '"GET /a HTTP/1.1" 200 429 30s',
        "status=429 took 12ms",
        "error 429: no time is named",
        "12:00:01.429: next at 13:00",
    ],
)
def test_other_numbers_are_no_refusal(text):
    assert wait_in(text) is None


@pytest.mark.parametrize(
    ("error", "is_outage", "is_full"),
    [
        ("API Error: Unable to connect to API (ECONNRESET)", True, False),
        ("stream disconnected before completion: error sending request for url", True, False),
        ("litellm.APIConnectionError: OpenAIException", True, False),
        ("[Errno -3] Temporary failure in name resolution", True, False),
        ("TypeError: fetch failed", True, False),
        ('API Error: 529 {"type":"overloaded_error"}', True, False),
        ("unexpected status 502", True, False),
        ("API Error: empty or malformed response (HTTP 200)", True, False),
        ("Prompt is too long", False, True),
        ("Codex ran out of room in the model's context window.", False, True),
        ("This model's maximum context length is 8192 tokens", False, True),
        ("litellm.ContextWindowExceededError", False, True),
        ("code: context_length_exceeded", False, True),
        ("The input token count (1100000) exceeds the maximum number of tokens", False, True),
        ("Context limit reached · /compact or /clear to continue", False, True),
        ("Error: self signed certificate", True, False),
        ("[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed", True, False),
        ("invalid peer certificate: UnknownIssuer", True, False),
        ("Error: cannot read the certificate file", False, False),
        ("context deadline exceeded", False, False),
        ("You've hit your 5-hour limit", False, False),
        ("KeyError: 'connection'", False, False),
        ("API Error: 400 invalid tool name", False, False),
        ("exit code 500000", False, False),
    ],
)
def test_what_an_error_is_about(error, is_outage, is_full):
    assert (tells_of_an_outage(error), tells_of_a_full_context(error)) == (is_outage, is_full)


def reset_heard(scene):
    said = scene.wait(3).verdict.said
    return said and (said.cue, said.until and round(said.until - NOON))


def test_the_reset_may_be_any_of_its_headers():
    date = f"date: {datetime.fromtimestamp(NOON, UTC):%a, %d %b %Y %T} GMT\n"
    others = "".join(f"x-{word(n)}: {word(n + 50)}\n" for n in range(9))
    scene = Scene().write(
        f"HTTP/2 429\n{date}{others}retry-after: 600\n{others.upper()}\ncurl: (22)\n"
    )
    assert reset_heard(scene) == ("limit", 600)


@pytest.mark.parametrize(
    "text",
    ["Error: expected status 429, got 200\nTime: 2 s\n", "line 429: bad\nElapsed: 10 minutes\n"],
)
def test_any_other_length_after_a_429_is_no_reset(text):
    assert reset_heard(Scene().write(text)) is None


def test_a_count_that_passes_429_is_no_refusal():
    assert reset_heard(Scene().write("epoch 428: 31s\n").wait(30).write("epoch 429: 30s\n")) is None


def test_a_turn_that_a_429_cut_short_has_hit_a_limit():
    scene = Scene().say("TURN=error\nMESSAGE=429: 额度已用完，10分钟后恢复")
    assert reset_heard(scene) == ("limit", 600)


def test_a_reset_that_has_passed_is_taken_for_another_zones():
    assert reset_heard(Scene().write(f"error 429: {NOON - 7200:.0f}\n")) == ("limit", None)


def test_a_full_context_is_no_usage_limit():
    assert reset_heard(Scene().say("LIMIT=Context limit reached")) == ("error", None)


def test_an_error_has_the_words_of_the_screen_where_its_status_has_none():
    scene = Scene(rules=(Rule("^■ ", Meaning.ERROR),)).write("\x1b]7501;state=error\x1b\\")
    assert scene.write("■ Prompt is too long\n").wait(3).verdict.said.text == "■ Prompt is too long"


def test_the_reset_counts_and_not_an_own_retry_before_it():
    scene = Scene(rules=(Rule("^limited$", Meaning.LIMIT),))
    for own in ("Retrying in 4 seconds\n", ""):
        scene.write(f"Please try again in 2h0m0s.\nlimited\n{own}").wait(5)
        assert reset_heard(scene)[1] >= 7200


def test_a_rule_may_say_that_the_context_is_full():
    said = Scene(rules=(Rule("^no room$", Meaning.FULL),)).write("no room\n").wait(3).verdict.said
    assert said.cue == "error" and tells_of_a_full_context(said.text)


def test_a_long_line_is_quoted_from_where_the_rule_matches():
    scene = Scene(rules=(Rule(r"\[ERROR\] ", Meaning.ERROR),))
    said = scene.write(f"{'I will go on. ' * 30}[ERROR] cut off\n").wait(3).verdict.said
    assert said.text == "[ERROR] cut off"


@pytest.mark.parametrize(("ago", "cue"), [(2, "done"), (0, None)])
def test_a_turn_ends_well_though_the_end_of_its_limit_is_heard_of_later(ago, cue):
    scene = Scene(rules=(Rule("^busy$", Meaning.WORKING), Rule("^ready$", Meaning.TURN_DONE)))
    scene.write("busy\n").say("LIMIT=429").wait(9).write("ready\n").wait(1)
    said = scene.say(f"ANSWERED=1\nAGO={ago}").wait(3).verdict.said
    assert (said and said.cue) == cue


@pytest.mark.parametrize(
    ("error", "reset"),
    [
        ("API Error: too many (Status: 429)", None),
        (
            "API Error: 400 You have reached your API usage limits. You will regain access in 2h.",
            7200,
        ),
    ],
)
def test_an_error_with_a_429_or_the_words_of_a_limit_is_one(error, reset):
    scene = Scene(rules=(Rule("^API Error", Meaning.ERROR),))
    said = scene.write(f"{error}\n").wait(3).verdict.said
    assert (said.cue, bool(said.until)) == ("limit", bool(reset))


def test_an_error_that_is_wrapped_is_read_with_its_next_line():
    scene = Scene(rules=(Rule("^BadRequestError", Meaning.ERROR),))
    scene.write("BadRequestError: the request exceeds the\navailable context size\n")
    assert tells_of_a_full_context(scene.wait(3).verdict.said.text)


def test_a_reset_keeps_the_date_that_stands_before_its_time():
    assert end_of_limit("You will regain access on 1970-02-01 at 00:00 UTC.", 0.0) == 31 * 86400
