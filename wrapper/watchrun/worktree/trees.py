"""Writing files into a git tree.

The bytes are read here and handed to `git fast-import`, so no filter or attribute can alter them,
no lock file is made, and each snapshot adds one pack.
"""

import contextlib
import hashlib
import os
import re
import stat

from msgspec import Struct

from watchrun.worktree.git import Git, NotKnown, answer
from watchrun.worktree.listing import Listing

MAX_FILE = 100 << 20
# The mode of a submodule, whose id git never looks up. Real ones are stored as plain folders, so it
# marks a file that is too big or cannot be read. Its id follows the file's size and time.
NOT_COPIED = b"160000"
LINK, PROGRAM, PLAIN = b"120000", b"100755", b"100644"
COARSEST_CLOCK = 2.0  # a file that changed so lately may change again and keep its times


class Index(Struct):
    """The latest tree, with a stamp for each file that tells whether it must be read again.

    `private` has the files that only their owner could read, which a git tree cannot say.
    """

    tree: str = ""
    stamps: dict[bytes, int] = {}
    private: set[bytes] = set()


def ids_in(git: Git, tree: str) -> dict[str, bytes]:
    """The object id of each file whose contents the tree has, by path."""
    rows = (row.partition(b"\t") for row in git.names("ls-tree", "-r", "-z", tree))
    copied = ((path, about) for about, _, path in rows if not about.startswith(NOT_COPIED))
    return {os.fsdecode(path): about.split()[2] for path, about in copied}


def stamp_of(status: os.stat_result) -> int:
    times = status.st_mtime_ns, status.st_ctime_ns
    return hash((status.st_mode, status.st_size, status.st_ino, *times))


def write_tree(git: Git, listing: Listing, last: Index) -> Index:
    files, most = listing.files, listing.limits.size
    if sum(each.st_size for each in files.values() if each.st_size <= MAX_FILE) > most:
        raise NotKnown(f"the folder's files come to more than {most >> 20:,} MB")
    stamps = {path: stamp_of(status) for path, status in files.items()}
    fresh = sorted(path for path, stamp in stamps.items() if last.stamps.get(path) != stamp)
    gone = last.stamps.keys() - stamps.keys()
    if last.tree and not fresh and not gone:
        return last
    private = last.private.difference(fresh) | {p for p in fresh if not files[p].st_mode & 0o077}
    with git.started("fast-import", "--quiet", "--done", "--depth=0") as process:
        assert process.stdin
        write = process.stdin.write
        with contextlib.suppress(BrokenPipeError):  # git's answer, below, says why it left
            write(b"commit refs/heads/new\ncommitter <> 0 +0000\ndata 0\n")
            write(b'M 040000 %s ""\n' % last.tree.encode() if last.stamps else b"")
            for path in gone:
                write(b"D %s\n" % _quoted(path))
            for path in fresh:
                write(_entry(os.fsencode(listing.top), path, files[path]))
                if files[path].st_ctime > listing.began - COARSEST_CLOCK:
                    stamps[path] = 0
        # A branch that is reset to nothing is not written, so there is no ref to lock.
        listed = answer(process, b'ls ""\n\nreset refs/heads/new\n\ndone\n')
    return Index(listed.split()[2].decode(), stamps, private)


def _entry(top: bytes, path: bytes, status: os.stat_result) -> bytes:
    try:
        if stat.S_ISLNK(status.st_mode):
            return _copied(LINK, path, os.readlink(top + b"/" + path))
        if status.st_size <= MAX_FILE:
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(top + b"/" + path, flags), "rb", buffering=0) as file:
                mode = PROGRAM if status.st_mode & stat.S_IXUSR else PLAIN
                return _copied(mode, path, file.readall())
    except FileNotFoundError:
        return b"D %s\n" % _quoted(path)
    except OSError:
        pass
    mark = hashlib.sha1(b"%d %d" % (status.st_size, status.st_mtime_ns), usedforsecurity=False)
    return b"M %s %s %s\n" % (NOT_COPIED, mark.hexdigest().encode(), _quoted(path))


def _copied(mode: bytes, path: bytes, data: bytes) -> bytes:
    return b"M %s inline %s\ndata %d\n%s\n" % (mode, _quoted(path), len(data), data)


def _quoted(path: bytes) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda found: b"\\%03o" % found[0][0], path)
