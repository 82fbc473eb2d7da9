import time

import pytest

from accounts.provisioning import create_token
from api.membridge import reads
from api.membridge.models import Spelling
from memory.models import Card, Receipt, Revision
from tests.membridge import Bridge, draft, draft_in, forget_request, new_uuid, put_request

PAST = "2020-01-01T00:00:00Z"


def test_health_satisfies_the_doctor(client):
    assert client.get("/health").json() == {
        "status": "ok",
        "service": "membridge",
        "version": "0.1.6",
    }


def test_identity(bridge):
    assert bridge.ok("identity", {}) == {"namespace": "default", "agent": "codex", "access": "rw"}
    assert Bridge(create_token(agent="reader", access="ro")).ok("identity", {})["access"] == "ro"


def test_a_put_makes_a_card(agent, bridge):
    memory = draft(evidenceDate="2026-03-04", title=" \ufeffDeploys\u3000", sources=[" chat\n"])
    record = bridge.ok("put", put_request(memory))
    assert draft_in(record) == memory | {"title": "Deploys", "sources": ["chat"]}
    assert (record["version"], record["agent"]) == (1, "codex")
    assert record["createdAt"] == record["updatedAt"] == pytest.approx(time.time() * 1000, abs=60e3)
    card = agent.ok("GET", f"cards/{record['id']}/")
    assert (card["text"], card["via"]) == (memory["body"], "membridge")
    assert card["occurred_at"] == "2026-03-04T00:00:00Z"


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"expiresAt": None},
        {"expiresAt": "2999-01-01T08:00:00.120+08:00", "evidenceDate": "2024-02-29"},
        {"expiresAt": "9999-12-31T23:59:59.999999999-12:00", "evidenceDate": "0000-02-29"},
        {"expiresAt": "2999-01-01T08:00Z", "evidenceDate": "9999-12-31"},
        {"sources": ["a", "b", "a"], "kind": "discovery"},
        {"title": "😀" * 120, "body": "😀" * 8000, "sources": ["s" * 1000] * 20},
        {"id": "0A1B2C3D-0000-4000-8000-00000000aBcD", "body": "\x85kept\x1f"},
    ],
)
def test_what_is_put_reads_back_the_same(agent, bridge, fields):
    agent.ok("PATCH", "settings/", {"time_zone": "America/Los_Angeles"})
    memory = draft(**fields)
    record = bridge.ok("put", put_request(memory))
    assert draft_in(record) == memory
    assert bridge.get(memory["id"]) == [record]
    entry = {name: record[name] for name in record.keys() - {"body", "sources"}}
    assert bridge.ok("recent", {"project": "kiln"}) == [entry]

    agent.edit(agent.ok("GET", "cards/")["results"][0], pinned=True)
    assert draft_in(bridge.get(memory["id"])[0]) == memory


def test_dates_follow_later_edits(agent, bridge):
    record = bridge.add(evidenceDate="2026-03-04", expiresAt="2999-01-01T08:00:00+08:00")
    bare = draft(id=record["id"])
    assert draft_in(bridge.ok("put", put_request(bare, 1))) == bare
    card = agent.ok("GET", f"cards/{record['id']}/")
    assert (card["occurred_at"], card["expires_at"]) == ("2026-03-04T00:00:00Z", None)
    agent.edit(card, occurred_at="2026-05-06T07:00Z", expires_at="2998-01-01T00:00Z")
    dates = {"evidenceDate": "2026-05-06", "expiresAt": "2998-01-01T00:00:00Z"}
    assert draft_in(bridge.get(record["id"])[0]) == bare | dates


def test_every_put_adds_a_version_and_equal_records_stay_apart(bridge):
    first, second = bridge.add(), bridge.add()
    again = Bridge(create_token(agent="other")).edit(first)
    assert (again["version"], again["agent"]) == (2, "other")
    assert again["createdAt"] == first["createdAt"]
    assert len(bridge.get(first["id"], second["id"])) == 2


def test_ids_that_differ_in_case_are_different_records(bridge):
    lower = "0a1b2c3d-0000-4000-8000-00000000abcd"
    bridge.add(id=lower, title="lower")
    assert bridge.get(lower.upper()) == []
    bridge.add(id=lower.upper(), title="upper")
    assert [each["title"] for each in bridge.get(lower, lower.upper())] == ["upper", "lower"]


def test_secrets_and_unstorable_characters_are_replaced(bridge):
    record = bridge.add(body="Go <private>to Oslo</private> now", title="half \ud83d")
    assert (record["body"], record["title"]) == ("Go [private_omitted] now", "half \ufffd")


