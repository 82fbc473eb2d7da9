"""Divides a long run into steps, between which it sends heartbeats and yields to requests."""

import time
from collections.abc import Callable

import numpy as np

from infra.yielding import pause_for_requests
from memory.search.arrays import run_starts

HEARTBEAT_SECONDS = 1


class Checkpoint:
    """Call it between steps of work."""

    def __init__(self, heartbeat: Callable[[], None]) -> None:
        self._heartbeat = heartbeat
        self._next_beat = 0.0

    def __call__(self) -> None:
        if (now := time.monotonic()) >= self._next_beat:
            self._heartbeat()
            self._next_beat = now + HEARTBEAT_SECONDS
        pause_for_requests()


def slices_by_cost(costs: np.ndarray, limit: int) -> list[slice]:
    """Consecutive slices that each cost about `limit`."""
    starts = run_starts(costs.cumsum() // limit).tolist()
    return list(map(slice, starts, [*starts[1:], len(costs)]))
