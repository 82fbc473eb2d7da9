"""Divides a long run into steps, between which it sends heartbeats and yields to requests."""

from collections.abc import Callable

import numpy as np

from memory.search.arrays import run_starts

# Called between steps of work. It may pause, or raise to end the run.
Checkpoint = Callable[[], None]


def slices_by_cost(costs: np.ndarray, limit: int) -> list[slice]:
    """Consecutive slices that each cost about `limit`."""
    starts = run_starts(costs.cumsum() // limit).tolist()
    return list(map(slice, starts, [*starts[1:], len(costs)]))