def test_a_replay_gives_the_first_result(bridge):
    request = put_request(draft(expiresAt=None))
    first = bridge.ok("put", request)
    latest = bridge.edit(first, body="Now on Fridays.", evidenceDate="2026-01-01")
    assert bridge.ok("put", request) == first
    assert bridge.get(first["id"]) == [latest]


def test_forget_erases_and_can_be_replayed(bridge):
    record = bridge.edit(bridge.add(), title="Deploys, again")
    request = forget_request(record)
    gone = {"id": record["id"], "version": 3, "deleted": True}
    assert bridge.ok("forget", request) == bridge.ok("forget", request) == gone
    assert bridge.get(record["id"]) == bridge.titles("recent") == []
    assert "eploy" not in str([*Revision.objects.values(), *Spelling.objects.values()])
    assert not Receipt.objects.filter(version__lt=3).exclude(fingerprint="").exists()


def test_get_leaves_out_misses_and_repeats(bridge):
    record, expired = bridge.add(), bridge.add(expiresAt=PAST)
    assert bridge.get(new_uuid(), record["id"], record["id"], expired["id"]) == [record]
    assert bridge.get(record["id"], project="ferry") == []
    assert bridge.get(bridge.edit(expired, expiresAt=None)["id"])[0]["version"] == 2


@pytest.fixture(params=["small", "large"])
def project_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(reads, "NEWEST_SCANNED_FIRST", 2)
        monkeypatch.setattr(reads, "SCAN_ROWS", 3)


def test_lists_go_by_the_last_update(bridge, project_size):
    records = [bridge.add(title=f"n{n}", kind="bugfix" if n % 2 else "summary") for n in range(12)]
    bridge.edit(records[0])
    bridge.add(title="n-expired", expiresAt=PAST)
    newest = ["n0", *(f"n{n}" for n in range(11, 2, -1))]
    assert bridge.titles("recent") == bridge.titles("search", query="N") == newest
    assert bridge.titles("recent", kind="bugfix", limit=2.0) == ["n11", "n9"]
    assert bridge.titles("search", query=" n1 ", limit=2) == ["n11", "n10"]
    assert bridge.titles("timeline", anchor=records[2]["id"]) == ["n1", "n2", "n3", "n4", "n5"]
    assert bridge.titles("timeline", anchor=records[11]["id"], depth=1) == ["n10", "n11", "n0"]
    assert bridge.titles("timeline", anchor=new_uuid()) == []


def test_ties_go_by_id(bridge):
    ids = sorted(new_uuid() for _ in range(4))
    for place in 2, 0, 3, 1:
        bridge.add(id=ids[place], title=str(place))
    Card.objects.update(updated_at=PAST)
    assert bridge.titles("recent") == bridge.titles("search", query="we") == list("3210")
    assert bridge.titles("timeline", anchor=ids[1], depth=1) == list("012")


def test_search_is_for_the_whole_query_in_any_case(bridge, project_size):
    bodies = ["100% done", "a_b", "a\\b", "Café ПРИВЕТ", "cafe", "每晚备份订单库", "5 \u212a", "İz"]
    for body in [*bodies, "done 100", "axb", "😀"]:
        bridge.add(title="t", body=body)
    expected = {
        "0% D": "100% done",
        "%": "100% done",
        "A_B": "a_b",
        "\\": "a\\b",
        "cafe": "cafe",
        "CAFÉ": "Café ПРИВЕТ",
        "привет": "Café ПРИВЕТ",
        "库": "每晚备份订单库",
        "😀": "😀",
        "5 k": "5 \u212a",
        "İZ": "İz",
        "t\nAX": "axb",
        "100 done": None,
        "😁": None,
    }
    for query, body in expected.items():
        entries = bridge.ok("search", {"project": "kiln", "query": query})
        found = [bridge.get(entry["id"])[0]["body"] for entry in entries]
        assert found == ([body] if body else []), query


def test_another_namespace_sees_and_changes_nothing(bridge, outsider):
    request, other = put_request(draft()), Bridge(outsider.token)
    record = bridge.ok("put", request)
    assert other.get(record["id"]) == other.titles("search", query="deploy") == []
    assert other.titles("recent") == other.titles("timeline", anchor=record["id"]) == []
    assert other.refusal("forget", forget_request(record)) == (409, "VERSION_CONFLICT")
    assert other.ok("put", request | {"memory": draft(id=record["id"], title="x")})["version"] == 1
    assert bridge.get(record["id"]) == [record]
