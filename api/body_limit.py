"""Reads each request's body, up to a limit, before a thread is spent on it."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
from django.conf import settings

from api.errors import Error
from api.membridge.views import TOO_LARGE
from memsea.core.cards import MAX_BODY_BYTES
from memsea.core.errors import TooLarge
from memsea.core.records import MAX_IMPORT_BYTES

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]

DRAIN_SECONDS = 2
# These read a large body bit by bit, once they know the caller. It must state its length.
STREAMED_ROUTES = {
    r"/api/v1/projects/[^/]+/import/": MAX_IMPORT_BYTES,
    r"/n/[^/]+/p/[^/]+/files/upload/": settings.FILE_UPLOAD_MAX_MEMORY_SIZE,
}


class BodyLimit:
    """Also gives chunked bodies a length, without which Django would see them as empty."""

    def __init__(self, application: Application):
        self.application = application

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.application(scope, receive, send)
        length = int(dict(scope["headers"]).get(b"content-length", 0))
        if length > MAX_BODY_BYTES:
            limit = _limit_of(scope["path"])
            if length > limit:
                return await _refuse(scope, receive, send, limit, more=True)
            return await self.application(scope, receive, send)

        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > MAX_BODY_BYTES:
                return await _refuse(scope, receive, send, MAX_BODY_BYTES, more=more)

        unread = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        headers = [pair for pair in scope["headers"] if pair[0] != b"content-length"]
        headers.append((b"content-length", b"%d" % len(body)))
        return await self.application(scope | {"headers": headers}, replay, send)


def _limit_of(path: str) -> int:
    limits = (limit for route, limit in STREAMED_ROUTES.items() if re.fullmatch(route, path))
    return next(limits, MAX_BODY_BYTES)


async def _refuse(scope: Message, receive: Receive, send: Send, limit: int, *, more: bool) -> None:
    error = TooLarge(
        f"body: is over the limit of {limit // 2**20} MB", details={"field": "body", "limit": limit}
    )
    is_membridge = scope["path"].startswith("/v1/")
    body = msgspec.json.encode(TOO_LARGE if is_membridge else Error.of(error))
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": error.status, "headers": headers})
    await send({"type": "http.response.body", "body": body, "more_body": True})
    # Closing on a client that is still sending would show it a reset instead of this reply.
    with suppress(TimeoutError):
        async with asyncio.timeout(DRAIN_SECONDS):
            while more:
                more = (await receive()).get("more_body", False)
    await send({"type": "http.response.body"})
