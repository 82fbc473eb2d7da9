"""Limits the memory that large request bodies take, in total and for each caller."""

import asyncio
import gc
import io
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from a2wsgi.wsgi import build_environ
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.wsgi import WSGIRequest
from django.db import close_old_connections

from accounts import tokens
from api.authentication import bearer_secret
from api.urls import API_PATHS
from infra.db.watchdog import OUTAGE
from memsea.core.cards import MAX_BODY_BYTES
from memsea.core.errors import Unauthorized

TOTAL_BYTES = 3 * MAX_BODY_BYTES
# So that one caller's stalled uploads leave room for everyone else's.
CALLER_BYTES = TOTAL_BYTES // 2
_COLLECT_AFTER_BYTES = 2 * 1024 * 1024


class BodyBudget:
    def __init__(self) -> None:
        self._held: Counter[str] = Counter()
        self._released = asyncio.Event()
        self._uncollected = 0

    @asynccontextmanager
    async def reserve(self, caller: str, size: int) -> AsyncIterator[None]:
        """Wait for room. Meanwhile the body stays with its sender."""
        while self._held.total() + size > TOTAL_BYTES or self._held[caller] + size > CALLER_BYTES:
            await self._released.wait()
        self._held[caller] += size
        try:
            yield
        finally:
            self._collect_garbage(size)
            self._held -= Counter({caller: size})
            self._released.set()
            self._released.clear()

    def _collect_garbage(self, size: int) -> None:
        # A finished request is a reference cycle, and the collector counts objects, not bytes.
        self._uncollected += size
        if self._uncollected >= _COLLECT_AFTER_BYTES:
            self._uncollected = 0
            gc.collect()


def identify_caller(scope: Any) -> str | None:
    """The agent or signed-in user behind a request, if any. It blocks, and authorises nothing."""
    no_body: Any = io.BytesIO()
    request: Any = WSGIRequest(dict(build_environ(scope, no_body)))
    close_old_connections()
    try:
        if request.path_info.startswith(API_PATHS):
            return tokens.authenticate(bearer_secret(request)).key
        user = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME)).get(SESSION_KEY)
    except Unauthorized:
        return None
    except OUTAGE:  # the view may yet find the database back, and then needs the body
        return "unknown"
    return user and f"user:{user}"
