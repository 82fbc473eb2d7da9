"""Cards that came another way, as a MemBridge client meets them."""

import re
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from accounts.access import authorize
from accounts.tokens import authenticate
from memory.services import merging
from memory.services.transaction import writing
from memsea.core.cards import Card
from memsea.core.membridge import ids
from memsea.core.membridge.mapping import TAIL_MARK, agent_of, changes_to, draft_of
from memsea.core.membridge.requests import Draft, read
from memsea.core.names import CARD_ID_PATTERN, KINDS, NAME_PATTERN
from tests.membridge import draft_in, forget_request, put_request

LONG = "".join(f"{number:05} 😀\n" for number in range(3000)) + "The end."
NOW = datetime(2026, 1, 1, tzinfo=UTC)

card_ids = st.one_of(
    st.from_regex(CARD_ID_PATTERN, fullmatch=True),
    st.from_regex(f"{ids.UUID_PATTERN}(_[0-9a-f]{{1,10}})?", fullmatch=True).map(str.lower),
    st.uuids().map(str),
)


def texts(limit):
    pieces = st.text("a \n\ufeff\x85😀字", max_size=4)
    repeated = st.builds(lambda a, b, n: a + b * n, pieces, pieces, st.sampled_from([0, 1, limit]))
    return repeated.map(lambda text: text[:limit])


def only_record(bridge):
    (entry,) = bridge.ok("recent", {"project": "kiln"})
    return bridge.get(entry["id"])[0]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.fixed_dictionaries(
        {
            "id": card_ids,
            "text": texts(32_000).filter(str.strip),
            "title": texts(240),
            "kind": st.sampled_from(KINDS),
            "sources": st.lists(texts(1000), max_size=3),
            "author": st.text(max_size=150),
        }
    )
)
def test_every_card_is_a_valid_record_that_can_be_sent_back(fields):
    rest = {"project": "kiln", "version": 1, "tags": [], "pinned": False, "thread": "", "via": ""}
    rest |= dict.fromkeys(["occurred_at", "expires_at", "created_at", "updated_at"], NOW)
    card = Card(**fields, **rest, state="active", superseded_by=None)
    shown = draft_of(card, UTC)
    sent = read(msgspec.to_builtins(shown), Draft)
    sent.check_lengths()
    assert sent == shown
    assert changes_to(card, sent, UTC) == {}
    assert re.fullmatch(NAME_PATTERN, agent_of(card.author))
    if ids.card_id_of(shown.id) != card.id:
        short = len(card.id) <= 22
        assert ids.decode_synthetic_uuid(shown.id) == (
            (card.id, "") if short else (card.id[:9], card.id[-3:])
        )


@pytest.mark.parametrize("card_id", ["c", "z" * 22, "notes-of-the-day-0001-end"])
def test_a_stand_in_uuid_works_in_every_route(agent, bridge, card_id):
    agent.add("Lookalike", id="notes-of-the-day-0000-end", kind="message")
    agent.add("Standup is at nine\nin the kitchen", id=card_id)
    record = only_record(bridge)
    assert (record["title"], record["sources"]) == ("Standup is at nine", [f"memsea:{card_id}"])
    assert bridge.titles("timeline", anchor=record["id"]) == [record["title"]]
    assert bridge.refusal("put", put_request(draft_in(record))) == (409, "VERSION_CONFLICT")
    edited = bridge.edit(record, body="Standup is at ten")
    assert (edited["id"], edited["title"]) == (record["id"], "Standup is at ten")
    assert agent.listed() == ["Standup is at ten"]
    bridge.ok("forget", forget_request(edited))
    agent.refused(410, "GET", f"cards/{card_id}/")
    assert bridge.refusal("put", put_request(draft_in(record))) == (409, "VERSION_CONFLICT")


