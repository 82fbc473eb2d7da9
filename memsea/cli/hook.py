"""`memsea hook CLIENT`. It exits 0 in time whatever happens, since a failure can block a prompt."""

import json
import os
import re
import sys
import threading
import time

from memsea.core.names import NAME_PATTERN
from memsea.hooks import activity

USAGE = "usage: memsea hook CLIENT [--capture] [--home DIR], with a JSON event on standard input"
# Leaves room for Python to start and stop within 1.5 s.
SECONDS = 1.2
# A longer event is cut short, and so gets no answer.
MAX_EVENT_BYTES = 32 * 1024 * 1024


def run(name: str, summary: str, arguments: list[str]) -> None:
    deadline = time.monotonic() + SECONDS
    if "--home" in arguments[:-1]:
        position = arguments.index("--home")
        os.environ["MEMSEA_HOME"] = arguments[position + 1]
        del arguments[position : position + 2]
    if not arguments or not re.fullmatch(NAME_PATTERN, arguments[0]):
        print(USAGE, file=sys.stderr)
        return

    client = arguments[0]
    outputs: list[str] = []
    answered = threading.Event()
    is_capture = "--capture" in arguments
    hook_name = activity.capture_name(client) if is_capture else client

    def work() -> None:
        try:
            if is_capture:
                _capture(client, deadline)
            else:
                _answer(client, outputs, answered)
        except Exception as error:
            activity.record(hook_name, f"The hook failed: {type(error).__name__}.")
        finally:
            answered.set()

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        if not answered.wait(SECONDS):
            activity.record(hook_name, "The hook ran out of time.")
        sys.stdout.write("".join(outputs[-1:]))
        sys.stdout.flush()
        worker.join(deadline - time.monotonic())
    finally:
        os._exit(0)  # a stuck thread must not hold up the exit


def _answer(client: str, outputs: list[str], answered: threading.Event) -> None:
    from memsea.hooks import events
    from memsea.hooks.respond import respond

    event = events.read_event(sys.stdin.buffer.read(MAX_EVENT_BYTES), client)

    def prepare(block: str, notice: str) -> None:
        output = events.answer(client, event, block, notice)
        outputs.append(f"{json.dumps(output)}\n" if output else "")

    def deliver(block: str, notice: str) -> None:
        prepare(block, notice)
        answered.set()

    prepare("", "")
    respond(client, event, deliver)


def _capture(client: str, deadline: float) -> None:
    from memsea.hooks import events
    from memsea.hooks.capture import capture_transcript

    capture_transcript(client, events.read_event(sys.stdin.buffer.read(MAX_EVENT_BYTES)), deadline)
