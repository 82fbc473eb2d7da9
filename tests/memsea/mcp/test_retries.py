"""Writes over /mcp that are repeated under one Idempotency-Key."""

import pytest

from tests.memsea.mcp.callers import McpCaller

SIMPLE = "/mcp?project=kiln&tools=simple"
OLD = [{"id": "old", "version": 1}]
WRITES = {
    "a new memory": ("remember", {"body": "We build with Buck"}),
    "a duplicate": ("remember", {"body": "We build with Bazel"}),
    "an edit": ("remember", {"body": "We build with Buck", "id": "new", "expectedVersion": 1}),
    "a correction": ("remember", {"body": "We build with Buck", "supersedes": OLD}),
    "a saved correction": ("remember", {"body": "We build with Bazel", "supersedes": OLD}),
    "the simple set": ("memory_write", {"text": "We build with Buck"}),
}


@pytest.fixture(autouse=True)
def cards(agent):
    agent.add("We build with Gradle", id="old")
    agent.add("We build with Bazel", id="new")


def keyed(agent, tool):
    return McpCaller(agent, SIMPLE if tool.startswith("memory_") else "/mcp?project=kiln", key="k")


@pytest.mark.parametrize("write", WRITES)
def test_a_retry_gets_the_first_reply_and_never_undoes_a_forget(agent, write):
    tool, arguments = WRITES[write]
    mcp = keyed(agent, tool)
    first = mcp.ok(tool, **arguments)
    feed = agent.ok("GET", "changes/")
    assert mcp.ok(tool, **arguments) == first
    assert agent.ok("GET", "changes/") == feed

    agent.forget(first["memory"])
    feed = agent.ok("GET", "changes/")
    assert mcp.refused(tool, **arguments)["error"]["code"] == "forgotten"
    assert agent.ok("GET", "changes/") == feed


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("other", [{"tags": ["build"]}, {"pinned": True}])
def test_a_key_serves_one_request(agent, write, other):
    tool, arguments = WRITES[write]
    mcp = keyed(agent, tool)
    mcp.ok(tool, **arguments)
    assert mcp.refused(tool, **arguments | other)["error"]["code"] == "idempotency_conflict"


@pytest.mark.parametrize(
    ("tool", "arguments"), [("forget", {"expectedVersion": 1}), ("memory_forget", {})]
)
def test_a_forget_is_repeated_and_its_key_erases_nothing_else(agent, tool, arguments):
    mcp = keyed(agent, tool)
    assert mcp.ok(tool, id="old", **arguments) == mcp.ok(tool, id="old", **arguments)
    assert mcp.refused(tool, id="new", **arguments)["error"]["code"] == "idempotency_conflict"
    assert agent.listed() == ["We build with Bazel"]


def test_a_receipt_cannot_tell_secrets_apart(agent):
    mcp = keyed(agent, "remember")
    first, second = (
        mcp.ok("remember", body=f"Use {secret}", sources=[secret])
        for secret in ("ghp_" + "a1B2c3D4e5F6" * 3, "ghp_" + "f6G7h8J9k0L1" * 3)
    )
    assert first == second
