"""A git host that speaks the smart HTTP protocol."""

import os
import random
import subprocess
import tempfile

from .exchange import Exchange


def slow(exchange: Exchange) -> None:
    """A clone that takes over a minute."""
    if exchange.command == "GET":
        references = b"001e# service=git-upload-pack\n0000" + _upload_pack(b"", "--advertise-refs")
        exchange.reply(200, references, "application/x-git-upload-pack-advertisement")
    else:
        pack = _upload_pack(exchange.body)
        exchange.begin(200, "application/x-git-upload-pack-result", len(pack))
        exchange.onset()
        exchange.trickle(pack, 50_000)


def private(exchange: Exchange) -> None:
    """Wants a user name and a password."""
    exchange.onset()
    exchange.reply(401, b"", WWW_Authenticate='Basic realm="git"')


def _upload_pack(request: bytes, *flags: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        variables = {"PATH": os.environ.get("PATH", os.defpath), "HOME": folder}

        def git(*arguments: str, data: bytes = b"") -> bytes:
            command = ["git", "-C", folder, *arguments]
            return subprocess.check_output(command, input=data, env=variables)

        git("init", "--quiet", "--bare", "--initial-branch=main")
        git("fast-import", "--quiet", data=_history())
        return git("upload-pack", "--stateless-rpc", *flags, ".", data=request)


def _history() -> bytes:
    """The same every time, so that two requests see the same commit."""
    content = random.Random(7).randbytes
    commit = b"commit refs/heads/main\ncommitter A <a@example.invalid> 0 +0000\ndata 3\nAdd\n"
    entry = b"M 644 inline asset%d.bin\ndata 20000\n%b\n"
    return commit + b"".join(entry % (number, content(20_000)) for number in range(180))


BEHAVIOURS = {"slow": slow, "private": private}
