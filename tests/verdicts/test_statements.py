"""What a worker has said: where it came from, what outlasts it, and its cost as it is printed."""

import pytest

from scene import RAW, Scene, word
from watchrun.core.declared import Declared, hear, read_cost
from watchrun.core.policy import Meaning, Rule
from watchrun.core.stored.samples import On
from watchrun.system.readers import runs_what_is_typed

LIMIT = "Usage limit reached, try again in 2 hours\n"


def waiting(*rules):
    return Scene(rules=rules).blocked_on(On.TERMINAL).write("worked\n").wait(3)


@pytest.mark.parametrize(
    ("act", "origin"),
    [
        (lambda: waiting().write(LIMIT), "guessed"),
        (lambda: waiting(Rule("^Usage", Meaning.LIMIT)).write(LIMIT), "described"),
        (lambda: waiting().write(LIMIT).wait(0.2).say("TURN=error"), "declared"),
        (lambda: waiting().say("LIMIT=no more").wait(0.2).write(LIMIT), "declared"),
    ],
)
def test_a_limit_is_as_sure_as_the_surest_word_of_it_and_keeps_its_reset(act, origin):
    said = act().wait(3).verdict.said
    assert (said.cue, said.origin, said.until is not None) == ("limit", origin, True)


def test_a_turn_that_ends_long_after_a_limit_has_got_past_it():
    assert waiting().say("LIMIT=x").wait(0.1).say("TURN=done").wait(3).verdict.said.cue == "limit"
    assert waiting().say("LIMIT=x").wait(30).say("TURN=done").wait(3).verdict.said.cue == "done"


def test_a_turn_that_ends_between_a_key_and_a_pause_is_still_over():
    scene = waiting().wait(0.5).key().wait(0.1)
    scene.sample = {"held": "paused"}
    scene.wait(1).sample = {}
    scene.declared = hear(scene.declared, b"TURN=done", 3.6)
    assert scene.wait(4).verdict.said.cue == "done"


@pytest.mark.parametrize(
    "work", ["\x1b[H\x1b[2Jworking on {}\n", "\x1b[2H\x1b[KWorking", "\x1b[2H\x1b[K"]
)
def test_a_turn_ends_again_when_its_line_comes_back_to_the_same_place(work):
    scene = Scene(rules=(Rule(r"^Done\.", Meaning.TURN_DONE),)).blocked_on(On.TERMINAL)
    scene.write("started\n")
    for turn in range(3):
        scene.wait(0.6).write(work.format(word(turn))).wait(3).write("\x1b[2H\x1b[KDone.\n").wait(3)
        assert scene.verdict.said.cue == "done"
        scene.key()


def test_a_repaint_of_an_old_line_ends_no_turn():
    scene = (
        Scene(rules=(Rule(r"^Done\.", Meaning.TURN_DONE),)).write("worked\nDone.\n").wait(3).key()
    )
    scene.play(lambda n: f"\x1b[H\x1b[2Jworked\nDone.\nthinking {n}s\n", 6)
    assert all(verdict.said is None for verdict in scene.verdicts[4:])


def test_a_question_that_comes_before_the_next_sample_is_still_a_later_one():
    scene = waiting().wait(0.1).say("TURN=start").say("TURN=done").write("> ").wait(1.5)
    assert (
        scene.write("\nPush it?\nType yes to confirm.\n> ").wait(3).verdict.obstacle == "question"
    )


def test_a_limit_that_was_answered_does_not_hide_the_end_of_the_next_turn():
    scene = waiting(Rule("^Usage", Meaning.LIMIT), Rule("^Done", Meaning.TURN_DONE))
    scene.wait(0.1).write(LIMIT).wait(0.3).key().wait(0.3).write("\nDone\n")
    assert scene.wait(3).verdict.said.cue == "done"


def test_steps_take_back_a_limit():
    assert waiting().say("LIMIT=x").wait(5).say("STEP=read a file").wait(2).verdict.said is None


@pytest.mark.parametrize("message", ["TURN=done", "TURN=error", "LIMIT=no more"])
def test_late_notices_do_not_end_a_statement(message):
    scene = waiting().say(message).wait(5)
    said = scene.verdict.said
    scene.play(lambda n: f"notice {word(n)}\n", 3, every=1).wait(25)
    assert (scene.verdict.said.cue, scene.verdict.said.at) == (said.cue, said.at)


@pytest.mark.parametrize(("lines", "stands"), [(2, True), (8, False)])
def test_after_a_reset_a_notice_leaves_the_limit_standing_and_slow_work_does_not(lines, stands):
    scene = waiting().say("LIMIT=Usage limit reached, try again in 10 seconds").wait(15)
    assert scene.verdict.said.until
    scene.play(lambda n: f"{word(n)}\n", 4 * lines, every=4).wait(25)
    assert (scene.verdict.said is not None) is stands


