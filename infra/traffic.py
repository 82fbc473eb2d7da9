"""Tracks whether the server is busy with requests, here or at a process that shares Redis."""

import math
import time

from infra.runtime import runtime
from infra.shared_state import with_redis

BUSY_SECONDS = 1.0
_KEY = "memsea:busy"


class Traffic:
    noted_at = -math.inf


def mark_busy() -> None:
    traffic = runtime[Traffic]
    if time.monotonic() > traffic.noted_at + BUSY_SECONDS / 2:
        traffic.noted_at = time.monotonic()
        milliseconds = int(BUSY_SECONDS * 1000)
        with_redis(lambda redis: redis.set(_KEY, 1, px=milliseconds), fallback=lambda: None)


def is_busy() -> bool:
    return time.monotonic() < runtime[Traffic].noted_at + BUSY_SECONDS or with_redis(
        lambda redis: bool(redis.exists(_KEY)), fallback=lambda: False
    )
