"""Passes one HTTP request through the SDK's transport, which is written for ASGI."""

from collections.abc import Mapping, MutableMapping
from typing import Any

import anyio
from asgiref.sync import async_to_sync, sync_to_async
from django.http import HttpResponse
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from memsea.core.cards import MAX_BODY_BYTES
from memsea.mcp.server import build_server
from memsea.mcp.toolbox import Toolbox

Message = MutableMapping[str, Any]


@async_to_sync
async def exchange(toolbox: Toolbox, headers: Mapping[str, str], body: bytes) -> HttpResponse:
    """Nothing outlives the request, so any process can serve the next one."""
    # `sync_to_async` runs a tool back on the request's thread, with its database connection.
    server = build_server(toolbox, lambda work: sync_to_async(work)())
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
