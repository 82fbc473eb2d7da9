"""Counts events in windows that start with the first one, across processes when there is Redis."""

import math
import threading
import time
from typing import NamedTuple

from redis import Redis

from infra.runtime import runtime
from infra.shared_state import with_redis

# Strangers choose some of the keys, so ended windows are removed once there are this many.
SWEEP_AT = 1000

_lock = threading.Lock()


class InMemoryCounters(dict[str, tuple[int, float]]):
    """Each key's count and the end of its window, when there is no Redis."""


class Count(NamedTuple):
    total: int
    seconds_left: int


def add(key: str, *, window_seconds: int, amount: int = 1) -> Count:
    total, seconds_left = with_redis(
        lambda redis: _add_in_redis(redis, key, window_seconds, amount),
        fallback=lambda: _add_locally(key, window_seconds, amount),
    )
    return Count(total, max(1, math.ceil(seconds_left)))


def clear(key: str) -> None:
    with _lock:
        runtime[InMemoryCounters].pop(key, None)
    with_redis(lambda redis: redis.delete(key), fallback=lambda: None)


def _add_in_redis(redis: Redis, key: str, window_seconds: int, amount: int) -> tuple[int, float]:
    with redis.pipeline(transaction=True) as pipeline:
        pipeline.set(key, 0, nx=True, ex=window_seconds)
        pipeline.incr(key, amount)
        pipeline.pttl(key)
        _, total, milliseconds_left = pipeline.execute()
    return total, milliseconds_left / 1000


def _add_locally(key: str, window_seconds: int, amount: int) -> tuple[int, float]:
    with _lock:
        windows, now = runtime[InMemoryCounters], time.monotonic()
        total, ends = windows.get(key, (0, now))
        if ends <= now:
            total, ends = 0, now + window_seconds
            if len(windows) >= SWEEP_AT:
                for ended in [name for name, (_, end) in windows.items() if end <= now]:
                    del windows[ended]
        windows[key] = total + amount, ends
    return total + amount, ends - now
