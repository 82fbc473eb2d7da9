"""Counts each agent's requests in windows that start with its first one."""

import math
import threading
import time

from django.conf import settings
from redis import Redis

from accounts.access import Actor
from accounts.shared_state import through_redis
from memsea.core.errors import RateLimited

WINDOW_SECONDS = 60

_lock = threading.Lock()
_windows: dict[str, tuple[int, float]] = {}


def count_request(actor: Actor) -> None:
    limit = settings.MEMSEA_RATE_LIMIT
    if not limit:
        return
    count, seconds_left = through_redis(
        lambda redis: _count_in_redis(redis, actor.key), otherwise=lambda: _count_here(actor.key)
    )
    if count > limit:
        wait = max(1, math.ceil(seconds_left))
        raise RateLimited(
            f"This agent made over {limit} requests in a minute. Try again in {wait} s.",
            details={"retry_after": wait},
        )


def _count_in_redis(redis: Redis, actor_key: str) -> tuple[int, float]:
    key = f"memsea:rate:{actor_key}"
    with redis.pipeline(transaction=True) as together:
        together.set(key, 0, nx=True, ex=WINDOW_SECONDS)
        together.incr(key)
        together.pttl(key)
        _, count, milliseconds_left = together.execute()
    return count, milliseconds_left / 1000


def _count_here(actor_key: str) -> tuple[int, float]:
    with _lock:
        now = time.monotonic()
        count, ends = _windows.get(actor_key, (0, now))
        if ends <= now:
            count, ends = 0, now + WINDOW_SECONDS
        _windows[actor_key] = count + 1, ends
    return count + 1, ends - now
