"""Reads each request's body, up to a limit, before a thread is spent on it."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
from a2wsgi import WSGIMiddleware
from django.conf import settings

from api.errors import Error
from api.membridge import views as membridge
from api.urls import API_PATHS
from config.server.body_budget import BodyBudget, identify_caller
from memsea.core.cards import MAX_BODY_BYTES
from memsea.core.errors import MemseaError, TooLarge, Unavailable
from memsea.core.formats.records import MAX_IMPORT_BYTES

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

DRAIN_SECONDS = 2
STALL_SECONDS = 30
# A larger body is read only for a known caller, and within the budget.
SMALL_BODY_BYTES = membridge.MAX_BODY_BYTES
# These read a large body bit by bit, in their thread. It must state its length.
STREAMED_ROUTES = {
    r"/api/v1/projects/[^/]+/import/": MAX_IMPORT_BYTES,
    r"/n/[^/]+/p/[^/]+/files/upload/": settings.FILE_UPLOAD_MAX_MEMORY_SIZE,
}


class BodyLimit:
    """ASGI middleware. It also gives chunked bodies a length, or Django would see them as empty."""

    def __init__(self, application: WSGIMiddleware):
        self.application: Any = application
        self.budget = BodyBudget()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.application(scope, receive, send)
        body = _Body(receive)
        try:
            length = int(dict(scope["headers"]).get(b"content-length", 0))
            if length <= SMALL_BODY_BYTES and await body.read(SMALL_BODY_BYTES):
                return await self._forward(scope, body.take(), receive, send)
            return await self._serve_large(scope, length, body, send)
        except ConnectionAbortedError:
            return None
        except MemseaError as error:
            return await _refuse(scope, body, send, error)

    async def _serve_large(self, scope: Message, length: int, body: "_Body", send: Send) -> None:
        """Serves a large body for a known caller. `length` is 0 if it is chunked."""
        limit = _limit_of(scope["path"])
        buffered_limit = min(limit, MAX_BODY_BYTES)
        if max(length, body.size) > limit:
            raise _too_large(limit)
        loop = asyncio.get_running_loop()
        caller = await loop.run_in_executor(self.application.executor, identify_caller, scope)
        if caller is None:  # the route refuses them in its own way, and needs no body for that
            await body.discard()
            return await self._forward(scope, b"", body.receive, send)
        async with self.budget.reserve(caller, min(length or limit, buffered_limit)):
            if length > MAX_BODY_BYTES:
                return await self.application(scope, body.receive, send)
            if not await body.read(buffered_limit):
                raise _too_large(buffered_limit)
            return await self._forward(scope, body.take(), body.receive, send)

    async def _forward(self, scope: Message, body: bytes, receive: Receive, send: Send) -> None:
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        headers = [pair for pair in scope["headers"] if pair[0] != b"content-length"]
        headers.append((b"content-length", b"%d" % len(body)))
        await self.application(scope | {"headers": headers}, replay, send)


class _Body:
    def __init__(self, receive: Receive):
        self.size = 0
        self._receive = receive
        self._pieces: list[bytes] = []
        self._has_more = True

    async def receive(self) -> Message:
        """As ASGI's, but a sender that has stalled counts as gone."""
        try:
            async with asyncio.timeout(STALL_SECONDS):
                return await self._receive()
        except TimeoutError:
            return {"type": "http.disconnect", "stalled": True}

    async def read(self, limit: int) -> bool:
        """Read on. False if the body is over the limit."""
        while self._has_more and self.size <= limit:
            message = await self.receive()
            if "stalled" in message:  # a 5xx, since the same request may well succeed later
                raise Unavailable(f"body: nothing more of it came for {STALL_SECONDS} seconds")
            if message["type"] == "http.disconnect":
                raise ConnectionAbortedError
            self._pieces.append(message.get("body", b""))
            self.size += len(self._pieces[-1])
            self._has_more = message.get("more_body", False)
        return self.size <= limit

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)

    async def discard(self) -> None:
        """Closing on a client that is still sending would show it a reset instead of the reply."""
        self._pieces.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                while self._has_more:
                    self._has_more = (await self._receive()).get("more_body", False)


def _limit_of(path: str) -> int:
    for route, limit in STREAMED_ROUTES.items():
        if re.fullmatch(route, path):
            return limit
    if path.startswith("/v1/"):
        return membridge.MAX_BODY_BYTES
    return MAX_BODY_BYTES if path.startswith(API_PATHS) else settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def _too_large(limit: int) -> TooLarge:
    message = f"body: is over the limit of {limit // 2**20} MB"
    return TooLarge(message, details={"field": "body", "limit": limit})


async def _refuse(scope: Message, body: _Body, send: Send, error: MemseaError) -> None:
    is_membridge = scope["path"].startswith("/v1/") and isinstance(error, TooLarge)
    reply = msgspec.json.encode(membridge.TOO_LARGE if is_membridge else Error.of(error))
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(reply))]
    await send({"type": "http.response.start", "status": error.status, "headers": headers})
    await send({"type": "http.response.body", "body": reply, "more_body": True})
    await body.discard()
    await send({"type": "http.response.body"})
