"""Tracks whether searches and writes are arriving, here or at a process that shares Redis."""

import math
import time
from typing import Any

from infra.runtime import runtime
from infra.shared_state import with_redis

BUSY_SECONDS = 1.0
# Clients send single writes in bulk too.
_BULK_BYTES = 4000
_KEY = "memsea:busy"


class Traffic:
    noted_at = -math.inf


def note_request(environ: dict[str, Any], **_: Any) -> None:
    traffic = runtime[Traffic]
    if time.monotonic() > traffic.noted_at + BUSY_SECONDS / 2 and _is_interactive(environ):
        traffic.noted_at = time.monotonic()
        with_redis(
            lambda redis: redis.set(_KEY, 1, px=int(BUSY_SECONDS * 1000)), fallback=lambda: None
        )


def _is_interactive(environ: dict[str, Any]) -> bool:
    """False for bulk writes and polling, which must not slow the embedding that they wait for."""
    is_large = int(environ.get("CONTENT_LENGTH") or 0) > _BULK_BYTES
    is_bulk = is_large and environ["PATH_INFO"].endswith(("/bulk/", "/import/"))
    return environ["REQUEST_METHOD"] != "GET" and not is_bulk


def is_busy() -> bool:
    return time.monotonic() < runtime[Traffic].noted_at + BUSY_SECONDS or with_redis(
        lambda redis: bool(redis.exists(_KEY)), fallback=lambda: False
    )