@pytest.mark.parametrize(("kind", "shown"), [("fact", "discovery"), ("pitfall", "bugfix")])
def test_a_put_keeps_what_the_protocol_does_not_know(agent, bridge, kind, shown):
    fields = {"tags": ["ops"], "pinned": True, "thread": "t", "occurred_at": "2026-03-04T09:30:00Z"}
    fields |= {"kind": kind, "title": "😀" * 200, "sources": [" padded ", "😀" * 900]}
    agent.add("  Indented\n", id="c", **fields)
    assert bridge.titles("recent", kind=shown) == ["😀" * 119 + "…"]
    record = bridge.edit(only_record(bridge))
    assert agent.ok("GET", "cards/c/").items() >= (fields | {"text": "  Indented\n"}).items()

    sources = [*record["sources"], "new"]
    bridge.edit(record, body="Changed", evidenceDate="2026-04-05", sources=sources)
    fields |= {"occurred_at": "2026-04-05T09:30:00Z", "sources": [*fields["sources"], "new"]}
    assert agent.ok("GET", "cards/c/").items() >= (fields | {"text": "Changed"}).items()


def test_stand_ins_that_come_back_are_not_stored(agent, bridge):
    agent.add("Plain", id="c")
    bridge.edit(only_record(bridge), kind="decision")
    card = agent.ok("GET", "cards/c/")
    assert (card["title"], card["sources"], card["kind"]) == ("", [], "decision")


def test_the_tail_of_a_long_text_is_never_lost(agent, bridge):
    agent.add(LONG, id="c", title="Long")
    assert bridge.titles("search", query="the end.") == ["Long"]
    record = bridge.edit(only_record(bridge), title="Longer")
    assert record["body"].endswith(TAIL_MARK)
    assert agent.ok("GET", "cards/c/")["text"] == LONG

    record = bridge.edit(record, body=record["body"].replace("00000", "") + "!")
    assert agent.ok("GET", "cards/c/")["text"] == LONG[6:] + "!"
    request = put_request(draft_in(record) | {"body": record["body"][:9000]}, record["version"])
    assert bridge.refusal("put", request) == (400, "INVALID_INPUT")


def test_cards_out_of_recall_stay_hidden_and_unchanged(agent, bridge):
    old, archived = agent.add("Old"), agent.add("Archived")
    shown = bridge.get(ids.uuid_of(old["id"]), ids.uuid_of(archived["id"]))
    agent.add("New", supersedes=[{"id": old["id"], "version": 1}])
    agent.ok("POST", f"cards/{archived['id']}/archive/")
    assert bridge.titles("recent") == ["New"]
    assert len(shown) == 2
    for record in shown:
        assert bridge.get(record["id"]) == bridge.titles("timeline", anchor=record["id"]) == []
        assert bridge.refusal("put", put_request(draft_in(record), 2)) == (409, "VERSION_CONFLICT")


def test_captured_chat_is_read_only_by_its_id(agent, bridge):
    agent.add("Hello", kind="message", id="m")
    assert bridge.titles("recent", kind="summary") == bridge.titles("search", query="hello") == []
    assert bridge.edit(bridge.get(ids.uuid_of("m"))[0])["kind"] == "summary"
    assert agent.ok("GET", "cards/m/")["kind"] == "message"


def test_stand_in_uuids_never_change():
    assert ids.uuid_of("c") == "0cb49b44-ba60-82d8-8000-000000000000"
    assert ids.uuid_of("notes-of-the-day-0001-end") == "169c9d99-b2fe-8054-82f5-b1758aea8a60"


def test_a_forget_reaches_the_copies_merged_into_the_card(agent, bridge):
    agent.add("Standup is at nine", id="kept")
    agent.add("The standup is at nine", id="copy")
    with writing(authorize(authenticate(agent.token), "kiln")) as write:
        write.load("key", ["kept", "copy"])
        merging.replace(write, write.cards["copy"], write.cards["kept"], is_merge=True)
    bridge.ok("forget", forget_request(only_record(bridge)))
    agent.refused(410, "GET", "cards/copy/")
