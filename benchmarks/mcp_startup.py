"""Measures the tool list's size, and how soon `memsea mcp` gives it when all else goes badly.

python -m benchmarks.mcp_startup
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.servers import MEMSEA
from benchmarks.timing import Timings
from memsea.client.memory import Memory

PROJECT = "bench"
SDK_IMPORT = "Python start and SDK import"
TOOL_LIST = "Shim start to tools/list reply"
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
HANDSHAKE = [
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
]


def send(process: subprocess.Popen, *messages: dict[str, Any]) -> None:
    assert process.stdin
    for message in messages:
        process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
    process.stdin.flush()


def start(*command: str) -> subprocess.Popen:
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=Path.home())


def time_sdk_import(timings: Timings) -> None:
    """Stops the clock at the end of the import, so that the interpreter's exit is not counted."""
    with timings.measure(SDK_IMPORT):
        process = start(sys.executable, "-uc", "from mcp.server import MCPServer; print()")
        assert process.stdout and process.stdout.readline()
    process.communicate()


def list_tools(timings: Timings, *options: str) -> list[Any]:
    with timings.measure(TOOL_LIST):
        process = start(MEMSEA, "mcp", "--project", PROJECT, *options)
        assert process.stdout
        send(process, HANDSHAKE[0])
        process.stdout.readline()
        send(process, HANDSHAKE[1], {"id": 2, "method": "tools/list"})
        reply = process.stdout.readline()
    with timings.measure("Closed input to exit"):
        process.communicate()
    return json.loads(reply)["result"]["tools"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--queued", type=int, default=500)
    options = parser.parse_args()

    timings = Timings()
    with tempfile.TemporaryDirectory() as home, socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        os.environ.update(MEMSEA_HOME=home, MEMSEA_URL=url, MEMSEA_TOKEN="never-checked")
        memory = Memory(via="benchmark")
        for number in range(options.queued):
            memory.add(PROJECT, {"text": f"Queued fact number {number}"})
        server.listen(1000)  # from here on it takes connections and never answers
        for _ in range(options.runs):
            time_sdk_import(timings)
            list_tools(timings)
        for tool_set in "full", "simple":
            tools = list_tools(Timings(), "--tools", tool_set)
            size = len(json.dumps(tools, ensure_ascii=False, separators=(",", ":")))
            print(f"--tools {tool_set}: {len(tools)} tools in {size:,} characters")
        print(f"Writes still queued: {memory.status()['pending']}\n")

    ratio = statistics.median(timings.milliseconds[TOOL_LIST]) / statistics.median(
        timings.milliseconds[SDK_IMPORT]
    )
    print(f"{timings.table()}\n\ntools/list takes {ratio:.2f} times the SDK's import.")


if __name__ == "__main__":
    main()
