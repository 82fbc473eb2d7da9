import asyncio
import json

import pytest
from django.db import OperationalError

from accounts import tokens
from accounts.models import Token
from accounts.provisioning import create_token
from config.server.body_limit import BodyLimit
from memory.models import Card
from tests.membridge import Bridge, draft, draft_in, forget_request, new_uuid, put_request

ID = "0a1b2c3d-0000-4000-8000-00000000abcd"
READS = {
    "get": {"project": "kiln", "ids": [ID]},
    "search": {"project": "kiln", "query": "x"},
    "recent": {"project": "kiln"},
    "timeline": {"project": "kiln", "anchor": ID},
}
WRITES = {
    "put": put_request(draft()),
    "forget": forget_request({"project": "kiln", "id": ID, "version": 1}),
}
REQUESTS = READS | WRITES | {"identity": {}}
CONFLICT, REUSED = (409, "VERSION_CONFLICT"), (409, "IDEMPOTENCY_CONFLICT")


def test_invalid_input(bridge):
    bad_drafts = {
        "id": ["c", ID + "\n", ID.replace("-4", "-0"), ID.replace("-", ""), "\ud800", None],
        "project": ["", "-a", "a b", "a" * 81],
        "title": [" \ufeff", "a" * 241, "😀" * 121, 1],
        "body": ["", "a" * 16_001],
        "kind": ["fact", "Decision"],
        "sources": [[], "chat", [" "], ["a"] * 21, ["a" * 1001]],
        "evidenceDate": [None, "2026-02-30", "0100-02-29", "20260101", "2026-01-01T00:00:00Z"],
        "expiresAt": ["2999-01-01", "2999-01-01T00:00:00", "2999-13-01T00:00:00Z", 5],
        "tags": [[]],
    }
    bad = [
        *(("put", {"memory": draft(**{k: v})}) for k, each in bad_drafts.items() for v in each),
        *(("put", {"expectedVersion": version}) for version in (-1, 0.5, "0", True, None)),
        *((route, {"extra": 1}) for route in REQUESTS),
        *(("search", {"query": query}) for query in (" ", "a" * 201)),
        *(("recent", {"limit": limit}) for limit in (0, 31, None)),
        *(("get", {"ids": ids}) for ids in ([], [ID] * 21)),
        *(("timeline", {"depth": depth}) for depth in (0, 11)),
        *[("put", {"operationId": "1"}), ("put", {"\ud800": 1}), ("recent", {"kind": None})],
        ("forget", {"expectedVersion": 0}),
    ]
    for route, fields in bad:
        assert bridge.refusal(route, REQUESTS[route] | fields) == (400, "INVALID_INPUT"), fields
    for body in {}, [], None:
        assert bridge.refusal("put", body) == (400, "INVALID_INPUT")
    assert not Card.objects.exists()


def test_a_project_can_refuse_secrets(agent, bridge):
    agent.ok("PATCH", "settings/", {"secret_policy": "refuse"})
    request = put_request(draft(body="a <private>b</private>"))
    assert bridge.refusal("put", request) == (400, "INVALID_INPUT")


@pytest.mark.parametrize("body", [b"{", b'{"limit": NaN}', b'"\xff"', b"[" * 100_000])
def test_invalid_json(bridge, body):
    assert bridge.refusal("recent", body) == (400, "INVALID_JSON")


def test_json_required(bridge):
    assert bridge.refusal("identity", b"") == (400, "JSON_REQUIRED")
    assert bridge.refusal("identity", {}, "text/plain") == (415, "JSON_REQUIRED")
    assert bridge.send("identity", {}, "application/json; charset=utf-8").status_code == 200


def test_unauthorized(bridge):
    tokens.revoke(Token.objects.all())
    for caller in bridge, Bridge("unknown"), Bridge(""):
        for route, body in REQUESTS.items():
            assert caller.refusal(route, body) == (401, "UNAUTHORIZED")


