"""Making the files of a work tree what they were. Only what has just been kept is overwritten."""

import contextlib
import errno
import os
import re
import stat
from typing import NamedTuple

from watchrun.worktree.listing import is_among, statuses
from watchrun.worktree.record import FileStatus
from watchrun.worktree.store import Catalogue, Difference, Store
from watchrun.worktree.trees import LINK, PROGRAM, Index


class Restored(NamedTuple):
    """The result of a restore. `failed` gives the reason for each file that it missed."""

    written: int
    deleted: int
    ignored: list[bytes]
    failed: dict[bytes, str]


def restore(store: Store, differences: list[Difference]) -> Restored:
    """Apply the differences to the work tree.

    A file that was ignored is not deleted, since it is missing from a snapshot even if it existed.
    """
    catalogue, private = store.load(Catalogue), store.load(Index).private
    copied = [each for each in differences if each.is_copied]
    extra = [each.path for each in copied if each.status is FileStatus.DELETED]
    wanted = [each for each in copied if each.status is not FileStatus.DELETED]
    ignored = catalogue.ignored | _moved(store.top, extra, catalogue)
    spared = [path for path in extra if is_among(path, ignored)]
    top, failed, written, deleted = os.fsencode(store.top), {}, 0, 0
    for path, _ in list(statuses(store.top, set(extra).difference(spared))):
        try:
            _delete(top, path)
            deleted += 1
        except OSError as error:
            failed[path] = error.strerror or str(error)
    for each, data in zip(wanted, store.contents(each.new_id for each in wanted), strict=True):
        try:
            _write(top, each, data, each.path in private)
            written += 1
        except OSError as error:
            failed[each.path] = error.strerror or str(error)
    return Restored(written, deleted, spared, failed)


def _moved(top: str, paths: list[bytes], catalogue: Catalogue) -> set[bytes]:
    """The paths, and their folders, that were ignored in another place and have been moved.

    Inodes are reused, so the name or the time must match too.
    """
    folders = {path[: found.start()] for path in paths for found in re.finditer(b"/", path)}
    return {
        path
        for path, status in statuses(top, folders.union(paths))
        if (known := catalogue.known_as.get(status.st_ino))
        and (os.path.basename(path) == known[0] or status.st_mtime_ns == known[1])
    }


def _delete(top: bytes, path: bytes) -> None:
    """Delete a file and the folders that this empties, except the user's current one."""
    os.unlink(top + b"/" + path)
    with contextlib.suppress(OSError):
        while (path := os.path.dirname(path)) and not os.path.samefile(top + b"/" + path, b"."):
            os.rmdir(top + b"/" + path)


def _write(top: bytes, file: Difference, data: bytes, is_private: bool) -> None:
    """Write a file by a rename, so that it is never half written and no link is followed."""
    *folders, name = file.path.split(b"/")
    for each in folders:
        top += b"/" + each
        if not os.path.lexists(top):
            os.mkdir(top)
        elif not stat.S_ISDIR(os.lstat(top).st_mode):
            raise _in_the_way()
    path, draft = top + b"/" + name, top + b"/.watchrun-%d" % os.getpid()
    if file.status is FileStatus.ADDED and os.path.lexists(path):
        try:
            os.rmdir(path)
        except OSError as error:
            raise _in_the_way() from error
    try:
        if file.new_mode == LINK:
            os.symlink(data, draft)
        else:
            mode = (0o777 if file.new_mode == PROGRAM else 0o666) & (0o700 if is_private else 0o777)
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as out:
                if file.old_mode == file.new_mode and not is_private:
                    os.fchmod(out.fileno(), os.lstat(path).st_mode & 0o777)
                out.write(data)
        os.replace(draft, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)


def _in_the_way() -> OSError:
    return OSError(errno.EEXIST, "something that no snapshot holds is in its way")
