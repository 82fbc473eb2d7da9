"""Keeps a long run polite: it shows signs of life, and lets requests have the interpreter."""

import time
from collections.abc import Callable

_HEARTBEAT_SECONDS = 1
_TURN_SECONDS = 0.0002


class Pacer:
    def __init__(self, heartbeat: Callable[[], None]) -> None:
        self._heartbeat = heartbeat
        self._next_beat = self._turn_ends = 0.0

    def __call__(self) -> None:
        """Call between small steps of work."""
        now = time.monotonic()
        if now < self._turn_ends:
            return
        if now >= self._next_beat:
            self._heartbeat()
            self._next_beat = now + _HEARTBEAT_SECONDS
        # A search gives up the GIL hundreds of times, and would wait 5 ms to regain it each time.
        time.sleep(0.00001)
        self._turn_ends = time.monotonic() + _TURN_SECONDS
