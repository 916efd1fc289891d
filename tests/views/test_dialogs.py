"""Answers to the real whiptail and dialog."""

import pytest

from harness import tool
from views.askers import SECRET, prompt

pytestmark = pytest.mark.parametrize("program", ["whiptail", "dialog"])


def show(box, program, words):
    script = f'{tool(program)} {words} 2>said; echo "$?:$(cat said)" >heard'
    box.detach(script, LANG="C.UTF-8", TERM="xterm-256color")
    return prompt(box)


def refusal(box, text):
    return box.watchrun("send", "job", text, "--enter").stderr.decode()


def test_the_button_that_is_named_is_the_one_that_is_pressed(box, program):
    asked = show(box, program, "--title Files --yesno 'Delete all?' 8 40")
    assert (asked["text"], asked["choices"]) == ("Files: Delete all?", ["Yes", "No"])
    assert "none of the choices" in refusal(box, "yesterday's only")
    box.tell("send", "No", "--enter")
    assert box.until_lines("heard") == ["1:"]


def test_text_replaces_the_default(box, program):
    asked = show(box, program, "--inputbox Host 8 40 localhost")
    assert (asked["text"], asked["choices"], asked["secret"]) == ("Host", [], False)
    box.tell("send", "db1", "--enter")
    assert box.until_lines("heard") == ["0:db1"]


def test_a_password_is_secret(box, program):
    assert show(box, program, "--passwordbox Password 8 40")["secret"]
    box.tell("send", SECRET, "--enter")
    assert box.until_lines("heard") == [f"0:{SECRET}"]


def test_a_password_is_secret_if_only_the_title_says_so(box, program):
    assert show(box, program, "--title Password --passwordbox 'for root' 8 40")["secret"]


def test_text_replaces_the_default_in_every_style(box, program):
    style = {"whiptail": "--fb", "dialog": "--no-lines"}[program]
    assert show(box, program, f"{style} --inputbox Host 12 40 localhost")["text"] == "Host"
    box.tell("send", "db1", "--enter")
    assert box.until_lines("heard") == ["0:db1"]


def test_a_button_is_pressed_in_every_style(box, program):
    style = {"whiptail": "--fb", "dialog": "--ascii-lines"}[program]
    assert show(box, program, f"{style} --yesno Sure 12 40")["choices"] == ["Yes", "No"]
    box.tell("send", "No", "--enter")
    assert box.until_lines("heard") == ["1:"]


def test_text_at_a_list_is_refused_before_any_key(box, program):
    assert show(box, program, "--menu Where 12 40 3 1 Live 2 Test 3 Local")["text"] == "Where"
    assert "nothing was typed" in refusal(box, "Local")
    box.tell("send", "--keys", r"\eOB<Enter>")
    assert box.until_lines("heard") == ["0:2"]
