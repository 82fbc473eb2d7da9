"""Reads an MCP client's messages from standard input, with the limits of `/mcp`."""

import json
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import BinaryIO

import anyio.to_thread
import mcp_types

from memsea.core.cards import MAX_BODY_BYTES
from memsea.core.errors import TooLarge
from memsea.core.json_limit import check_value_count

_PIECE_BYTES = 64 * 1024
_END_BYTES = 1024
# Clients write a request's id before or after its parameters, among members that are plain.
_ID = rb'"id"\s*:\s*(-?\d+|"[^"\\]*")\s*'
_MEMBER = rb'"\w+"\s*:\s*"[^"\\]*"\s*'
_ID_AT_START = re.compile(rb"\s*\{\s*(?:%b,\s*)*%b," % (_MEMBER, _ID))
_ID_AT_END = re.compile(rb",\s*%b(?:,\s*%b)*\}\s*\Z" % (_ID, _MEMBER))


def claim_stdin() -> BinaryIO:
    """Take standard input for the protocol alone, so that no child process reads from it."""
    stream = os.fdopen(os.dup(0), "rb", closefd=False)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    return stream


async def read_messages(
    stream: BinaryIO, refuse: Callable[[mcp_types.JSONRPCError], Awaitable[None]]
) -> AsyncIterator[bytes]:
    while message := await anyio.to_thread.run_sync(_read_message, stream):
        if isinstance(message, bytes):
            yield message
        else:
            await refuse(message)


def _read_message(stream: BinaryIO) -> bytes | mcp_types.JSONRPCError:
    """The next line, or the reply to one that is too large. Empty at the end of input."""
    line = stream.readline(MAX_BODY_BYTES + 1)
    end = line[-_END_BYTES:]
    if len(line) > MAX_BODY_BYTES and not line.endswith(b"\n"):
        while not end.endswith(b"\n") and (piece := stream.readline(_PIECE_BYTES)):
            end = (end + piece)[-_END_BYTES:]
        return _refusal(line, end, f"The message is over {MAX_BODY_BYTES // 2**20} MB.")
    try:
        check_value_count(line, "message")
    except TooLarge as error:
        return _refusal(line, end, error.message)
    return line  # not decoded: one emoji would make a string of four times the size


def _refusal(start: bytes, end: bytes, message: str) -> mcp_types.JSONRPCError:
    """With the request's id if it can be found, or the client would wait for an answer."""
    request_id = None
    if found := _ID_AT_START.match(start[:_END_BYTES]) or _ID_AT_END.search(end):
        with suppress(ValueError):
            request_id = json.loads(found[1].decode())
    error = mcp_types.ErrorData(code=mcp_types.INVALID_REQUEST, message=message)
    return mcp_types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error)
