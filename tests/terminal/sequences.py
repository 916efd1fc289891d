"""Generated terminal output, and helpers that the emulator's tests share."""

from watchrun.terminal.emulator import Emulator

TEXT = ["a", "bc", "hello", "0123456789", " ", "é", "漢", "漢字", "😀", "x\u0301", "qx"]
CONTROLS = ["\r", "\n", "\r\n", "\b", "\t", "\x1bD", "\x1bE", "\x1bM", "\x1b7", "\x1b8"]
STYLES = [
    f"\x1b[{style}m"
    for style in (
        *("", "0", "1", "2", "22", "3;4", "4:3", "24", "7", "9", "31", "44", "39;49", "92;103"),
        *("38;5;208", "48;2;1;2;3", "38:2::4:5:6", "58:5:9"),
    )
]
MOVES = [f"\x1b[{count}{final}" for final in "ABCDEFGd" for count in ("", 2, 99)]
MOVES += [f"\x1b[{y};{x}H" for y in (1, 2, 4, 9) for x in (1, 3, 7, 99)]
EDITS = [f"\x1b[{count}{final}" for final in "@LMPSTX" for count in ("", 2, 99)]
EDITS += [f"\x1b[{how}{final}" for final in "JK" for how in ("", 1, 2)]
REGIONS = ["\x1b[r", "\x1b[2;4r", "\x1b[1;3r", "\x1b[3r", "\x1b[4;2r"]
MODES = [f"\x1b[{mode}{end}" for mode in ("?25", "?2004") for end in "hl"]
MODES += ["\r\x1b[?1049h", "\x1b[?1049l", "\x1b[4hinserted\x1b[4l"]
COMMON = [TEXT, TEXT, TEXT, CONTROLS, STYLES, MOVES, EDITS, REGIONS, MODES]

RARE = [f"\x1b[?{mode}{end}" for mode in (1, 6, 7, 47, 1000, 1003, 1006, 1048) for end in "hl"]
RARE += ["\x1bc", "\x1b[!p", "\x1b#8", "\x1bH", "\x1b[3g", "\x1b[2Z", "\x1b[2I", "\x1b[9b"]
RARE += ["\x1b)0", "\x0e", "\x0f", "\x1b=", "\x1b[20h", "\x1b[>5u", "\x1b[<u", "\x1b[>4;2m"]
RARE += ["\u0301", "\u200d", "\ufe0f", "\x1b]2;title\a", "\x1b]9;note\x1b\\", "\x1b[6n", "\a"]
RARE += ["\x1b(0", "\x1b(B"]
RARE += ["\x1b[4h", "\x1b[4l", "\x1b[?1049h"]
FRAGMENTS = ["\x1b", "\x1b[", "\x1b]", "\x1b]0;", "\x1bP", "\x1b\\", "\x18", "\x9b", "?", ";", "1"]
EVERYTHING = [*COMMON, RARE, FRAGMENTS]


def generate(random, groups, length):
    return [random.choice(random.choice(groups)) for _ in range(length)]


def emulate(output, rows=5, columns=20):
    emulator = Emulator(rows, columns)
    emulator.feed(output if isinstance(output, bytes) else output.encode())
    return emulator


def shown(emulator):
    return "\n".join(emulator.display()).rstrip()


def state(emulator):
    return (
        emulator.display(),
        emulator.cursor,
        emulator.cursor_visible,
        emulator.alternate,
        emulator.title,
        emulator.repaint(),
    )
