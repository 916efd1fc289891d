"""What each service is sent, and what is said when it refuses."""

import base64
import re
from datetime import datetime

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchrun.core.errors import UserError
from watchrun.core.events import Event
from watchrun.core.model import Prompt
from watchrun.core.words.urls import parse_notify_url, parse_public_url
from watchrun.notify import webhook
from watchrun.notify.failures import Undelivered, Unusable, scrubbed
from watchrun.notify.protocol import Notification
from watchrun.notify.service import Service
from watchrun.notify.wording import compose

TIME = "2026-03-01T03:12:00.000+00:00"
NOW = datetime.fromisoformat(TIME).timestamp()
HOSTILE = "@everyone <!channel> <@U1> <#C1> <users/all> *b* [a](http://x.example) <http://x|y> `c`"
LINK = "https://my_laptop.example/#7"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def told(message=HOSTILE, prompt=None, now=NOW):
    event = Event(TIME, "needs_input", message, "job", 7)
    notification = Notification(event, "q", prompt)
    return event, compose(notification, "laptop", "https://my_laptop.example", now)


def assert_mentions_nobody(text):
    assert "everyone" in text
    assert not re.search(r"@\w|<[!#]|<users/|<http|\]\(", text)


def test_it_says_which_run_where_what_and_how_to_get_there():
    _, words = told('it asks: "Dele…"', Prompt("1", "Delete it? [y/N]", ("Yes", "No")))
    assert words.whole.splitlines() == [
        "job on laptop needs input", "it asks:", "Delete it? [y/N]", "Choices: Yes / No", LINK
    ]  # fmt: skip


def test_a_late_one_says_when_it_happened():
    assert "This was at" in told(now=NOW + 600)[1].body
    assert "This was at" not in told()[1].body


def test_the_webhook_keeps_the_event_and_suits_slack(serve):
    server, (event, words) = serve("slack"), told()
    webhook.Webhook(f"http://{server.host}/services/T/B/x").send(event, words, set())
    (body,) = server.taken()
    assert body.items() >= msgspec.to_builtins(event).items()
    assert (body["mrkdwn"], body["unfurl_links"]) == (False, False)
    assert not set("<>") & set(body["text"]) and body["text"].endswith(LINK)
    assert_mentions_nobody(body["text"])


def test_the_webhook_suits_discord(serve):
    server = serve("discord")
    webhook.Webhook(f"http://{server.host}/api/webhooks/1/x").send(*told(), set())
    (body,) = server.taken()
    assert body["allowed_mentions"] == {"parse": []}
    assert r"\*b\*" in body["content"] and r"\`c\`" in body["content"]
    assert body["content"].endswith(LINK)
    assert_mentions_nobody(body["content"])


@given(st.sampled_from(["*", "<!", "@x", "](", "\\", "😀"]), st.text(max_size=20))
def test_no_text_is_too_long_for_discord(unit, start):
    text = start + unit * 3000
    event = Event(TIME, "needs_input", text, "_" * 64, 10**6)
    notification = Notification(event, "q", Prompt("1", text, (text, text)))
    words = compose(notification, "_" * 300, "https://" + "x" * 292, NOW + 600)
    assert len(webhook.body(event, words)["content"]) <= 2000


def test_apprise_suits_slack(serve):
    server, service = serve("slack"), Service("slack://T1AAAAAAA/B2BBBBBBB/c3cccccccccccc", 1)
    service._plugin.webhook_url = f"http://{server.host}/services"
    service.send(*told(), set())
    (body,) = server.taken()
    (attachment,) = body["attachments"]
    assert (body["mrkdwn"], attachment["title"]) == (False, "job on laptop needs input")
    assert not set("<>") & set(attachment["text"])
    assert_mentions_nobody(attachment["text"])


@pytest.mark.parametrize("options", ["", "?format=markdown"])
def test_apprise_suits_discord(serve, options):
    server, service = serve("discord"), Service(f"discord://{'1' * 18}/{'t' * 64}{options}", 1)
    service._plugin.notify_url = f"http://{server.host}/api/webhooks"
    service.send(*told(), set())
    (body,) = server.taken()
    text = body["embeds"][0]["description"] if options else body["content"]
    assert r" \*b\* " in text and bool(options) != ("content" in body)
    assert_mentions_nobody(text)


def test_apprise_suits_ntfy(serve):
    server = serve("ntfy")
    Service(f"ntfy://{server.host}/night?mode=private", 1).send(*told(), set())
    (post,) = server.posts
    assert (post.body["topic"], post.body["title"]) == ("night", "job on laptop needs input")
    assert (post.headers["X-Click"], post.headers["X-Markdown"]) == (LINK, None)
    assert " *b* " in post.body["message"] and "attach" not in post.body


@pytest.mark.parametrize(
    ("login", "pair"), [("me:p%40ss", b"me:p@ss"), ("me:p@ss", b"me:p@ss"), ("key", b"key:")]
)
def test_a_user_and_password_become_basic_authorization(serve, login, pair):
    server = serve()
    webhook.Webhook(f"http://{login}@{server.host}/in?a=b").send(*told(), set())
    (post,) = server.posts
    assert post.headers["Authorization"] == f"Basic {base64.b64encode(pair).decode()}"
    assert (post.path, post.headers["Host"]) == ("/in?a=b", server.host)


def test_a_refusal_quotes_the_server_and_not_the_url(serve):
    echo = "no_service for /T0/s3cr%65t-1 S3CRET-1, pw, bWU6cHc="
    server = serve(lambda _: (429, echo, ("Retry-After", "7")))
    with pytest.raises(Undelivered) as caught:
        webhook.Webhook(f"http://me:pw@{server.host}/T0/s3cr%65t-1").send(*told(), set())
    said = "the server answered 429 Too Many Requests: no_service for /***/*** ***, ***, ***"
    assert (str(caught.value), caught.value.status, caught.value.wait) == (said, 429, 7)


def test_apprises_complaint_has_the_status_and_not_the_topic(serve):
    server = serve(lambda _: (403, '{"code": 40301, "error": "forbidden"}'))
    with pytest.raises(Undelivered) as caught:
        Service(f"ntfy://{server.host}/hush-hush?mode=private", 1).send(*told(), set())
    assert "forbidden" in str(caught.value) and "hush" not in str(caught.value)
    assert caught.value.status is not None


def test_a_redirect_is_not_taken_for_delivery(serve):
    server = serve(lambda _: (301, "", ("Location", "/elsewhere")))
    with pytest.raises(Undelivered, match=r"301.*redirect is not followed"):
        webhook.Webhook(f"http://{server.host}/in").send(*told(), set())


def test_a_url_that_cannot_work_is_not_tried_again():
    for destination in (webhook.Webhook("http://127.0.0.1:port/x"), Service("nope://secret", 2)):
        with pytest.raises(Unusable) as caught:
            destination.send(*told(), set())
        assert "secret" not in str(caught.value)


def test_a_secret_is_hidden_before_the_answer_is_cut():
    assert "abcd" not in scrubbed("x" * 194 + " abcdefghijkl", "ntfy://abcdefghijkl")


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_notify_url, "ntfy.sh/secret"),
        (parse_notify_url, "ntfy://secret\nntfy://more"),
        (parse_public_url, "https://box.example/?token=secret"),
        (parse_public_url, "https://me:secret@box.example"),
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(parse, text):
    with pytest.raises(UserError) as caught:
        parse(text)
    assert "secret" not in str(caught.value)
