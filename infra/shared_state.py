"""Short-lived state that processes share through Redis, and keep to themselves without it."""

import functools
import logging
import time
from collections.abc import Callable
from typing import TypeVar

from django.conf import settings
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from infra.runtime import runtime

logger = logging.getLogger(__name__)

T = TypeVar("T")

TIMEOUT_SECONDS = 0.5
# After a failure Redis is left alone this long, so that requests don't each wait for it.
BACKOFF_SECONDS = 5


class RedisBackoff:
    until = 0.0


def with_redis(action: Callable[[Redis], T], *, fallback: Callable[[], T]) -> T:
    """Run `action` on Redis, or `fallback` if Redis is not set up or has just failed."""
    backoff = runtime[RedisBackoff]
    if settings.MEMSEA_REDIS_URL and time.monotonic() >= backoff.until:
        try:
            return action(_client(settings.MEMSEA_REDIS_URL))
        except RedisError as error:
            backoff.until = time.monotonic() + BACKOFF_SECONDS
            logger.warning("Redis is unavailable, so this process works alone: %s", error)
    return fallback()


@functools.cache
def _client(url: str) -> Redis:
    return Redis.from_url(
        url,
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 0),
    )