def test_a_pause_just_after_a_notice_does_not_end_a_limit():
    scene = waiting().say("LIMIT=no more").wait(5)
    scene.play(lambda n: f"notice {word(n)}\n", 3, every=1)
    scene.sample = {"held": "paused"}
    scene.blocked_on(On.STOPPED).wait(2).sample = {}
    assert scene.blocked_on(On.TERMINAL).wait(25).verdict.said.cue == "limit"


def test_one_sample_that_finds_it_awake_neither_ends_a_limit_nor_makes_it_deaf():
    scene = waiting().say("LIMIT=no more").wait(5)
    assert scene.blocked_on(On.NOTHING).wait(1).verdict.obstacle is None
    scene.blocked_on(On.POLL).play(lambda n: f"notice {word(n)}\n", 3, every=1)
    assert scene.blocked_on(On.NOTHING).wait(1).blocked_on(On.POLL).wait(25).verdict.said


@pytest.mark.parametrize(("after", "obstacle"), [(0.5, "question"), (0.01, None)])
def test_a_second_prompt_before_the_first_look_is_a_later_question(after, obstacle):
    scene = waiting().wait(0.1).say("TURN=done").write("> ").wait(after).write("\nThe branch > ")
    assert scene.wait(4).verdict.obstacle == obstacle


def test_a_worker_that_goes_on_and_stops_listening_can_be_seen_to_hang():
    scene = waiting().say("TURN=done").wait(5).blocked_on(On.LOCK)
    assert scene.play(lambda n: f"{word(n)}\n", 3).wait(25).verdict.state == "stalled"


@pytest.mark.parametrize(
    ("first", "later", "obstacle"),
    [
        ("> ", "\nBranch to overwrite: ", "question"),
        ("> ", "\nReally delete it?\n> ", "question"),
        ("You: ", "\nName: ", "question"),
        ("You: ", "\nMay I force-push?\nYou: ", "question"),
        ("> ", "\nDelete them? Type anything to confirm\n> ", "question"),
        ("> ", "\nPress Enter to switch to paid credits\n", "question"),
        ("> ", "\nWhere to\n1. staging\n2. production\n> ", "question"),
        ("> ", "\nThe branch to overwrite:\n> ", "question"),
        ("\x1b[9H› \n  ? for shortcuts\x1b[9;3H", "\x1b[8H2. Added tests\x1b[9;3H", None),
        ("(Pdb) ", "", "question"),
        ("  1: keep     2: remove\n  3: quit     4: help\nWhich> ", "", "question"),
        ("> ", "\nSee https://example.com/?page=2\n> ", None),
        ("You: ", "\rAn update is ready\nYou: ", None),
        ("Shall I go on?\n> ", "^Z", None),
        ("[12:01] bot> ", "\r[12:02] bot> ", None),
        ("", "bot> ", None),
    ],
)
def test_a_later_question_is_in_the_way_and_its_own_prompt_is_not(first, later, obstacle):
    scene = waiting().blocked_on(On.POLL).say("TURN=start").say("TURN=done")
    scene.write(first).wait(4).write(later).wait(4)
    assert (scene.verdict.said.cue, scene.verdict.obstacle) == ("done", obstacle)


@pytest.mark.parametrize(("later", "obstacle"), [("You: ", None), ("Name: ", "question")])
def test_a_prompt_that_a_notice_landed_behind_is_still_its_own(later, obstacle):
    scene = waiting().blocked_on(On.POLL).wait(0.9).write("You: server is up\n").wait(0.2)
    scene.declared = hear(scene.declared, b"TURN=done", 3.85)  # it misses the sample of its lines
    assert scene.wait(4).write(later).wait(4).verdict.obstacle == obstacle


@pytest.mark.parametrize("notice", ["\nUpdate available:\n", "An update is ready"])
def test_a_notice_is_no_question_while_the_same_read_goes_on(notice):
    scene = waiting().say("TURN=start").say("TURN=done").write("You: ").wait(4).write(notice)
    assert (scene.wait(4).verdict.said.cue, scene.verdict.obstacle) == ("done", None)


@pytest.mark.parametrize(("prompt", "choices"), [("> ", 0), ("You: ", 0), ("Choose [1-2]: ", 2)])
def test_a_summary_in_a_numbered_list_is_no_menu(prompt, choices):
    scene = waiting().say("TURN=done").write(f"I changed:\n1. Split it\n2. Added tests\n{prompt}")
    assert len(scene.wait(4).verdict.prompt.choices) == choices


def test_only_a_worker_in_line_mode_can_be_seen_not_to_read():
    scene = waiting().blocked_on(On.SLEEP).say("TURN=done").wait(3)
    assert scene.verdict.obstacle == "deaf"
    scene.tty = RAW
    assert scene.wait(1).verdict.obstacle is None


