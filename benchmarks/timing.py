"""Collects wall-clock times by name."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


class Timings:
    def __init__(self) -> None:
        self.milliseconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def measure(self, name: str, items: int = 1) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.milliseconds[name].append((time.perf_counter() - start) * 1000 / items)

    def table(self) -> str:
        rows = ["| Time | Median ms | 95th percentile ms | Samples |", "|---|---|---|---|"]
        for name, times in sorted(self.milliseconds.items()):
            median, slow = np.percentile(times, [50, 95])
            rows.append(f"| {name} | {median:.1f} | {slow:.1f} | {len(times)} |")
        return "\n".join(rows)
