"""The choices that are read from a screen, and the keys that would pick them."""

import pytest

from watchrun.sensors.waits.choices import read_choices
from watchrun.sensors.waits.questions import read_question
from watchrun.sensors.waits.secrets import asks_for_a_secret
from watchrun.terminal.emulator import Emulator

HIDE = "\x1b[?25l"


def showing(screen):
    emulator = Emulator(24, 80)
    emulator.feed(screen.replace("\n", "\r\n").encode())
    return emulator


def choices(screen, question=""):
    return dict(read_choices(showing(screen), question))


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("Delete it? [y/N] ", {"Yes": "y", "No": "n"}),
        ("Proceed ([y]/n)? ", {"Yes": "y", "No": "n"}),
        ("Ok to proceed? (Y/N): ", {"Yes": "Y", "No": "N"}),
        ("Continue connecting (yes/no/[fingerprint])? ", {"Yes": "yes", "No": "no"}),
        ("Overwrite? [y/n] (n): ", {"Yes": "y", "No": "n"}),
        ("Fortfahren? [J/n] ", {"j": "j", "No": "n"}),
        ("(1/2) Stage this hunk [y,n,j,J,/,?]? ", {"Yes": "y", "No": "n"} | {k: k for k in "jJ/?"}),
        (
            "Run it? (Y)es/(N)o/(D)on't ask again [Yes]: ",
            {"Yes": "y", "No": "n", "Don't ask again": "d"},
        ),
        ("replace a.txt? [y]es, [n]o, [r]ename: ", {"yes": "y", "no": "n", "rename": "r"}),
        ("Type YES to go on (YES/no): ", {"Yes": "YES", "No": "no"}),
        ("Go on (Yes, No): ", {"Yes": "Yes", "No": "No"}),
        ("Go on [Yes/no]: ", {"Yes": "yes", "No": "no"}),
        ("(k)eep or (d)elete? ", {"keep": "k", "delete": "d"}),
        ("(2/2) Stage this hunk [y,n,K,?]? ", {"Yes": "y", "No": "n", "K": "K", "?": "?"}),
        (
            "replace a? [y]es, [n]o, [A]ll, [N]one: ",
            {"yes": "y", "no": "n", "All": "A", "None": "N"},
        ),
        ("1) apples\n2) pears\n#? ", {"apples": "1", "pears": "2"}),
        ("Select a target:\n1. dev\n2. prod\nTarget: ", {"dev": "1", "prod": "2"}),
        ("1. dev\n2. prod\nZiel [1-2]: ", {"dev": "1", "prod": "2"}),
        ("1. dev\n2. prod\nEnter a number: ", {"dev": "1", "prod": "2"}),
        ("Steps:\n1. old\n\nPick:\n [0] dev\n [1] prod\n\nWhich? ", {"dev": "0", "prod": "1"}),
    ],
)
def test_a_line_prompt_is_answered_with_its_letter_or_number(line, wanted):
    assert choices(line) == {label: f"{key}<Enter>" for label, key in wanted.items()}


@pytest.mark.parametrize(
    "screen",
    [
        "Password: ",
        "Delete it? [y/N] y",
        "Delete it? [y/N] y\nName: ",
        "Install to (usr/local): ",
        "Read [3/10] files. Name: ",
        "1. Fetched\n2. Built\nDone\nAll well\nName: ",
        "1) a    3) c\n2) b    4) d\n#? ",
        "1. Fixed the totals\n2. Added a test\nCommit message: ",
        "Changes:\n1. Fixed the totals\n2. Added a test\n> ",
        "Steps:\n1. Sign up\n2. Get a code\nPhone number (optional): ",
        "Deploy where?\n❯ staging\n  production\nTag: ",
        HIDE + "? Which?\n » ● red\n   ○ green\n",
        HIDE + "? Which?\n❯◯ red\n ◉ green\n ◯ blue\n",
        HIDE + "? Pick some\n❯ ◯ red\n  ◯ green\n",
        HIDE + "Pick some\n❯ 1. [ ] red\n  2. [x] green\n",
        HIDE + "● It is done, and\n  the tests pass.\n",
        "› 1. do this\n  2. then that\nDone.\n› ",
        "› a draft\n  in two lines",
        "\x1b[7mTool 1.0\x1b[m\nModel: large\nReady\n",
        HIDE + "Ready?\n❯ Tidy up\n  ⎿ Credit balance too low\n",
        HIDE + "Agent 2.1\n\n❯ A long task that wraps onto\n  a second row\n",
        "> a quotation\n> in two lines\n",
        HIDE + "› 1. Yes\n  2. No\n" + "and then it went on\n" * 8,
    ],
)
def test_what_is_doubtful_offers_nothing(screen):
    assert choices(screen) == {}


