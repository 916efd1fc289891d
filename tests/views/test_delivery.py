"""An answer arrives as it was given: `send` and the views' own call, at real prompt libraries."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from harness import tool
from views import askers
from views.askers import ask, prompt
from watchrun.runs.home import Home
from watchrun.runs.mirror import ScreenMirror
from watchrun.sensors.waits.questions import is_same_question
from watchrun.sensors.waits.widgets import has_switches, takes_other_row
from watchrun.system.line_mode import Reading
from watchrun.terminal.emulator import Emulator
from watchrun.views.live.field import soon
from watchrun.views.live.hiding import hides_typing
from watchrun.views.live.typing_in import AnswerRequest, send

MENUS = {
    "questionary": "q.select('Where?', ['dev', q.Separator(), q.Choice('qa', disabled='down'),"
    " 'staging', 'production']).ask()",
    "questionary by number": "q.rawselect('Where?', ['dev', q.Separator(), 'staging',"
    " 'production']).ask()",
    "InquirerPy": "i.select('Where?', ['dev', Separator(), 'staging', 'production']).execute()",
    "inquirer": "p.select({message: 'Where?', choices: ['dev', new p.Separator(),"
    " {value: 'qa', disabled: true}, 'staging', new p.Separator('Live'), 'production']})",
    "clack": "c.select({message: 'Where?', options: [{value: 'dev'}, {value: 'qa', disabled: true},"
    " {value: 'staging', hint: 'nearly live'}, {value: 'production'}]})",
}
# Each is followed by a field, which would take whatever was left of the answer.
CONFIRMS = {
    "questionary": ("q.confirm('Go?', default=False).ask()", "q.text('Name').ask()"),
    "InquirerPy": ("i.confirm('Go?').execute()", "i.text('Name').execute()"),
    "inquirer": ("p.confirm({message: 'Go?', default: false})", "p.input({message: 'Name'})"),
    "clack": ("c.confirm({message: 'Go?', initialValue: false})", "c.text({message: 'Name'})"),
}
PASSWORDS = {
    "questionary": "q.password('パスワードを入力してください').ask()",
    "InquirerPy": "i.secret('Quel est votre mot de passe ?').execute()",
    "inquirer": "p.password({message: 'Say the word'})",
    "clack": "c.password({message: 'Введите пароль'})",
}


def each_of(table):
    return pytest.mark.parametrize("calls", table.values(), ids=table)


def answer(box, asked, **fields):
    run = box.status()
    request = AnswerRequest(run["generation"], prompt=asked["id"], **fields)
    return send(Home(box.home), run["id"], request)


@each_of(MENUS)
def test_a_choice_past_a_separator_or_a_disabled_row_is_the_one_that_arrives(box, calls):
    ask(box, calls)
    asked = prompt(box)
    assert (asked["choices"], asked["keys"]) == (["dev", "staging", "production"], [])
    assert "Where?" in asked["text"]
    box.tell("send", "--choice", "staging", "--if-prompt", asked["id"])
    assert box.until_lines("heard") == ["staging"]


def test_a_row_that_the_pointer_skips_is_refused_and_a_label_may_be_typed(box):
    ask(box, "q.select('Where?', ['dev', q.Separator('Live'), 'production', 'other']).ask()")
    asked = prompt(box)
    assert "not on offer" in answer(box, asked, choice="moon").message
    outcome = answer(box, asked, choice="Live")
    assert not outcome.done and "does not stop on" in outcome.message
    assert answer(box, prompt(box, after=asked), text="Production", enter=True).done
    assert box.until_lines("heard") == ["production"]


def test_of_two_choices_at_once_one_arrives_and_the_other_is_refused(box):
    menu = "q.select('Where?', ['dev', 'qa', 'staging', 'production', 'other']).ask()"
    ask(box, menu, menu)
    asked, labels = prompt(box), ["staging", "production"]
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda label: answer(box, asked, choice=label), labels))
    won = [label for label, outcome in zip(labels, outcomes, strict=True) if outcome.done]
    assert len(won) == 1 and box.until_lines("heard") == won


@each_of(CONFIRMS)
def test_nothing_of_a_yes_is_left_for_the_next_question(box, calls):
    ask(box, *calls)
    asked = prompt(box)
    assert asked["choices"] == ["Yes", "No"]
    box.tell("send", "yes", "--enter")
    following = prompt(box, after=asked)
    assert following["text"].endswith("Name") and not following["secret"]
    assert answer(box, following, text="x", enter=True).done
    assert [line.lower() for line in box.until_lines("heard", 2)] == ["true", "x"]


@pytest.mark.parametrize("library", ["questionary", "inquirer"])
def test_a_known_answer_has_its_enter_only_where_that_is_needed(box, library):
    ask(box, *CONFIRMS[library], flags=("--answer", r"Go\?.*\)$=y<Enter>"))
    asked = box.until(lambda run: "Name" in (run["prompt"] or {}).get("text", ""))["prompt"]
    assert answer(box, asked, text="Ada", enter=True).done
    assert [line.lower() for line in box.until_lines("heard", 2)] == ["true", "ada"]
    assert box.kinds().count("answered") == 1


def test_a_shell_that_echoes_one_key_and_goes_on_in_silence_gets_no_more(box):
    script = "read -n1 -p 'Go? ' a; cat fifo; read -p 'Name: ' b; echo $a,$b >heard"
    box.detach('mkfifo fifo; exec bash -c "$SCRIPT"', SCRIPT=script)
    asked = prompt(box)
    assert b"only the first key" in box.watchrun("send", "job", "yes", "--enter").stderr
    box.release()
    assert answer(box, prompt(box, after=asked), text="Ada", enter=True).done
    assert box.until_lines("heard") == ["y,Ada"]


@each_of(PASSWORDS)
def test_a_librarys_password_prompt_is_secret(box, calls):
    ask(box, calls)
    asked = prompt(box)
    assert asked["secret"]
    assert answer(box, asked, text=askers.SECRET, enter=True).done
    assert box.until_lines("heard") == [askers.SECRET]


def test_a_question_that_got_a_bare_enter_is_not_offered_again(box):
    box.detach("input('Use the defaults? [Y/n] '); input()", python=True)
    asked = prompt(box)
    assert answer(box, asked, enter=True).done
    following = prompt(box, after=asked)
    assert (following["text"], following["choices"]) == ("", [])


def test_a_restart_leaves_nothing_of_the_question_that_it_ended(box):
    menu = "p.select({message: 'Env', choices: ['prod', 'dev']})"
    ask(box, menu, "p.select({message: 'Act', choices: ['wipe', 'keep']})")
    first = prompt(box)
    assert answer(box, first, choice="dev").done
    second = prompt(box, after=first)
    box.tell("restart")
    again = prompt(box, after=second)
    assert (again["text"], again["choices"]) == (first["text"], first["choices"])


def test_a_restart_leaves_no_mode_of_the_program_that_it_ended(box):
    hides = r"printf '\033[?1049h\033[?25lSure? [y/N] '"
    box.detach(f"if [ $WATCHRUN_ATTEMPT = 1 ]; then {hides}; else printf 'Name: '; fi; read a")
    first = prompt(box)
    box.tell("restart")
    again = prompt(box, after=first)
    assert (again["text"], again["choices"]) == ("Name:", [])


LONG = "This deletes the production database and all its backups, in every region. Go ahead now?"
LONG_QUESTIONS = {
    "questionary": f"q.confirm({LONG!r}).ask()",
    "InquirerPy's filter": f"i.fuzzy({LONG!r}, ['a', 'b']).execute()",
    "inquirer": f"p.select({{message: {LONG!r}, choices: ['a', 'b']}})",
    "clack": f"c.confirm({{message: {LONG!r}}})",
    "clack's field": f"c.text({{message: {LONG!r}, placeholder: 'why'}})",
    "the terminal": f"input({LONG!r} + '\\n> ')",
}


@each_of(LONG_QUESTIONS)
def test_a_question_that_wraps_is_shown_whole(box, calls):
    ask(box, calls)
    assert prompt(box)["text"].removeprefix("? ").removesuffix(" (Y/n)") == LONG


def test_tick_boxes_under_a_question_that_wraps_take_no_text(box):
    ask(box, f"q.checkbox({LONG!r}, ['alpha', 'beta']).ask()")
    assert "takes no text" in answer(box, prompt(box), text="alpha", enter=True).message


def test_a_row_is_picked_though_it_gains_a_description_under_the_pointer(box):
    box.detach(askers.DESCRIBES_ITS_ROW, python=True)
    assert answer(box, prompt(box), choice="blue").done
    assert box.until_lines("heard") == ["blue"]


def test_a_label_that_begins_with_a_sign_is_no_pointer(box):
    ask(box, "q.select('Users?', ['< 10', '> 10', '> 100']).ask()")
    asked = prompt(box)
    assert asked["choices"] == ["< 10", "> 10", "> 100"]
    assert answer(box, asked, choice="> 10").done
    assert box.until_lines("heard") == ["> 10"]


def test_a_tab_is_refused_at_an_empty_line_editor(box):
    box.detach("exec bash -c 'read -e -p \"Name: \" a'")
    assert "take a tab" in answer(box, prompt(box), text="a\tb", enter=True).message


def test_send_says_that_a_paused_run_has_not_read_it(box):
    box.detach("read a; echo $a >heard")
    box.tell("pause")
    assert b"is paused" in box.watchrun("send", "job", "Ada", "--enter").stderr
    box.tell("resume")
    assert box.until_lines("heard") == ["Ada"]


ONE_KEY_THEN_A_LINE = "read -n1 -p 'Backup? [y/n] ' a; read -p 'Name: ' b; echo $a,$b >heard"


def test_a_paused_run_gets_no_answer_whose_effect_must_be_seen(box):
    box.detach('exec bash -c "$SCRIPT"', SCRIPT=ONE_KEY_THEN_A_LINE)
    prompt(box)
    box.tell("pause")
    assert b"nothing was typed" in box.watchrun("send", "job", "yes", "--enter").stderr


def test_the_echo_of_a_key_that_nobody_has_read_brings_no_more(box):
    box.detach('exec bash -c "$SCRIPT"', SCRIPT=ONE_KEY_THEN_A_LINE)
    asked, worker = prompt(box), psutil.Process(box.status()["pids"]["worker"])
    worker.suspend()
    assert b"has not read it" in box.watchrun("send", "job", "yes", "--enter").stderr
    worker.resume()
    assert answer(box, prompt(box, after=asked), text="Ada", enter=True).done
    assert box.until_lines("heard") == ["y,Ada"]


def test_a_choice_by_its_key_is_no_failure_if_it_ends_the_run(box):
    box.detach("exec bash -c 'read -n1 -p \"Go? [y/n] \" a; echo $a >heard'")
    prompt(box)
    box.tell("send", "--choice", "n")
    assert box.until_lines("heard") == ["n"]


def test_a_long_line_arrives_whole_at_a_line_editor(box):
    box.detach("import readline; print(input('Text: '), file=open('heard', 'a'))", python=True)
    assert answer(box, prompt(box), text="ก" * 1500, enter=True).done
    assert box.until_lines("heard") == ["ก" * 1500]


def test_a_key_that_follows_another_is_refused_at_the_next_question(box):
    box.detach(askers.ASKS_FOR_ONE_KEY, python=True)
    asked = prompt(box)
    assert answer(box, asked, text=" ").done
    prompt(box, after=asked)
    request = AnswerRequest(box.status()["generation"], " ", question=asked["text"])
    assert send(Home(box.home), 1, request).stale


TICK_BOXES = {
    "questionary": "q.checkbox('Delete', ['alpha', 'beta']).ask()",
    "InquirerPy": "i.checkbox('Delete', ['alpha', 'beta']).execute()",
    "inquirer": "p.checkbox({message: 'Delete', choices: ['alpha', 'beta']})",
    "clack": "c.multiselect({message: 'Delete', options: [{value: 'alpha'}, {value: 'beta'}]})",
}
FIELDS = {
    "a default": "q.text('Branch', default='main').ask()",
    "a default in a frame": "c.text({message: 'Branch', initialValue: 'main'})",
    "a placeholder that begins alike": "new e.Input({message: 'Branch', initial: 'demo'}).run()",
    "a list by number": "i.rawlist('Branch', ['prod', 'staging', 'dev']).execute()",
    "a list to filter": "p.search({message: 'Branch', source: (text) =>"
    " ['dev-eu', 'dev', 'prod'].filter((it) => it.includes(text ?? ''))})",
    "a mask with no warning": "c.password({message: 'Enter value'})",
}


@each_of(TICK_BOXES)
def test_text_at_tick_boxes_is_refused_before_any_key(box, calls):
    ask(box, calls)
    asked = prompt(box)
    assert "takes no text" in answer(box, asked, text="beta", enter=True).message
    assert b"takes no text" in box.watchrun("send", "job", "alpha", "--enter").stderr
    assert answer(box, asked, text=" ").done  # no key has spent the id


@each_of(FIELDS)
def test_text_arrives_as_it_was_meant(box, calls):
    ask(box, calls)
    assert answer(box, prompt(box), text="dev", enter=True).done
    assert box.until_lines("heard") == ["dev"]


RETRIES = {
    "a mask": "c.password({message: 'Password', validate: (it) => it[5] ? undefined : 'Short'})",
    "nothing shown": "p.password({message: 'Password', validate: (it) => it.length > 5})",
    "a Ctrl-E that stops short": "e.invisible({message: 'Password', validate: (it) => !!it[5]})",
}


@each_of(RETRIES)
def test_an_answer_does_not_join_one_that_was_rejected(box, calls):
    ask(box, calls)
    asked = prompt(box)
    assert answer(box, asked, text="abc", enter=True).done
    assert answer(box, prompt(box, after=asked), text="longenough", enter=True).done
    assert box.until_lines("heard") == ["longenough"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\n\n"])
def test_a_line_end_after_the_text_is_no_second_enter(box, end):
    box.detach('printf "Name: "; read a; printf "Place: "; read b; echo "$a,$b" >heard')
    asked = prompt(box)
    box.tell("send", f"Ada{end}", "--enter")
    prompt(box, after=asked)
    box.tell("send", "London", "--enter")
    assert box.until_lines("heard") == ["Ada,London"]


@pytest.mark.parametrize("kind", ["input", "password"])
def test_two_lines_are_refused_at_a_field_of_one(box, kind):
    ask(box, f"p.{kind}({{message: 'Token'}})")
    prompt(box)
    assert b"nothing was typed" in box.watchrun("send", "job", "one\ntwo", "--enter").stderr
    box.tell("send", "three\n", "--enter")
    assert box.until_lines("heard") == ["three"]


@pytest.mark.parametrize(
    ("call", "text"),
    [
        ("i.number('Rate', float_allowed=True).execute()", "0.5"),
        ("i.number('Count').execute()", "1.5"),
        ("q.text('Name').ask()", "Ada\tLovelace"),
    ],
)
def test_an_answer_that_the_field_would_alter_is_refused(box, call, text):
    ask(box, call)
    assert not answer(box, prompt(box), text=text, enter=True).done
    assert not box.lines("heard")


def test_a_decimal_arrives_at_a_field_of_text(box):
    ask(box, "q.text('Rate').ask()")
    assert answer(box, prompt(box), text="-0.5", enter=True).done
    assert box.until_lines("heard") == ["-0.5"]


def test_spaces_around_a_known_answer_are_not_typed(box):
    ask(box, "q.confirm('Go?').ask()")
    assert answer(box, prompt(box), text=" no", enter=True).done
    assert box.until_lines("heard") == ["False"]


LONG_RETRIES = {
    "questionary": "q.text('URL', validate=lambda it: len(it) < 9).ask()",
    "questionary's password": "q.password('Password', validate=lambda it: len(it) < 9).ask()",
    "InquirerPy": "i.text('URL', validate=lambda it: len(it) < 9).execute()",
    "inquirer": "p.input({message: 'URL', validate: (it) => it.length < 9})",
    "clack": "c.text({message: 'URL', validate: (it) => (it.length < 9 ? undefined : 'Long')})",
    "clack's password": "c.password({message: 'Password',"
    " validate: (it) => (it.length < 9 ? undefined : 'Long')})",
    "enquirer": "new e.Input({message: 'URL', validate: (it) => it.length < 9}).run()",
}


@each_of(LONG_RETRIES)
def test_an_answer_does_not_join_a_rejected_one_that_wraps(box, calls):
    ask(box, calls)
    asked = prompt(box)
    box.tell("send", "example.org/" * 25, "--enter")
    assert prompt(box, after=asked)["secret"] == ("password" in calls)
    box.tell("send", "short", "--enter")
    assert box.until_lines("heard") == ["short"]


def test_text_replaces_a_default_that_an_editor_wraps(box):
    ask(
        box, "q and __import__('prompt_toolkit').prompt('Note: ', default='a long one ' * 29 + 'x')"
    )
    prompt(box)
    box.tell("send", "short", "--enter")
    assert box.until_lines("heard") == ["short"]


def test_enter_does_not_follow_text_that_has_joined_what_is_after_the_cursor(box):
    ask(box, "i.number('Rate', float_allowed=True, default=1.5).execute()")
    assert "other text as well" in answer(box, prompt(box), text="3", enter=True).message
    assert not box.lines("heard")


def test_enter_may_follow_a_backspace_in_a_field(box):
    ask(box, FIELDS["a default"])
    asked = prompt(box)
    assert answer(box, asked, text="\x7f").done
    request = AnswerRequest(box.status()["generation"], "\r", question=asked["text"])
    assert send(Home(box.home), 1, request).done
    assert box.until_lines("heard") == ["mai"]


def test_a_label_is_not_taken_for_the_key_of_another(box):
    options = "[{value: 'd', label: 'Deploy'}, {value: 'r', label: 'Delete all'}]"
    ask(box, f"c.selectKey({{message: 'Do', options: {options}}})")
    asked = prompt(box)
    assert "listed keys" in answer(box, asked, text="Delete all", enter=True).message
    assert answer(box, asked, text="r", enter=True).done
    assert box.until_lines("heard") == ["r"]


def test_a_label_is_told_from_one_that_differs_in_case(box):
    ask(box, "q.select('Where?', ['dev', 'Dev']).ask()")
    assert answer(box, prompt(box), text="Dev", enter=True).done
    assert box.until_lines("heard") == ["Dev"]


def test_a_digit_that_is_not_in_a_menu_is_refused(box):
    ask(box, "q.select('Cores?', ['4', '2', '1', '8']).ask()")
    assert "none of the choices" in answer(box, prompt(box), text="3", enter=True).message


def test_words_that_are_no_choice_are_not_taken_for_their_first_letter(box):
    ask(box, CONFIRMS["questionary"][0])
    asked = prompt(box)
    assert "none of the choices" in answer(box, asked, text="yikes, no", enter=True).message
    assert answer(box, asked, text="no", enter=True).done
    assert box.until_lines("heard") == ["False"]


@pytest.mark.parametrize(
    ("flags", "whole", "taken"),
    [("-n1", False, "d"), ("-n2", False, "da"), ("-n4", True, "data"), ("-s -n9", True, "data")],
)
def test_a_field_of_so_many_keys_leaves_none_for_the_next_question(box, flags, whole, taken):
    script = f"read {flags} -p 'Drive: ' a; echo; read -p 'Label: ' b; echo $a,$b >heard"
    box.detach('exec bash -c "$SCRIPT"', SCRIPT=script)
    asked = prompt(box)
    assert answer(box, asked, text="data", enter=True).done == whole
    assert answer(box, prompt(box, after=asked), text="x", enter=True).done
    assert box.until_lines("heard") == [f"{taken},x"]


def test_enter_does_not_follow_text_that_the_screen_did_not_show(box):
    box.detach(askers.TAKES_ONLY_DIGITS, python=True)
    assert "Enter was not pressed" in answer(box, prompt(box), text="12 or so", enter=True).message
    assert not box.lines("heard")


def test_enter_does_not_follow_text_at_a_widget_that_is_not_known(box):
    box.detach(askers.TAKES_ONLY_DIGITS.replace("How many? ", r"\033[?25l* 1\r\n  2"), python=True)
    prompt(box)
    assert b"Enter was not pressed" in box.watchrun("send", "job", "two", "--enter").stderr
    assert not box.lines("heard")


LEAVE_AT_ONE_KEY = {
    "less": "seq 500 | less",
    "less in place": "seq 500 | less -X",
    "less at the end": "seq 5 | less",
    "more": "seq 500 >long; more long",
    "any key": "read -rsn1 -p 'Press any key to continue'; echo",
}


@pytest.mark.parametrize("text", ["q", "quit"])
@each_of(LEAVE_AT_ONE_KEY)
def test_a_program_that_leaves_at_one_key_passes_nothing_on(box, calls, text):
    tool("less")
    script = f"{calls}; read -p 'Name: ' name; echo \"[$name]\" >heard"
    box.detach('exec bash -c "$SCRIPT"', SCRIPT=script, TERM="xterm-256color")
    asked = prompt(box)
    assert not asked["secret"]
    refusal = box.watchrun("send", "job", text, "--enter").stderr
    assert text == "q" or b"only the first key" in refusal
    prompt(box, after=asked)
    box.tell("send", "Ada", "--enter")
    assert box.until_lines("heard") == ["[Ada]"]


def test_a_pager_takes_a_whole_command(box):
    box.detach(f"seq 500 | {tool('less')}", TERM="xterm-256color")
    prompt(box)
    box.tell("send", "/333", "--enter")
    with ScreenMirror(Home(box.home).find("job")) as screen:
        assert soon(lambda: screen.current().display()[0] == "333", 20)


@pytest.mark.parametrize(("text", "heard"), [("prod", []), ("dev", ["dev"])])
def test_enter_takes_no_other_row_of_a_list_that_the_text_filters(box, text, heard):
    ask(box, "new e.AutoComplete({message: 'Env', choices: ['prod-eu', 'prod', 'dev']}).run()")
    assert answer(box, prompt(box), text=text, enter=True).done == bool(heard)
    assert (box.until_lines if heard else box.lines)("heard") == heard


@pytest.mark.parametrize("old", ["main", "nosuch"])
def test_text_replaces_what_a_librarys_filter_holds(box, old):
    ask(box, f"i.fuzzy('Branch', ['main', 'develop', 'release'], default='{old}').execute()")
    asked = prompt(box)
    assert asked["text"] == "? Branch"
    assert "only filters" in answer(box, asked, text="dev", enter=True).message
    box.tell("send", "develop", "--enter")
    assert box.until_lines("heard") == ["develop"]


def test_text_is_picked_from_several_matches_of_a_librarys_filter(box):
    ask(box, "i.fuzzy('Branch', ['main-old', 'main', 'dev'], default='dev').execute()")
    assert answer(box, prompt(box), text="main", enter=True).done
    assert box.until_lines("heard") == ["main"]


@pytest.mark.parametrize(("pointer", "takes_other"), [(0, False), (1, True)])
def test_enter_takes_the_match_that_has_the_pointer(pointer, takes_other):
    rows = [f"{'>' if n == pointer else ' '} {it}" for n, it in enumerate(["main", "main-old"])]
    screen = screen_of("\n".join(["> main", "  2/3", *rows]) + "\x1b[1;7H")
    assert takes_other_row(screen, "main") == takes_other


@pytest.mark.parametrize("flags", ["", "--reverse", "--height 8"])
def test_text_replaces_what_fzfs_filter_holds(box, flags):
    script = f"printf '%s\\n' main release release-main | {tool('fzf')} -q rel {flags} >heard"
    box.detach(script, TERM="xterm-256color", LANG="C.UTF-8")
    prompt(box)
    for text in "rele", "nosuch":
        assert b"only filters" in box.watchrun("send", "job", text, "--enter").stderr
    box.tell("send", "main", "--enter")
    assert box.until_lines("heard") == ["main"]


@pytest.mark.parametrize(
    "drawn", ["react-dom is old\nPackage: react", "Name: react\n5 letters\x1b[A"]
)
def test_other_rows_beside_a_field_are_no_matches(drawn):
    assert not takes_other_row(screen_of(drawn), "react")


def screen_of(drawn):
    screen = Emulator()
    screen.feed(drawn.replace("\n", "\r\n").encode())
    return screen


@pytest.mark.parametrize(
    ("drawn", "switches"),
    [
        ("\x1b[?25l? Show the password? › no / yes", True),
        ("[?] Pick:\n > [X] prod\n   [ ] staging\n", True),
        ("\x1b[?25l? Pick ›\nInstructions:\n  Toggle with space\n\n◯  a1\n◯  b1", True),
        ("? Path › a / b", False),
        ("☐ Read it\n☐ Mend it\n> ", False),
        ("Which?\n[x] one\n[ ] two\nName: ", False),
    ],
)
def test_a_toggle_takes_no_text_and_a_field_under_a_list_does(drawn, switches):
    assert has_switches(screen_of(drawn)) == switches


@pytest.mark.parametrize(
    ("drawn", "reading", "hides"),
    [
        ("Code: ", Reading(is_bare=True), True),
        ("Code: ", Reading(), False),
        ("Code: ", Reading(by_line=True), True),
        ("Code: ", Reading(by_line=True, echoes=True), False),
        ("? Stripe live key ", Reading(), True),
        ("? Press any key ", Reading(), False),
        ("? Passphrase ******\n? Again ", Reading(), True),
        ("? Mail a@example.org\n? Again ", Reading(), False),
        ("99\n:", Reading(is_bare=True), False),
    ],
)
def test_a_secret_is_told_from_the_screen_and_the_terminal(drawn, reading, hides):
    assert hides_typing(screen_of(drawn), reading) == hides


def test_a_hint_that_follows_the_pointer_is_no_new_question():
    assert is_same_question("? Env › - Use arrow-keys.", "? Env › - This option is disabled")
