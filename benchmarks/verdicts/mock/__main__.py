"""Serve the mocks on loopback, to try a tool against them by hand."""

import argparse
import contextlib

from .server import ROUTES, Mock


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdicts.mock", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="default: any that is free")
    parser.add_argument("--verbose", action="store_true", help="log each request")
    options = parser.parse_args()
    try:
        mock = Mock(options.port, verbose=options.verbose)
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on port {options.port}: {error}")
    with mock, contextlib.suppress(KeyboardInterrupt):
        for name, behaviours in ROUTES.items():
            for behaviour, play in behaviours.items():
                print(f"{mock.url}/{f'{name}/{behaviour}':<22} {play.__doc__}", flush=True)
        mock.closing.wait()


if __name__ == "__main__":
    main()
