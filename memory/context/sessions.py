"""Which card versions each agent session has been sent. Losing it only means sending again."""

import json
import threading
from weakref import WeakValueDictionary

from django.core.cache.backends.locmem import LocMemCache

from accounts.access import Grant
from infra.shared_state import with_redis
from memory.digests import digest

LIFETIME_SECONDS = 7 * 24 * 3600

_local = LocMemCache("memsea-sessions", {"OPTIONS": {"MAX_ENTRIES": 10_000}})
_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()


def lock(grant: Grant, session: str) -> threading.Lock:
    """A session's lock in this process. Copilot runs its start and first prompt hooks at once."""
    return _locks.setdefault(_key(grant, session), threading.Lock())


def load_sent(grant: Grant, session: str) -> set[str] | None:
    """The card versions sent so far, or None for a session that has not called before."""
    key = _key(grant, session)
    stored = with_redis(lambda redis: redis.get(key), fallback=lambda: _local.get(key))
    return None if stored is None else set(json.loads(stored))


def record_sent(grant: Grant, session: str, sent: set[str]) -> None:
    key, value = _key(grant, session), json.dumps(list(sent))
    with_redis(
        lambda redis: redis.set(key, value, ex=LIFETIME_SECONDS),
        fallback=lambda: _local.set(key, value, LIFETIME_SECONDS),
    )


def _key(grant: Grant, session: str) -> str:
    return f"memsea:session:{digest(grant.actor.key, grant.project, session)}"
