"""`memsea hook CLIENT`. It exits 0 in time whatever happens, since a failure can block a prompt."""

import gc
import json
import os
import re
import sys
import threading
import time

from memsea.core.names import NAME_PATTERN
from memsea.hooks import activity

USAGE = "usage: memsea hook CLIENT [--home DIR], with the client's event as JSON on standard input"
# Leaves room for Python to start and stop within 1.5 s.
SECONDS = 1.2


def run(name: str, summary: str, arguments: list[str]) -> None:
    deadline = time.monotonic() + SECONDS
    gc.disable()  # the process ends too soon to gain from it
    if "--home" in arguments[:-1]:
        position = arguments.index("--home")
        os.environ["MEMSEA_HOME"] = arguments[position + 1]
        del arguments[position : position + 2]
    if not arguments or not re.fullmatch(NAME_PATTERN, arguments[0]):
        print(USAGE, file=sys.stderr)
        return

    outputs: list[str] = []
    answered = threading.Event()
    worker = threading.Thread(target=_work, args=[arguments[0], outputs, answered], daemon=True)
    worker.start()
    try:
        if not answered.wait(SECONDS):
            activity.record(arguments[0], "The hook ran out of time.")
        sys.stdout.write("".join(outputs[-1:]))
        sys.stdout.flush()
        worker.join(deadline - time.monotonic())
    finally:
        os._exit(0)  # a stuck thread must not hold up the exit


def _work(client: str, outputs: list[str], answered: threading.Event) -> None:
    try:
        from memsea.hooks import events
        from memsea.hooks.respond import respond

        event = events.read_event(sys.stdin.buffer.read())

        def prepare(block: str, notice: str) -> None:
            output = events.answer(client, event, block, notice)
            outputs.append(f"{json.dumps(output)}\n" if output else "")

        def deliver(block: str, notice: str) -> None:
            prepare(block, notice)
            answered.set()

        prepare("", "")
        respond(client, event, deliver)
    except Exception as error:
        activity.record(client, f"The hook failed: {type(error).__name__}.")
    finally:
        answered.set()
