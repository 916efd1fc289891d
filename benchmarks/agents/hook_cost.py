"""How long an agent waits for one hook, from starting its shell to its exit."""

import json
import os
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import msgspec

from watchrun.agents import catalogue, workspace

RUNS = 100


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener,
    ):
        listener.bind(address := f"{folder}/notify")
        listener.settimeout(5)
        table = msgspec.json.encode(catalogue.named("claude").hooks)
        Path(folder, workspace.TABLE).write_bytes(table)
        command = workspace.hook_command(Path(folder))
        for size in (1_000, 30_000, 1_000_000):
            output = ("test_total passed in 0.12s\n" * size)[:size]
            calls = [{"tool_name": "Bash", "tool_input": "pytest", "tool_response": output}]
            event = {"hook_event_name": "PostToolBatch", "tool_calls": calls}
            given, times = json.dumps(event).encode(), []
            for _ in range(RUNS):
                began = time.perf_counter()
                environment = os.environ | {"WATCHRUN_SOCKET": address}
                subprocess.run(command, shell=True, input=given, env=environment)
                times.append(1000 * (time.perf_counter() - began))
                listener.recv(4096)
            median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"{size:>9,} bytes of output: median {median:.0f} ms, 95% under {slow:.0f} ms")


if __name__ == "__main__":
    main()
