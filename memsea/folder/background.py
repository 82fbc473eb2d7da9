"""Syncs every linked folder every few seconds, in a thread of the server or the MCP shim."""

import logging
import threading
import time
from contextlib import suppress

from memsea.core.errors import MemseaError
from memsea.home import home

START_SECONDS = 1.5
INTERVAL_SECONDS = 3
MAX_SLEEP_SECONDS = 15
# A large folder is scanned less often, so that it takes a small share of a core.
SLEEP_PER_SECOND_OF_WORK = 20

logger = logging.getLogger(__name__)


def start() -> None:
    threading.Thread(target=_run, name="folders", daemon=True).start()


def sleep_after(started: float, at_least: float) -> None:
    """Sleep in proportion to the time since `started`, a reading of `time.monotonic`."""
    scaled = SLEEP_PER_SECOND_OF_WORK * (time.monotonic() - started)
    time.sleep(max(at_least, min(scaled, MAX_SLEEP_SECONDS)))


def _run() -> None:
    time.sleep(START_SECONDS)  # let the process start up first
    while not any((home() / "folders").glob("*.json")):
        time.sleep(INTERVAL_SECONDS)

    # Imported late, so that a process with no linked folder never loads the sync.
    from memsea.client.memory import Memory
    from memsea.folder import links, service

    memory = Memory(links.VIA)
    while True:
        started = time.monotonic()
        for link in links.all_links():
            try:
                with suppress(MemseaError):  # another process has it, or has just unlinked it
                    service.sync(memory, link.path, is_interactive=False, is_shown=False, wait=0)
            except Exception:
                logger.exception("Syncing %s failed.", link.path)
        sleep_after(started, INTERVAL_SECONDS)