@pytest.mark.parametrize(
    ("text", "cost"),
    [
        ("25.50.", 25.5), ("25.50...", 25.5), ("$3", 3), ("3.", 3), (".5", 0.5), ("0.004", 0.004),
        ("1,204.50,", 1204.5), ("1,204", 1204), ("0,750", 0.75), ("25,50 €", 25.5),
        ("1.204,50", 1204.5), ("1 204,50", 1204.5), ("1.234", 1.234), ("4e-05", 0.00004),
        ("-1", None), ("nan", None), ("1e999", None), ("...", None),
    ],
)  # fmt: skip
def test_a_cost_as_programs_print_it(text, cost):
    assert read_cost(text) == cost


@pytest.mark.parametrize(
    ("command", "runs"),
    [
        ("sh", True), ("bash --norc -i", True), ("zsh -l", True), ("bash -o vi", True),
        ("bash --rcfile my.rc", True), ("python3.13 -q", True), ("python -i agent.py", True),
        ("node", True), ("psql shop", True), ("vim notes", True), ("sh -c read", False),
        ("bash -ic claude", False), ("bash -eu agent.sh", False), ("python -u agent.py -i", False),
        ("python -m aider", False), ("python -s agent.py", False), ("node cli.js", False),
        ("python -i -c pass", True),
        ("bash -euo pipefail agent.sh", False), ("bun src", False), ("claude", False),
    ],
)  # fmt: skip
def test_which_programs_would_run_what_is_typed(command, runs):
    name, *arguments = command.split()
    assert runs_what_is_typed(name, arguments) is runs


@pytest.mark.parametrize(
    ("said", "wait", "cue"),
    [
        ("TURN=done", On.TERMINAL, "done"),
        ("TURN=done", On.POLL, "done"),
        ("LIMIT=x", On.TERMINAL, "limit"),
        ("LIMIT=x", On.POLL, None),
    ],
)
def test_a_server_that_never_stops_logging_does_not_reopen_a_reported_turn(said, wait, cue):
    scene = waiting().blocked_on(wait).say("TURN=start").wait(1).say(said).write("> ")
    for number in range(40):
        scene.wait(1).write(f'"GET /{word(number)}?since={number}" 200\n')
    assert (scene.verdict.said and scene.verdict.said.cue) == cue
    assert not scene.verdict.obstacle


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ("start start:a done", ("done", 1)),
        ("start done start:a start:b start:a", ("done", 2)),
        ("start start:a done done:a", ("done", 0)),
        ("start start:a done blocked start:a", ("done", 1)),
        ("start start:a done:a", ("working", 0)),
        ("start start:a done start done:a", ("working", 0)),
    ],
)
def test_a_subagent_is_the_background_of_a_turn_and_neither_starts_nor_ends_one(messages, expected):
    declared = Declared()
    for at, (turn, _, name) in enumerate(each.partition(":") for each in messages.split()):
        declared = hear(declared, f"TURN={turn}\nSUBAGENT={name}".encode(), 5.0 * at)
    assert (declared.said.cue, declared.said.background) == expected


def test_a_menu_is_in_the_way_before_its_question_has_been_read():
    scene = waiting().say("TURN=start").wait(1).say("TURN=done").blocked_on(On.POLL)
    scene.tty = RAW
    scene.write("Make this the default?\n❯ 1. Yes\n  2. No\n\x1b[?25l")
    for number in range(12):
        verdict = (
            scene.say(f"STATUS={number}")
            .write(f"\x1b7\x1b[1H{word(number)}\x1b8")
            .wait(0.3)
            .verdict
        )
        assert not verdict.said or verdict.obstacle or verdict.prompt.choices


@pytest.mark.parametrize(("then", "obstacle"), [("", None), ("y/n: ", "question")])
def test_an_error_with_a_question_mark_asks_nothing_by_itself(then, obstacle):
    scene = waiting().say("TURN=start").wait(1).say("TURN=done").write("> ").wait(3)
    scene.write(f"Traceback\nNameError: name 'totl' is not defined. Did you mean: 'total'?\n{then}")
    assert scene.wait(4).verdict.obstacle == obstacle


@pytest.mark.parametrize(
    ("late", "obstacle"),
    [
        ("\rSyncing 100%", None),
        ("[autosaved]", None),
        ("\nSaving history... done", None),
        ("\nPress any key", "question"),
        ("\nBranch", "question"),
        ("\nType a name... ", "question"),
        ("\nBranch:", "question"),
        ("\nDeploy [y/N]", "question"),
    ],
)
def test_a_status_with_no_newline_is_no_later_prompt(late, obstacle):
    scene = waiting().blocked_on(On.POLL).say("TURN=start").wait(1).say("TURN=done").write("> ")
    assert scene.wait(3).write(late).wait(4).verdict.obstacle == obstacle
