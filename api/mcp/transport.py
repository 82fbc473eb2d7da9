"""Passes one HTTP request through the SDK's transport, which is written for ASGI."""

import functools
from collections.abc import Callable, Mapping, MutableMapping
from contextvars import ContextVar
from typing import Any

import anyio
from asgiref.sync import async_to_sync, sync_to_async
from django.http import HttpResponse
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from memsea.core.cards import MAX_BODY_BYTES
from memsea.core.types import Json
from memsea.mcp import queue
from memsea.mcp.server import build_server
from memsea.mcp.toolbox import TOOL_SETS

Message = MutableMapping[str, Any]
CallTool = Callable[[str, Json, str], Json]

# The SDK's server is shared, and each request brings its own way to call a tool.
_call_tool: ContextVar[CallTool] = ContextVar("call_tool")


def handle_message(
    tool_set: str, call_tool: CallTool, headers: Mapping[str, str], body: bytes
) -> HttpResponse:
    """Answers one JSON-RPC message. No session is kept, so any process can serve the next one."""
    previous = _call_tool.set(call_tool)
    try:
        return async_to_sync(_respond)(_server(tool_set), headers, body)
    finally:
        _call_tool.reset(previous)


@functools.cache
def _server(tool_set: str) -> Server:
    tools = {name: tool for name, tool in TOOL_SETS[tool_set].items() if name not in queue.TOOLS}
    return build_server(tools, _run_tool)


async def _run_tool(name: str, arguments: Json, client_name: str) -> Json:
    """Runs the tool back on the request's thread, which has its database connection."""
    return await sync_to_async(_call_tool.get())(name, arguments, client_name)


async def _respond(server: Server, headers: Mapping[str, str], body: bytes) -> HttpResponse:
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