def test_a_menu_is_walked_from_its_pointer_and_a_wrapped_option_stays_one():
    screen = (
        f"{HIDE}› Tidy up\n\n Plan:\n   1. read\n   2. write\n"
        "╭──────────────╮\n│ Do you want to proceed?\n│   1. Yes\n"
        "│ ❯ 2. Yes, and do not ask\n│      again here\n│   3. No\n╰──────────────╯\n Esc to cancel"
    )
    assert choices(screen) == {
        "Yes": "<Up><Enter>",
        "Yes, and do not ask again here": "<Enter>",
        "No": "<Down><Enter>",
    }


def test_a_menu_without_numbers_leaves_out_its_question_and_its_hint():
    screen = f"{HIDE}  Choose a colour\n❯ red\n  green\n  blue\n  (Move up and down for more)"
    assert choices(screen, "Choose a colour") == {
        "red": "<Enter>",
        "green": "<Down><Enter>",
        "blue": "<Down><Down><Enter>",
    }


def test_a_curses_menu_gets_the_arrows_that_it_asked_for():
    screen = f"\x1b[?1h{HIDE}Deploy where?\n\n  staging\n  \x1b[7mproduction\x1b[m\n"
    assert choices(screen) == {"staging": r"\eOA<Enter>", "production": "<Enter>"}


def test_buttons_side_by_side_are_told_apart_by_their_background():
    screen = f"{HIDE}┃  \x1b[43m Once \x1b[m  Always   Reject          ⇆ select  enter confirm"
    assert choices(screen) == {
        "Once": "<Enter>",
        "Always": "<Right><Enter>",
        "Reject": "<Right><Right><Enter>",
    }


@pytest.mark.parametrize(
    ("screen", "wanted"),
    [
        ("Use the defaults? [Y/n] \nProject name: ", "Project name:"),
        ("Use the defaults? [Y/n] \nGood.\nProject name [app]: ", "Project name [app]:"),
        ("Use the defaults? [Y/n]\n> ", "Use the defaults? [Y/n]"),
    ],
)
def test_a_prompt_with_words_replaces_the_question_above_it(screen, wanted):
    emulator = showing(screen)
    assert read_question(emulator, emulator.display()).text == wanted


@pytest.mark.parametrize(
    ("text", "is_secret"),
    [
        ("? What's your password?", True),
        ("? Passwort eingeben", True),
        ("? ¿Cuál es tu contraseña?", True),
        ("? 请输入密码", True),
        ("? Paste your API key", True),
        ("? Say the word ****", True),
        ("? Password length?", False),
        ("? Your passport number", False),
    ],
)
def test_a_field_that_the_program_draws_is_secret_by_its_words_or_its_mask(text, is_secret):
    assert asks_for_a_secret(text, [text]) is is_secret


@pytest.mark.parametrize(
    ("screen", "question"),
    [
        ("? Note " + "字" * 36 + "\n字", "? Note " + "字" * 36 + " 字"),
        ("? Note " + "x" * 73 + "\n? Name ", "? Name"),
    ],
)
def test_a_question_holds_the_rows_that_its_own_field_wraps_onto(screen, question):
    emulator = showing(screen)
    assert read_question(emulator, emulator.display()).text == question
