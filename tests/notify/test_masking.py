"""No secret leaves, and the rest of a message stays as it was. Every secret here is made up."""

import base64
import json
import random
import string

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import HANGS, until
from watchrun.cli.options import without_secrets
from watchrun.core.words.text import excerpt
from watchrun.notify.masking import Masker

PLAIN = "not" + "real"
FAKE = "fake" + "Pw9" + "x"
HEX = "0f" * 16
RANDOM = base64.b64encode(b"made up, and opens nothing at all").decode()
PEM = "-----{} FAKE " + "PRIVATE " + "KEY-----"


@pytest.mark.parametrize(
    "template",
    [
        'curl -H "Authorization: Bearer {}" localhost', "authorization: basic {}",
        '{{"Authorization": "Token {}"}}', "DB_PASSWORD={} make", "PGPASSWORD='{}' psql",
        "password: {}", '{{"api_key": "{}", "n": 1}}', r'"{{\"clientSecret\":\"{}\"}}"',
        "{{'token' => '{}'}}", "GET /in?access_token={}&page=2", "deploy --password {} --yes",
        "deploy --api-key={}", "mysql -u root -p{} shop", "sshpass -p {} ssh box",
        "docker login -u me -p {}", "redis-cli -h db -a {}", "curl -u me:{} localhost",
        "Enter API token [{}]:", "Database password (default: {}):", "? API key: ({})",
        "Password: [{}]", "Secret Key [{}]:", "DB_PASSWORD [{}]:",
        "Password for admin: {}", "ssh-keygen -t ed25519 -N {} -f key",
        "postgres://me:{}@db:5432/shop", "redis://:{}@db", "API_KEY_2={}", 'it asks: "SECRET={}"',
        f"{PEM.format('BEGIN')} {{}}{PEM.format('END')} done",
    ],
)  # fmt: skip
@pytest.mark.parametrize("secret", [PLAIN, FAKE, HEX])
def test_what_a_label_gives_away_is_masked_even_when_cut(template, secret):
    text = template.format(secret)
    assert Masker().text(text) == template.format("***")
    assert secret[:4] not in Masker().text(excerpt(text, text.index(secret) + 6))


def escaped(text, times):
    return escaped(json.dumps(text), times - 1) if times else text


@pytest.mark.parametrize(
    "command",
    [
        "curl -fs -u me:{} localhost", "curl -fsu me:{}", "curl --user me:{}", "mysql -p{} shop",
        "mysql --password {} shop", "deploy --api-key={} --yes", "sshpass -p {} ssh box",
        "docker login -u me -p {}", "redis-cli -h db -a {}", "unzip -P {} a.zip",
        "openssl rsa -passin pass:{}", "env DB_PASSWORD={} make",
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    "show",
    [
        repr,
        lambda words: repr(tuple(word.encode() for word in words)),
        lambda words: json.dumps(words, separators=(",", ":")),
        lambda words: " ".join(json.dumps(words, indent=2).split()),
        lambda words: escaped(json.dumps(words), 1),
        lambda words: escaped(json.dumps(words), 3),
    ],
    ids=["Python", "bytes", "JSON", "indented", "escaped", "escaped thrice"],
)
@pytest.mark.parametrize("secret", [PLAIN, FAKE, f"{PLAIN}, with spaces & more"])
def test_a_command_is_masked_as_a_list_too(command, show, secret):
    text, masked = (show([word.format(it) for word in command.split()]) for it in (secret, "***"))
    assert Masker().text(text) == masked
    assert secret[:4] not in Masker().text(excerpt(text, text.index(secret) + 6))


@pytest.mark.parametrize(
    "template",
    [
        "password=b'@'", "{'password': b'@'}", "password=SecretStr('@')", "{'token': ['@']}",
        "token=Secret(value=b'@')", 'password: Some("@")', 'password := []byte("@")',
        'password: str = "@"', 'var token string = "@"', 'password = """@"""', 'setPassword("@")',
        '{:password=>"@"}', 'main.Login{User:"me", Password:"@"}', '["token"]=> string(7) "@"',
        "password: !!str @", "password: >- @ user: me", 'token    = "@"', "u%26password%3D@",
        "<password>@</password>", '<a:Password Type="text">@</a:Password>',
        "<apiKey><![CDATA[@]]></apiKey>", '<add key="DbPassword" value="@"/>',
        '{"name": "API_TOKEN", "value": "@"}', "- name: DB_PASSWORD value: @",
        "CREATE USER me IDENTIFIED BY '@';", "IDENTIFIED WITH sha256_password BY '@'",
        "alter user me identified by '@'", "ALTER ROLE me PASSWORD '@'", "Uid=sa;Pwd=@;",
        "SSHPASS=@ sshpass -e", "keytool -storepass @", "('Authorization', 'Basic @')",
        "[mysql, --password, @, shop]", "- --password - @ - shop", '["mysql" "--password" "@"]',
        "['sh', '-c', 'DB_PASSWORD=@ make all']",
    ],
)  # fmt: skip
@pytest.mark.parametrize("secret", [PLAIN, FAKE])
@pytest.mark.parametrize("times", [0, 1, 2])
def test_only_the_value_is_masked_however_it_is_written(template, secret, times):
    text, masked = (escaped(template.replace("@", it), times) for it in (secret, "***"))
    assert Masker().text(text) == masked
    assert secret[:4] not in Masker().text(excerpt(text, text.index(secret) + 6))


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("X-Api-Key: {}", HEX),
        ("[('token', '{}')]", FAKE),
        ("IDENTIFIED BY '{}';", f"it''s {PLAIN}"),
        (r"{{\"password\":\"{}\"}}", rf"a\\\"{PLAIN}"),
        ("the password is {}", FAKE),
        ("got bearer {}", FAKE),
        ("SHOP_KEY={}", PLAIN * 2),
        ("maps?key={}&q=x", HEX),
        ('password="{}" next', f"{PLAIN} with spaces"),
        ("password={} next", f"({PLAIN};&,!"),
        ("https://me:{}@box.example/in", f"{PLAIN}@/x"),
        ('-H "Cookie: {}" x', f"id={PLAIN}; more={PLAIN}"),
        ("refused {} twice", RANDOM),
        ("https://box.example/in/{}", RANDOM),
        ("Password for 'https://{}@box.example':", HEX),
        ("https://{}@box.example/shop.git", FAKE),
        ("app:{}@tcp(db:3306)/shop", PLAIN),
        ("jdbc:oracle:thin:scott/{}@db", PLAIN),
        ("get(url, auth=('bob', '{}'))", PLAIN),
        ('HTTPBasicAuth("bob", "{}")', PLAIN),
        ("https://hooks.slack.com/services/{}", f"T0/B0/{PLAIN}"),
    ],
)
def test_other_places(template, secret):
    assert Masker().text(template.format(secret)) == template.format("***")


