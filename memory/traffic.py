"""Whether searches and writes are arriving, at this process or at any that shares its Redis."""

import math
import time
from typing import Any

from accounts.shared_state import through_redis

BUSY_SECONDS = 1.0
_KEY = "memsea:busy"

_noted_at = -math.inf


def note_request(environ: dict[str, Any], **_: Any) -> None:
    global _noted_at
    # Polling for progress, which is done with GET, must not slow what it waits for.
    if environ["REQUEST_METHOD"] != "GET" and time.monotonic() > _noted_at + BUSY_SECONDS / 2:
        _noted_at = time.monotonic()
        through_redis(
            lambda redis: redis.set(_KEY, 1, px=int(BUSY_SECONDS * 1000)), otherwise=lambda: None
        )


def is_busy() -> bool:
    return time.monotonic() < _noted_at + BUSY_SECONDS or through_redis(
        lambda redis: bool(redis.exists(_KEY)), otherwise=lambda: False
    )
