"""Chooses between one thread and two by how they have lately done.

Two are faster while a core is free. When another process holds it, they wait for each other.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

# The slower way is tried now and then, since the machine's load changes.
TRIAL_EVERY = 25
_WEIGHT_OF_LATEST = 0.2
_WEIGHT_OF_TRIAL = 0.6


class Race:
    def __init__(self) -> None:
        self._paces = {True: 0.0, False: 0.0}  # seconds for a unit of work, by whether paired
        self._runs = 0

    @contextmanager
    def run(self, work: float) -> Iterator[bool]:
        """Times the block, and tells it whether to use two threads."""
        self._runs += 1
        is_trial = self._runs % TRIAL_EVERY == 0
        is_paired = (self._paces[True] <= self._paces[False]) != is_trial
        began = perf_counter()
        yield is_paired
        pace, before = (perf_counter() - began) / work, self._paces[is_paired]
        weight = _WEIGHT_OF_TRIAL if is_trial else _WEIGHT_OF_LATEST
        # Capped, so that one stall decides nothing.
        self._paces[is_paired] += weight * min(pace - before, before) if before else pace
