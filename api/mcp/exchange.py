"""Passes one HTTP request through the SDK's transport, which is written for ASGI."""

import asyncio
import functools
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import closing
from contextvars import ContextVar
from typing import Any

import anyio
from django.http import HttpResponse
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from memsea.core.cards import MAX_BODY_BYTES
from memsea.core.types import Json
from memsea.mcp import queue
from memsea.mcp.server import build_server
from memsea.mcp.toolbox import TOOL_SETS

Message = MutableMapping[str, Any]

# Resolved by the SDK's handler with its call, and a future for the reply.
_tool_call: ContextVar[asyncio.Future[Any]] = ContextVar("tool_call")


def exchange(
    tool_set: str,
    call_tool: Callable[[str, Json, str], Json],
    headers: Mapping[str, str],
    body: bytes,
) -> HttpResponse:
    """Answer one JSON-RPC message. No session is kept, so any process can serve the next one.

    The SDK runs in an event loop on the request's own thread, which saves four thread switches.
    The loop is stopped while a tool runs, since Django refuses queries inside a running one.
    """
    with closing(asyncio.new_event_loop()) as loop:
        _tool_call.set(asked := loop.create_future())
        answer = loop.create_task(_answer(_server(tool_set), headers, body))
        loop.run_until_complete(asyncio.wait([asked, answer], return_when=asyncio.FIRST_COMPLETED))
        if asked.done():
            call, reply = asked.result()
            reply.set_result(call_tool(*call))
        return loop.run_until_complete(answer)


@functools.cache
def _server(tool_set: str) -> Server:
    tools = {name: tool for name, tool in TOOL_SETS[tool_set].items() if name not in queue.TOOLS}
    return build_server(tools, _hand_over)


async def _hand_over(name: str, arguments: Json, client_name: str) -> Json:
    reply: asyncio.Future[Json] = asyncio.Future()
    _tool_call.get().set_result(((name, arguments, client_name), reply))
    return await reply


async def _answer(server: Server, headers: Mapping[str, str], body: bytes) -> HttpResponse:
    transport = StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=MAX_BODY_BYTES
    )
    unread, response = [{"type": "http.request", "body": body}], HttpResponse()

    async def receive() -> Message:
        if not unread:
            await anyio.sleep_forever()
        return unread.pop()

    async def send(message: Message) -> None:
        if message["type"] == "http.response.start":
            response.status_code = message["status"]
            del response["Content-Type"]
            for name, value in message["headers"]:
                response[name.decode("latin-1")] = value.decode("latin-1")
        else:
            response.write(message.get("body", b""))

    raw_headers = [
        (name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in headers.items()
    ]
    scope = {"type": "http", "method": "POST", "path": "/mcp", "headers": raw_headers}
    async with transport.run():
        await transport.handle_request(scope, receive, send)
    return response