def test_forbidden_and_read_only(bridge):
    limited = Bridge(create_token(agent="limited", projects=["Kiln"], access="ro"))
    for route, body in (READS | WRITES).items():
        assert limited.refusal(route, body) == (403, "FORBIDDEN")
    reader = Bridge(create_token(agent="reader", access="ro"))
    for route, body in WRITES.items():
        assert reader.refusal(route, body) == (403, "READ_ONLY_CREDENTIAL")
    for route, body in READS.items():
        assert reader.ok(route, body) == []


def test_not_found_and_method_not_allowed(bridge):
    assert bridge.refusal("list", {}) == bridge.refusal("recent/", {}) == (404, "NOT_FOUND")
    assert bridge.refusal("recent", {}, method="GET") == (405, "METHOD_NOT_ALLOWED")
    assert bridge.client.put("/health").json() == {"error": {"code": "METHOD_NOT_ALLOWED"}}


def test_version_conflict(bridge):
    assert bridge.refusal("put", put_request(draft(), 1)) == CONFLICT
    assert bridge.refusal("forget", WRITES["forget"]) == CONFLICT
    record = bridge.add()
    assert bridge.refusal("put", put_request(draft(), 1)) == CONFLICT
    assert bridge.refusal("forget", WRITES["forget"]) == CONFLICT
    for version in 0, 2, 2**40:
        assert bridge.refusal("put", put_request(draft_in(record), version)) == CONFLICT
    assert bridge.refusal("forget", forget_request(record | {"version": 2})) == CONFLICT

    bridge.ok("forget", forget_request(record))
    for version in 1, 2:
        assert bridge.refusal("put", put_request(draft_in(record), version)) == CONFLICT
        assert bridge.refusal("forget", forget_request(record | {"version": version})) == CONFLICT
    assert bridge.refusal("put", put_request(draft_in(record))) == CONFLICT


def test_an_operation_id_is_one_agents_in_every_project(bridge):
    used, memory = new_uuid(), draft()
    record = bridge.ok("put", put_request(memory, 0, used))
    for change in {"body": "Other"}, {"id": ID}, {"project": "ferry"}, {"expiresAt": None}:
        assert bridge.refusal("put", put_request(memory | change, 0, used)) == REUSED
    assert bridge.refusal("put", put_request(memory, 1, used)) == REUSED
    assert bridge.refusal("forget", forget_request(record, used)) == REUSED
    assert bridge.refusal("forget", forget_request(record | {"project": "new"}, used)) == REUSED
    assert Bridge(create_token(agent="codex")).ok("put", put_request(memory, 0, used)) == record
    assert Bridge(create_token(agent="other")).ok("put", put_request(draft(), 0, used))


def test_memory_deleted(bridge):
    request = put_request(draft())
    forgetting = forget_request(bridge.ok("put", request))
    bridge.ok("forget", forgetting)
    assert bridge.refusal("put", request) == (410, "MEMORY_DELETED")
    assert bridge.refusal("put", request | {"operationId": forgetting["operationId"]}) == REUSED


def test_body_too_large(bridge):
    assert bridge.ok("identity", b"{}".ljust(131_072))
    assert bridge.refusal("identity", b"{}".ljust(131_073)) == (413, "BODY_TOO_LARGE")


def test_a_body_past_the_servers_own_limit_gets_the_same_answer():
    async def receive():
        return {"type": "http.request"}

    async def send(message):
        sent.append(message)

    sent, headers = [], [(b"content-length", b"99000000")]
    scope = {"type": "http", "path": "/v1/put", "headers": headers}
    asyncio.run(BodyLimit(None)(scope, receive, send))
    assert sent[0]["status"] == 413
    assert json.loads(sent[1]["body"]) == {"error": {"code": "BODY_TOO_LARGE"}}


def test_rate_limited(bridge, settings):
    settings.MEMSEA_RATE_LIMIT = 1
    bridge.ok("identity", {})
    assert bridge.refusal("identity", {}) == (429, "RATE_LIMITED")


@pytest.mark.parametrize(("failure", "status"), [(ValueError, 500), (OperationalError, 503)])
def test_internal_error(bridge, monkeypatch, failure, status):
    def fail(grant):
        raise failure("gone away")

    monkeypatch.setattr("api.membridge.reads.read_store", fail)
    assert bridge.refusal("recent", READS["recent"]) == (status, "INTERNAL_ERROR")
