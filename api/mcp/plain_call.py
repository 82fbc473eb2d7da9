"""Answers a well-formed tool call directly. Setting up the SDK for it takes as long as a search."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from django.http import HttpResponse

from memsea.mcp.toolbox import Toolbox

# Later revisions put more in both the request and the reply.
_VERSIONS = (None, "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_ACCEPTED = {"application/json", "text/event-stream"}


class _Parameters(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    arguments: dict[str, Any] = {}
    meta: dict[str, str | int] = msgspec.field(default={}, name="_meta")


class _Call(msgspec.Struct, forbid_unknown_fields=True):
    jsonrpc: Literal["2.0"]
    id: int | str
    method: Literal["tools/call"]
    params: _Parameters


def answer_plain_call(
    toolbox: Toolbox, headers: Mapping[str, str], body: bytes
) -> HttpResponse | None:
    """None for anything else, valid or not: that is for the SDK."""
    if (
        headers.get("MCP-Protocol-Version") not in _VERSIONS
        or headers.get("Content-Type") != "application/json"
        or {each.strip() for each in headers.get("Accept", "").split(",")} != _ACCEPTED
    ):
        return None
    try:
        call = msgspec.json.decode(body, type=_Call)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None
    if any(key.startswith("io.modelcontextprotocol/") for key in call.params.meta):
        return None
    reply = toolbox.call(call.params.name, call.params.arguments)
    content = [{"type": "text", "text": msgspec.json.encode(reply).decode()}]
    result = {"content": content, "isError": "error" in reply}
    answer = {"jsonrpc": "2.0", "id": call.id, "result": result}
    return HttpResponse(msgspec.json.encode(answer), content_type="application/json")
