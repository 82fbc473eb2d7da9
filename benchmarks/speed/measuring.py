"""Ways to take times, in milliseconds, and sizes."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

Action = Callable[[str], object]
Round = Callable[[list[str]], list[float]]

WARM_UP = 10
ROUNDS = 5


def megabytes(pid: int, field: str = "VmRSS") -> float:
    """Resident memory, or another field of the process's status, such as VmHWM for its peak."""
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def timed(action: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def times(action: Action, inputs: Iterable[str]) -> list[float]:
    return [timed(action, each) for each in inputs]


def one_by_one(action: Action) -> Round:
    return lambda inputs: times(action, inputs)


def in_turns(sides: Sequence[Round], inputs: list[str], rounds: int = ROUNDS) -> list[float]:
    """Each side's median on the same inputs, after a warm-up. Turns share any drift out evenly."""
    for side in sides:
        side(inputs[:WARM_UP])
    samples: list[list[float]] = [[] for _ in sides]
    for turn in range(rounds):
        order = list(zip(sides, samples, strict=True))
        for side, taken in reversed(order) if turn % 2 else order:
            taken += side(inputs[WARM_UP + turn :: rounds])
    return [median(taken) for taken in samples]
