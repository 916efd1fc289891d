"""Running git so that it takes no lock, fetches nothing, and starts no program of a repository."""

import contextlib
import os
import subprocess
from collections.abc import Iterator

from watchrun.core.words.text import excerpt

GIT_TIMEOUT = 60.0
NO_REPOSITORY = "its folder is not in a git repository"
_SETTINGS = (
    "core.fsmonitor=false", "core.hooksPath=/dev/null", "log.showSignature=false",
    "index.sparse=false", "protocol.allow=never",
)  # fmt: skip
# Any other, such as those that a git hook sets, could point it at another repository.
_INHERITED = (
    "GIT_CEILING_", "GIT_DISCOVERY_", "GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_",
)  # fmt: skip
_VARIABLES = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}


class NotKnown(Exception):
    """Something about the files could not be found out. The text is a clause that says why."""


class Git:
    """git, as it runs in `folder`, with more `variables` in its environment."""

    def __init__(self, folder: str, *settings: str, **variables: str) -> None:
        self.folder = folder
        self._argv = ["git", *(word for each in _SETTINGS + settings for word in ("-c", each))]
        self._environment = _VARIABLES | {
            name: value
            for name, value in os.environ.items()
            if name not in _VARIABLES and (name[:4] != "GIT_" or name.startswith(_INHERITED))
        } | variables  # fmt: skip

    def __call__(self, *words: str, given: bytes = b"", limit: float = GIT_TIMEOUT) -> bytes:
        with self.started(*words) as process:
            return answer(process, given, limit)

    def text(self, *words: str, given: bytes = b"") -> str:
        return os.fsdecode(self(*words, given=given)).removesuffix("\n")

    def names(self, *words: str, limit: float = GIT_TIMEOUT) -> list[bytes]:
        """The NUL-separated names that a command with `-z` prints."""
        return self(*words, limit=limit).split(b"\0")[:-1]

    @contextlib.contextmanager
    def started(self, *words: str) -> Iterator[subprocess.Popen[bytes]]:
        if not os.path.isdir(self.folder):
            raise NotKnown("its folder is gone")
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(
                [*self._argv, *words], cwd=self.folder, env=self._environment, umask=0o077,
                stdin=pipe, stdout=pipe, stderr=pipe,
            )  # fmt: skip
        except OSError as error:
            raise NotKnown(f"git cannot be run: {error.strerror}") from error
        with process:
            try:
                yield process
            finally:
                process.kill()
                with contextlib.suppress(BrokenPipeError):
                    assert process.stdin
                    process.stdin.close()


def answer(process: subprocess.Popen[bytes], given: bytes, limit: float = GIT_TIMEOUT) -> bytes:
    try:
        output, complaint = process.communicate(given, limit)
    except subprocess.TimeoutExpired as error:
        raise NotKnown("git took too long over its files") from error
    if b"not a git repository" in complaint:
        raise NotKnown(NO_REPOSITORY)
    if process.returncode:
        raise NotKnown(f"git said: {excerpt(complaint.decode('utf-8', 'replace'), 200)}")
    return output
