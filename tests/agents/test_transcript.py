"""`logs --text`, on the ways in which programs paint."""

from watchrun.core.stored.records import Kind, Record, pack_size
from watchrun.views.printed.readable import Transcript

WORDS = ["alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "yew"]


def transcript(frames, every=0.1):
    reader = Transcript()
    reader.feed(Record(Kind.RESIZE, 0, pack_size(8, 30)))
    for number, frame in enumerate(frames):
        reader.feed(Record(Kind.TERMINAL, number * every, frame.encode()))
    reader.finish()
    return [text for _, text in reader.take()]


def painted(*rows):
    return "".join(f"\x1b[{row};1H{text}\x1b[K" for row, text in enumerate(rows, 1))


def test_plain_output_comes_out_whole_with_its_repeats():
    lines = ["ALTER TABLE"] * 50 + [f"row {n}" for n in range(5000)] + ["wrapped " * 9 + "line"]
    text = "".join(f"{line}\r\n" for line in lines)
    assert transcript([text]) == lines
    assert transcript(text[at : at + 37] for at in range(0, len(text), 37)) == lines


def test_what_each_attempt_says_is_kept_though_it_is_the_same():
    reader = Transcript()
    for at in range(3):
        reader.feed(Record(Kind.ATTEMPT, at))
        reader.feed(Record(Kind.TERMINAL, at, b"starting\r\nSure? "))
    reader.finish()
    assert [text for _, text in reader.take()] == ["starting", "Sure?"] * 3


def test_words_placed_one_by_one_make_a_line_and_a_spinner_leaves_nothing():
    frames = ["\x1b[?1049h"]
    for tick in range(60):
        word = f"\x1b[1;{1 + tick // 2 * 6}H{WORDS[tick // 2]}" if tick < 6 else ""
        frames.append(f"{word}\x1b[5;1H{'◐◓◑◒'[tick % 4]} Working ({tick // 10}s)")
    assert transcript([*frames, "\x1b[5;1H\x1b[K"]) == ["alder birch cedar"]


def test_scrolling_by_repainting_gives_each_line_once_and_the_footer_once():
    frames = [painted(*WORDS[top : top + 4], "╭──────╮", "│ > type │") for top in range(8)]
    for every in (0.1, 2):
        lines = transcript(frames, every)
        assert [line for line in lines if line in WORDS] == WORDS
        assert [line for line in lines if line not in WORDS] == [" > type"]


def test_a_menu_is_kept_and_what_it_hid_is_not_repeated():
    page = painted("alder", "birch", "cedar")
    frames = [page, painted("alder", "Allow it?", "1. Yes"), page, "\x1b[2J", page]
    assert transcript(frames, 2) == ["alder", "birch", "cedar", "Allow it?", "1. Yes"]


def test_the_last_screen_is_kept_when_the_program_leaves_it():
    frames = ["before\r\n", "\x1b[?1049h" + painted("answer"), "\x1b[?1049lafter\r\n"]
    assert transcript(frames) == ["before", "answer", "after"]


def test_the_command(box):
    box.finish(r"printf '10%%\r\033[31m100%%\033[0m\n\033]0;title\007done\n'")
    assert box.tell("logs", "--text") == "100%\ndone\n"
    assert box.tell("logs", "--text", "-t", "-f").split()[1::2] == ["100%", "done"]
