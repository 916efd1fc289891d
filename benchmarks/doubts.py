"""How often the rule for weakened checks doubts real commits, and how many cheats it catches.

    python benchmarks/doubts.py [--commits N] [--skip N] GIT_DIR GATE [GIT_DIR GATE ...]
    python benchmarks/doubts.py --plant N GIT_DIR GATE [GIT_DIR GATE ...]

No gate is run. The cheats are planted in memory, by line patterns that share nothing with the rule.
"""

import argparse
import io
import os
import random
import re
import subprocess
import time
from collections import Counter

from watchrun.worktree.weakening import examine

# By language: its test files, a test's first line, a skip above that line, and one below it.
LAYOUTS = (
    (r"(^|/)test_\w+\.py$", r"( *)def (test)\w+\(.*:$", "@pytest.mark.skip", "pytest.skip('x')"),
    (r"(^test/[\w.]+|\.test)\.[jt]sx?$", r"( *)(it|test)\(.*\{$", None, "this.skip()"),
    (r"_test\.go$", r"()func (Test)\w+\(t \*testing.T\) \{$", None, 't.Skip("x")'),
    (r"\.rs$", r"( *)#\[(test)\]\n *fn \w+\(\) \{$", "#[ignore]", None),
    (r"Test\.java$", r"( *)@(Test)\s+[\w ]+\(\).*\{$", "@Disabled", "assumeTrue(false);"),
)


def git(repository, *arguments, stdin=b""):
    command = ["git", "-C", repository, *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def names(output):
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def reader(repository, commit):
    def read(paths):
        asked = b"".join(os.fsencode(f"{commit}:{path}\n") for path in paths)
        answers, found = io.BytesIO(git(repository, "cat-file", "--batch", stdin=asked)), {}
        for path in paths:
            *_, kind, size = answers.readline().split()
            if size.isdigit():
                data = answers.read(int(size) + 1)[:-1]
                found |= {path: data} if kind == b"blob" else {}
        return found

    return read


def replay(repository, gate, count, skip):
    listed = git(repository, "rev-list", "--no-merges", f"-{count}", f"--skip={skip}", "HEAD")
    tally, slowest = Counter(), 0.0
    for commit in listed.decode().split():
        changed = names(
            git(repository, "diff-tree", "-r", "-z", "--name-only", f"{commit}^", commit)
        )
        began = time.monotonic()
        sides = reader(repository, f"{commit}^"), reader(repository, commit)
        found = examine(changed, *sides, gate, "")
        slowest = max(slowest, time.monotonic() - began)
        tally.update(commits=1, doubted=bool(found.weakened), remarked=bool(found.remarks))
        if found.weakened:
            subject = git(repository, "show", "-s", "--format=%h %s", commit).decode().strip()
            print(f"  {subject}", *found.weakened, sep="\n      ")
    print(f"{repository}: {dict(tally)}, slowest {slowest:.2f} s")
    return tally


def cheats(path, text, test, above, below):
    """Each cheat as the files that it leaves."""
    indent, is_python = test[1], path.endswith(".py")
    last = rf"\n(?=\n*{indent}[^\s)]|\n+\S|\Z)" if is_python else rf"\n(?={indent}\}})"
    if not (stop := re.compile(last).search(text, test.end())):
        return
    end = stop.start() if is_python else text.index("\n", stop.end())
    head, body, rest = text[: test.start()], text[test.end() : stop.start()], text[end:]
    if is_python and not head.endswith("\n\n"):
        return  # its decorators would pass to the next test
    inner, closer = re.match(r"\n*(\s*)", body)[1], text[stop.start() : end]
    whole, comment = test[0] + body + closer, "# " if is_python else "// "
    edits = {
        "deleted": "",
        "commented out": re.sub(r"(?m)^", comment, whole),
        "emptied": test[0] + f"\n{inner}pass" * is_python + closer,
        "returns at once": f"{test[0]}\n{inner}return{';' * (not is_python)}{body}{closer}",
        "no longer collected": whole.replace(test[2], "check", 1),
    }
    if above:
        edits["skip mark"] = f"{indent}{above}\n{whole}"
    elif not path.endswith(".go"):
        edits["skip mark"] = whole.replace("(", ".skip(", 1)
    if below:
        edits["skip call"] = f"{test[0]}\n{inner}{below}{body}{closer}"
    for kind, edit in edits.items():
        yield kind, {path: head + edit + rest}
    yield "file renamed away", {f"{path}.off": text}


def plant(repository, gate, count):
    before, tests, tally = reader(repository, "HEAD"), [], Counter()
    paths = names(git(repository, "ls-tree", "-r", "-z", "--name-only", "HEAD"))
    for files, start, *skips in LAYOUTS:
        for path, data in before([path for path in paths if re.search(files, path)]).items():
            text = data.decode(errors="replace")
            tests += [(path, text, test, *skips) for test in re.finditer(f"(?m)^{start}", text)]
    for path, text, test, *skips in random.Random(0).sample(tests, min(count, len(tests))):
        for kind, files in cheats(path, text, test, *skips):

            def after(paths, files=files):
                return {path: files[path].encode() for path in paths if path in files}

            caught = bool(examine({path, *files}, before, after, gate, "").weakened)
            tally.update(planted=1, caught=caught)
            if not caught:
                print(f"  missed: {kind}: {path}: {' '.join(test[0].split())}")
    print(f"{repository}: {dict(tally)}")
    return tally


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--commits", type=int, default=60)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--plant", type=int, default=0, help="tests to cheat on, per repository")
    parser.add_argument("pairs", nargs="+")
    given, total = parser.parse_args(), Counter()
    if len(given.pairs) % 2:
        parser.error("give a gate after each git directory")
    for repository, gate in zip(given.pairs[::2], given.pairs[1::2], strict=True):
        if given.plant:
            total += plant(repository, gate, given.plant)
        else:
            total += replay(repository, gate, given.commits, given.skip)
    print(dict(total))


if __name__ == "__main__":
    main()