@pytest.mark.parametrize("prefix", ["gh" + "p_", "sk-" + "ant-", "xo" + "xb-", "AK" + "IA", "eyJ"])
def test_a_well_known_shape_needs_no_label(prefix):
    assert Masker().text(f"used {prefix}{'FAKE' * 4} here") == "used *** here"
    assert Masker().text(f'"used {prefix}FAKE…"') == '"used ***…"'


def test_nearly_every_random_key_needs_no_label():
    draw = random.Random(1).choices
    keys = ["".join(draw(string.ascii_letters + string.digits, k=32)) for _ in range(500)]
    assert sum(Masker().text(key) != "***" for key in keys) <= 10


@pytest.mark.parametrize(
    "text",
    [
        'waiting 2s for an answer: "Password:"', 'it asks "Password: " and then "Again"',
        "Enter passphrase for key '/home/me/.ssh/id_ed25519':", "Save the password: [y/N]",
        "invalid token: expired", "Unexpected token } in JSON", "the Bearer token is missing",
        'password authentication failed for user "me"', "max_tokens=4096 sort_key=name PWD=/srv/a1",
        "tests/test_login.py::test_password: FAILED", "PASS: test_totals", "KeyError: 'token'",
        "mkdir -p build/x86_64 && ssh -p 2222 box", "docker run -u 1000:1000 -p 8080:80 web",
        "claude -p 'Split up billing'", "http://localhost:8080/users/@me", "git@box.example:a/b",
        f"committed {'9c1e' * 10}", "123e4567-e89b-12d3-a456-426614174000", "task-runner sk-learn",
        "/var/folders/zz/q7x2k9w4m1z8r5t3y6p0v2n4b7/T/out.log", "private_key=/etc/ssl/web.pem",
        "TestHttp2ServerPushWithLargeHeaders", "numpy-2.1.0-cp311-cp311-manylinux_2_17_x86_64.whl",
        "PWD=/Volumes/Disk2/shop", "SORT_KEY=name", "pwd=src/app", "BYPASS=cache", "pwd: shop",
        "['mysql', '-p', 'shop']", "['mysql', '--password', '--verbose']", "['mysql', '-p']",
        "['user', 'password', 'email']", "['ssh', '-p', '2222']", "['python', '-u', 'job.py']",
        "give --token, or log in", "login <password> <host>", "<Key>photo123.png</Key>",
        "rows are identified by 'id'", "password=b''", "the token, sha256sum and size",
        "--token-file /run/token --no-password shop", "edited the secret in src/v2/secrets.py",
    ],
)  # fmt: skip
def test_ordinary_text_is_left_alone(text):
    assert Masker().text(text) == text


