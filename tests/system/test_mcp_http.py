"""The SDK's client against /mcp on a real server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memsea.core.cards import MAX_BODY_BYTES
from tests.memsea.mcp.callers import SdkCaller


@contextmanager
def connected(url, token, mode="auto"):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False)
    client = Client(streamable_http_client(url, http_client=http), mode=mode)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(http),
        portal.wrap_async_context_manager(client),
    ):
        yield SdkCaller(portal, client)


@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_old_and_new_clients_save_and_find(server, token, caller, project, mode, revision):
    with connected(f"{server.url}/mcp?project={project}", token, mode) as mcp:
        assert mcp.client.protocol_version == revision
        assert "remember" in mcp.tool_names()
        saved = mcp.ok("remember", body="每晚用rsync备份订单库")["memory"]
        caller.wait_until_embedded(project)
        found = mcp.ok("search", query="How is the orders database backed up?")
    assert (found["results"][0]["id"], found["mode"]) == (saved["id"], "hybrid")


def test_calls_at_the_same_time_keep_their_own_identity(server, token, caller, project):
    tokens = {"codex": token, "gemini": server.token("gemini")}

    def save_many(agent):
        with connected(f"{server.url}/mcp?project={project}", tokens[agent]) as mcp:
            for number in range(20):
                mcp.ok("remember", body=f"{agent} {number}")

    with ThreadPoolExecutor() as pool:
        list(pool.map(save_many, tokens))
    cards = caller.call(project, "cards")["results"]
    assert len(cards) == 40
    assert all(card["text"].startswith(card["author"]) for card in cards)


def test_the_body_limit_is_that_of_rest(caller, project):
    def status_for(size):
        message = {"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"padding": "x" * size}}
        return caller.send("POST", "/mcp", message, Accept="application/json").status

    assert status_for(MAX_BODY_BYTES - 1000) == 200
    assert status_for(MAX_BODY_BYTES) == 413
