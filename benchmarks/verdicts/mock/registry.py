"""An npm registry in which every name is a package."""

import io
import json
import random
import tarfile

from .exchange import Exchange


def slow(exchange: Exchange) -> None:
    """Each tarball takes over a minute."""
    name, _, file = exchange.path.removeprefix("/npm/slow/").partition("/-/")
    manifest = {"name": name, "version": "1.0.0"}
    if file:
        tarball = _pack(manifest)
        exchange.begin(200, "application/octet-stream", len(tarball))
        exchange.onset()
        exchange.trickle(tarball, 40_000)
    else:
        release = manifest | {"dist": {"tarball": f"{exchange.url}/npm/slow/{name}/-/1.0.0.tgz"}}
        tags = {"latest": "1.0.0"}
        exchange.reply_json({"name": name, "dist-tags": tags, "versions": {"1.0.0": release}})


def _pack(manifest: dict[str, str]) -> bytes:
    files = {"package.json": json.dumps(manifest).encode(), "data.bin": random.randbytes(3_000_000)}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


BEHAVIOURS = {"slow": slow}
