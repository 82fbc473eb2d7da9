"""Limits each agent's requests."""

from django.conf import settings

from accounts.access import Actor
from infra import counters
from memsea.core.errors import RateLimited

WINDOW_SECONDS = 60


def count_request(actor: Actor) -> None:
    limit = settings.MEMSEA_RATE_LIMIT
    if not limit:
        return
    count, wait = counters.add(f"memsea:rate:{actor.key}", window_seconds=WINDOW_SECONDS)
    if count > limit:
        raise RateLimited(
            f"This agent made over {limit} requests in a minute. Try again in {wait} s.",
            details={"retry_after": wait},
        )