def test_a_known_secret_is_masked_whole_cut_wrapped_and_escaped():
    masker = Masker([f'{PLAIN} "words" {HEX}', "shop"])
    assert masker.text(f"a {PLAIN[:5]}… b:{HEX[:14]} c") == "a ***… b:*** c"
    assert masker.text(json.dumps(f'{PLAIN} "words" {HEX}')) == '"***"'
    assert masker.text("shop at the workshop") == "*** at the workshop"


@given(st.text(st.sampled_from("ab1 \"'\\=:@/…-"), max_size=30), st.text(max_size=10))
def test_no_neighbour_uncovers_a_secret(before, after):
    assert FAKE not in Masker().text(f"{before} ; password={FAKE}{after}")


def test_nothing_that_is_sent_has_a_secret(box, serve):
    hook, service = serve(), serve()
    script = f'printf "Use $SHOP_TOKEN, %s and passwd={PLAIN}? [y/N] " "$2"; read answer'
    flags = "--webhook", f"http://{hook.host}/", "--notify-url", f"json://{service.host}/"
    flags += "--on-alert", "cat >>alerts", "--name", f"job-{HEX}", "--detach"
    box.watchrun(*flags, "--", "sh", "-c", script, "sh", "--password", FAKE, SHOP_TOKEN=HEX)
    for told in (until(hook.taken), until(service.taken), box.until_lines("alerts")):
        assert "Use ***, *** and passwd=***" in str(told) and "job-***" in str(told)
        assert not any(secret in str(told) for secret in (PLAIN, FAKE, HEX))
    assert FAKE in box.status("1")["prompt"]["text"]


@pytest.mark.parametrize(
    "given",
    [
        ("--restart-command", f"export PGPASSWORD={FAKE}; psql"),
        ("--gate", f"true # mysql -p{FAKE}"),
        ("--nudge", f"log in with token={FAKE}<Enter>"),
        ("--answer", f"Access token:={FAKE}<Enter>"),
        ("--on-alert", f"cat >>alerts # curl -u me:{FAKE}"),
        ("--on-alert", f"cat >>alerts # curl -d @- box.example/{FAKE}"),
        ("--webhook", f"http://HOST/hooks/{FAKE}"),
        ("--notify-url", f"json://HOST/?-id={FAKE}"),
    ],
    ids=lambda given: given[0],
)
def test_a_secret_in_a_setting_needs_no_label(box, serve, given):
    hook = serve()
    flags = {"--webhook": "http://HOST/", "--on-alert": "cat >>alerts"} | dict([given])
    words = [word.replace("HOST", hook.host) for pair in flags.items() for word in pair]
    (box.work / "said").write_text(f"hooks refuse {FAKE}. Again? [y/N] ")
    box.detach("cat said; read answer", *words)
    for told in (until(hook.taken), box.until_lines("alerts")):
        assert "hooks refuse ***. Again" in str(told) and FAKE not in str(told)


def test_a_runs_own_url_is_masked_and_its_neighbours_are_not():
    masker = Masker(urls=[f"https://box.example/in/{PLAIN}", "http://localhost:80/", "ntfy://shop"])
    assert masker.text(f"to https://box.example/in/{PLAIN}: 404") == "to https://***: 404"
    assert masker.text(f"to box.example/in/{PLAIN[:3]}…") == "to ***…"
    assert masker.text("ntfy://shop is for the shop") == "ntfy://*** is for the shop"
    others = "https://box.example/in/docs http://localhost:80/users http://localhost:8080"
    assert masker.text(others) == others


def test_ps_is_shown_no_secret_setting():
    words = ["--on-alert", "a", "--webhook=b", "--name", "c", "--", "x", "--webhook", "d"]
    assert without_secrets(words) == ["--on-alert", "***", "--webhook=***", *words[3:]]


@pytest.mark.parametrize("outer", [(), ("--name", "outer")])
def test_nor_that_of_a_run_inside_it(box, outer):
    inner = f"env watchrun --on-alert 'true {PLAIN}' -- sh -c 'echo $$ >pid; {HANGS}'"
    box.job(f"exec watchrun {' '.join(outer)} -- {inner}")
    shown = [" ".join(each.cmdline()) for each in psutil.Process(box.until_pid()).parents()[:4]]
    assert all("--on-alert ***" in line for line in shown), shown


def test_nor_the_alert_command_while_it_runs(box):
    command = f"env >variables; echo $$ >pid; sleep 99 # {PLAIN}"
    box.detach("printf 'Sure? [y/N] '; read answer", "--on-alert", command)
    shell = psutil.Process(box.until_pid())
    family = [shell, *shell.parents()[:2]]
    assert PLAIN not in str([each.cmdline() for each in family]) + str(box.lines("variables"))
