"""Captures the conversation that a hook event belongs to, for as long as the hook may run."""

import time
from pathlib import Path

from memsea.capture.archive import Archive, Report
from memsea.client.memory import Memory
from memsea.core.errors import MemseaError
from memsea.core.names import PERSONAL
from memsea.hooks import activity
from memsea.hooks.events import Event

SERVER_SECONDS = 0.3
# Left for the batch that is under way, and for the server.
RESERVE_SECONDS = 0.55


def capture_transcript(client: str, event: Event, deadline: float) -> None:
    """What does not fit in the time waits for the next event, and what is unsent for any sync."""
    path, name = Path(event.transcript), activity.capture_name(client)
    if not path.is_file():  # a session that is not saved, or has had no prompt
        return
    memory, report = Memory(via=client, client=client), Report()
    problem = ""
    try:
        for _ in Archive(memory, PERSONAL, report).steps(path):
            if time.monotonic() > deadline - RESERVE_SECONDS:
                problem = f"It is behind. Run `memsea capture --client {client}`."
                break
    except MemseaError as error:
        problem = error.message
    if report.unreadable:
        problem = f"{path}: {report.problems[-1].reason}"
    activity.record(name, problem)
    memory.send_queued(SERVER_SECONDS)
