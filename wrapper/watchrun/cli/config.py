"""Finding the config files, and deciding whether the project's may be used."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from watchrun.cli import powers
from watchrun.cli.options import Power, Settings, merge
from watchrun.core.errors import UserError, did_you_mean
from watchrun.core.words.text import printable
from watchrun.runs.home import Home
from watchrun.system import paths

MAX_SIZE = 1 << 20
OWN, SHARED = "watchrun.toml", "pyproject.toml"


def read(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_SIZE + 1)
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}") from error
    if len(data) > MAX_SIZE:
        raise UserError(f"{path}: larger than the limit of 1 MB")
    return data


def project_file() -> Path | None:
    """The nearest one from here up to the repository's top. Another user's does not count."""
    try:
        here = Path.cwd()
    except OSError:
        return None
    for folder in (here, *here.parents):
        for path in (folder / OWN, folder / SHARED):
            if not os.path.isfile(path) or (path.name == SHARED and not _has_table(path)):
                continue
            if folder == here or path.stat().st_uid in (os.geteuid(), 0):
                return path
        if os.path.exists(folder / ".git"):
            break
    return None


def _has_table(pyproject: Path) -> bool:
    """By a search, not a parse: a broken pyproject.toml that is not about us must not matter."""
    try:
        data = read(pyproject)
    except UserError:
        return False
    return b"watchrun" in data and bool(re.search(rb"tool\s*\.\s*\W?watchrun|\[tool\]", data))


class Untrusted(NamedTuple):
    """A project's file that shapes the verdict by `key`. Trusting it leaves the mark `digest`."""

    path: str
    key: str
    digest: str


def _digest(path: Path, data: bytes) -> str:
    import hashlib

    return hashlib.sha256(os.fsencode(path) + b"\0" + _trusted_part(path, data)).hexdigest()


def _mark(home: Home, digest: str) -> Path:
    return home.path / "trusted" / digest


def _trusted_part(path: Path, data: bytes) -> bytes:
    """Of a pyproject.toml only our table counts, so that a new dependency does not undo trust."""
    if path.name != SHARED:
        return data
    import tomllib

    from watchrun.cli.config_format import parse

    parse(path, data)  # it raises a clear error for a bad file
    table = tomllib.loads(data.decode("utf-8-sig")).get("tool", {})
    return b"\0" + repr(table.get("watchrun") if isinstance(table, dict) else None).encode()


def trust(home: Home, path: Path) -> None:
    """Trust holds for the settings as they are now, and lapses with any change to them."""
    with home.locked():
        mark = _mark(home, _digest(path, read(path)))
        mark.parent.mkdir(0o700, exist_ok=True)
        mark.touch(0o600)


def _refusal(path: object, why: str) -> UserError:
    return UserError(
        f"{path}: {why}, and this file is not trusted;"
        " read it and run `watchrun trust`, or pass --no-config"
    )


def _vet(home: Home, path: Path, data: bytes, taken: Settings) -> Settings:
    """Refuses what acts. What only judges is noted, since `rerun` may add flags that react."""
    found = powers.of(taken)
    if not found or _mark(home, digest := _digest(path, data)).exists():
        return {}
    for key, power in found.items():
        if power is not Power.JUDGES:
            raise _refusal(path, f'"{key}" does more than watch')
    return {"untrusted": Untrusted(printable(str(path)), next(iter(found)), digest)}


def require_trust(home: Home, settings: Settings) -> None:
    """Before a launch: nothing may react to a verdict that a stranger's file has shaped."""
    untrusted: Untrusted | None = settings.get("untrusted")
    if not untrusted or _mark(home, untrusted.digest).exists():
        return
    if reacting := powers.what_reacts(settings):
        raise _refusal(untrusted.path, f'"{untrusted.key}" could set off {reacting}')


def vet_stored(
    home: Home, stored: Settings, flags: Settings, profile: str, ignore: bool
) -> Settings:
    """For stored settings whose origin is not known, as those of format 2, which trusted more.

    Those that the project's file has now are taken to be from it. If it is not trusted they are
    vetted as at a launch, or left out if config files are to be ignored.
    """
    if not (path := project_file()) or _mark(home, _digest(path, data := read(path))).exists():
        return stored
    from watchrun.cli.config_format import parse

    config = parse(path, data)
    layer = merge(config.defaults, config.profiles.get(profile.lower(), {}))
    taken, rest = _parted(stored, layer)
    return rest if ignore else stored | _vet(home, path, data, _not_overridden(taken, flags))


def _parted(stored: Settings, layer: Settings) -> tuple[Settings, Settings]:
    """What `layer` has too, with the same value, and the rest."""
    same, rest = merge(), merge()
    for key, value in stored.items():
        if key == "timeouts":
            for kind, limit in value.items():
                (same if layer[key].get(kind) == limit else rest)[key][kind] = limit
        elif key == "rules":
            for rule in value:
                (same if rule in layer[key] else rest)[key] += (rule,)
        else:
            (same if layer.get(key) == value else rest)[key] = value
    return same, rest


def settings(
    home: Home, flags: Settings, named: str | None, profile: str | None, ignore: bool = False
) -> Settings:
    """The user's config, the project's, their profiles of that name, then the flags."""
    user, project = paths.user_config(), None if named or ignore else project_file()
    files = [user] if os.path.isfile(user) and not ignore else []
    files += [Path(named)] if named else [project] if project else []
    if not files and not profile:
        return merge(flags)

    from watchrun.cli.config_format import parse

    defaults, chosen, known = [], [], set()
    for path in files:
        config = parse(path, data := read(path))
        layers = [config.defaults, config.profiles.get((profile or "").lower(), {})]
        if path == project:
            flags = flags | _vet(home, path, data, _not_overridden(merge(*layers), flags))
        defaults.append(layers[0])
        chosen.append(layers[1])
        known |= set(config.profiles)
    if profile and profile.lower() not in known:
        hint = did_you_mean(profile, known, 0) or "; no config file defines any"
        raise UserError(f'no profile named "{profile}"{hint}')
    return merge(*defaults, *chosen, flags)


def _not_overridden(layer: Settings, flags: Settings) -> Settings:
    kinds = layer["timeouts"].keys() - flags.get("timeouts", {}).keys()
    kept = {key: value for key, value in layer.items() if key not in flags}
    return kept | {"timeouts": kinds, "rules": layer["rules"]}
