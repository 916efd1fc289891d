"""JSON on stdout, for every subcommand that has `--json`."""

import sys

import msgspec


def print_json(value: object, indent: int = 0) -> None:
    data = msgspec.json.format(msgspec.json.encode(value), indent=indent)
    sys.stdout.buffer.write(data + b"\n")
    sys.stdout.buffer.flush()
