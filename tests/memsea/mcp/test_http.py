import pytest

from accounts import tokens
from accounts.models import Token
from tests.agents import Agent
from tests.memsea.mcp.callers import HEADERS, McpCaller

NEW_REVISION = "2026-07-28"


def post_in_new_revision(mcp, method, params, client_name="cursor", **headers):
    meta = {
        "io.modelcontextprotocol/protocolVersion": NEW_REVISION,
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": client_name, "version": "1"},
    }
    headers |= {"MCP-Protocol-Version": NEW_REVISION, "Mcp-Method": method}
    headers |= {"Mcp-Name": params["name"]} if "name" in params else {}
    return mcp.post(method, params | {"_meta": meta}, **headers)


@pytest.mark.parametrize("method", ["initialize", "tools/list", "tools/call"])
def test_nothing_is_served_without_a_valid_token(mcp, method):
    tokens.revoke(Token.objects.all())
    for headers in {}, {"Authorization": ""}, {"Authorization": "Bearer wrong"}:
        response = mcp.post(method, **headers)
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_a_tokens_scope_and_access_hold(agent, teammate, outsider):
    agent.add("The vault code is kept by Ops", id="vault")
    agent.add("I keep my vault notes short", id="own", project="personal")
    narrow = McpCaller(Agent("narrow", projects=["ferry"]))
    assert narrow.refused("search", query="vault")["error"]["code"] == "forbidden"
    stray = narrow.refused("get_memories", project="ferry", ids=["kiln/vault"])
    assert stray["error"]["code"] == "forbidden"
    reader = McpCaller(Agent("reader", access="ro"))
    assert reader.refused("remember", body="x")["error"]["code"] == "read_only"
    assert reader.refused("forget", id="vault", expectedVersion=1)["error"]["code"] == "read_only"
    assert McpCaller(outsider).ok("search", query="vault")["results"] == []
    assert McpCaller(teammate).ok("get_memories", ids=["own"])["results"] == []


def test_rest_and_mcp_share_one_rate_limit(agent, mcp, settings):
    settings.MEMSEA_RATE_LIMIT = 2
    agent.listed()
    mcp.ok("recent")
    response = mcp.post("tools/list")
    assert response.status_code == 429
    assert int(response["Retry-After"]) > 0


def test_the_project_comes_from_the_call_or_else_the_url(agent, mcp):
    assert mcp.ok("remember", body="x", project="ferry")["memory"]["project"] == "ferry"
    bare = McpCaller(agent, "/mcp/")
    assert len(bare.ok("recent", project="ferry")["results"]) == 1
    assert "/mcp?project=" in bare.refused("recent")["error"]["message"]


@pytest.mark.parametrize("query", ["project=a%20b", "tools=all", "projet=kiln"])
def test_a_mistake_in_the_url_is_refused(agent, query):
    assert McpCaller(agent, f"/mcp?{query}").post("tools/list").status_code == 400


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "elsewhere.example", 400),
        ("Origin", "https://elsewhere.example", 403),
        ("Origin", "null", 403),
        ("Origin", "http://[", 403),
        ("Origin", "http://localhost:6274", 200),
        ("Origin", "http://[::1]:6274", 200),
    ],
)
def test_only_the_servers_own_names_are_served(mcp, header, value, status):
    assert mcp.post("tools/list", **{header: value}).status_code == status


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_older_revisions_shake_hands_without_a_session(mcp, revision):
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": client}
    response = mcp.post("initialize", hello)
    assert response.json()["result"]["protocolVersion"] == revision
    assert "Mcp-Session-Id" not in response
    assert mcp.post("tools/list", **{"MCP-Protocol-Version": revision}).json()["result"]["tools"]


@pytest.mark.parametrize(
    ("client_name", "headers", "via"),
    [
        ("Visual Studio Code", {}, "Visual-Studio-Code"),
        ("编辑器", {}, "mcp"),
        ("cursor", {"Memsea-Via": "work-laptop"}, "work-laptop"),
    ],
)
def test_a_write_records_its_client(agent, mcp, client_name, headers, via):
    call = {"name": "remember", "arguments": {"body": "x", "id": "card"}}
    post_in_new_revision(mcp, "tools/call", call, client_name, **headers)
    assert agent.ok("GET", "cards/card/")["via"] == via


def test_no_request_holds_a_stream_open(agent, mcp):
    for method in "GET", "DELETE":
        response = agent.send(method, "/mcp", **HEADERS)
        assert (response.status_code, response["Allow"]) == (405, "POST")
    listen = post_in_new_revision(mcp, "subscriptions/listen", {"notifications": {}})
    assert listen.status_code == 404


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b'{"id": 1}', b"[" * 300])
def test_a_malformed_message_is_the_callers_error(agent, body):
    assert agent.send("POST", "/mcp", body, **HEADERS).status_code == 400


def test_a_notification_is_accepted(agent):
    message = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert agent.send("POST", "/mcp", message, **HEADERS).status_code == 202


def test_an_unknown_tool_is_a_protocol_error(mcp):
    call = {"name": "recall", "arguments": {"query": "x"}}
    for response in mcp.post("tools/call", call), post_in_new_revision(mcp, "tools/call", call):
        assert response.json()["error"]["code"] == -32602
        assert "search" in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("public_url", "origin", "status"),
    [
        ("", "http://rebound.example:8765", 403),
        ("", "http://localhost:6274", 200),
        ("https://memory.example.com", "https://memory.example.com", 200),
    ],
)
def test_the_origin_is_checked_where_any_host_is_served(mcp, settings, public_url, origin, status):
    settings.ALLOWED_HOSTS, settings.MEMSEA_PUBLIC_URL = ["*"], public_url
    assert mcp.post("tools/list", Host="rebound.example:8765").status_code == 200
    assert mcp.post("tools/list", Host="rebound.example:8765", Origin=origin).status_code == status
