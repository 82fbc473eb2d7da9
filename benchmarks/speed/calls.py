"""Requests whose answers are checked, so that no refusal or fallback is timed as an answer."""

import json
import uuid
from collections.abc import Callable
from typing import Any

from benchmarks.servers import Caller
from benchmarks.speed.measuring import times
from benchmarks.speed.stores import PROJECT

LIMIT = 10
_MCP_HEADERS = {
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": "2025-11-25",
}


class WrongAnswer(Exception):
    pass


def require(condition: object, answer: object) -> None:
    if not condition:
        raise WrongAnswer(str(answer)[:300])


def check_hits(reply: dict[str, Any]) -> None:
    """Of REST, the CLI or an MCP tool."""
    origin = reply.get("origin", reply).get("source", "server")
    require(reply["mode"] == "hybrid" and reply["results"] and origin in ("server", "cloud"), reply)


def search(caller: Caller, query: str, project: str = PROJECT) -> None:
    check_hits(caller.call(project, "search", {"query": query, "limit": LIMIT}))


def contexts(caller: Caller, prompts: list[str]) -> list[float]:
    """The times of one session's prompts. Some have nothing to add, but most must."""
    session, replies = uuid.uuid4().hex, []

    def ask(prompt: str) -> None:
        replies.append(caller.call(PROJECT, "context", {"prompt": prompt, "session": session}))
        require(replies[-1]["mode"] == "hybrid", replies[-1])

    taken = times(ask, prompts)
    injected = sum(bool(reply["relevant"]) for reply in replies)
    require(injected * 2 >= len(prompts), f"{injected} of {len(prompts)} prompts injected a card")
    return taken


def write(caller: Caller, text: str) -> None:
    reply = caller.call(PROJECT, "cards", {"text": text})
    require(reply["outcome"] == "created", reply)


def tool_request(name: str, **arguments: Any) -> dict[str, Any]:
    parameters = {"name": name, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": parameters}


def tool_text(reply: dict[str, Any]) -> str:
    require("result" in reply and not reply["result"].get("isError"), reply)
    return reply["result"]["content"][0]["text"]


def call_tool(caller: Caller, name: str, **arguments: Any) -> str:
    reply = caller.send("POST", "/mcp", tool_request(name, **arguments), **_MCP_HEADERS)
    return tool_text(reply.body)


def search_by_tool(call: Callable[..., str], query: str) -> None:
    check_hits(json.loads(call("search", project=PROJECT, query=query, limit=LIMIT)))
