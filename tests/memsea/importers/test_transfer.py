import json

import pytest

from memsea.client.exporting import export_file
from memsea.client.memory import Memory
from memsea.core.errors import Forgotten, Unavailable
from memsea.core.names import derived_id
from memsea.importers.entries import Found, Skipped, json_lines
from memsea.importers.loader import import_entries
from memsea.importers.readers.contents import read_entries
from memsea.importers.readers.files import Listing
from tests.agents import texts
from tests.api.rest.test_long_history import history, texts_of, whole_line
from tests.api.rest.test_transfer import exported, upload
from tests.consolidating import consolidate, decide, proposals

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
ENTRIES = [
    Found("a.md:1", {"id": "a", "text": "Invoices go out on the 3rd"}),
    Skipped("b.md", "is not UTF-8"),
    Found("c.md:1", {"id": "c", "text": f"Deploy with {SECRET}"}, note="dropped `colour`"),
]


def counts(summary):
    return [summary.created, summary.unchanged, summary.redacted, summary.skipped, summary.queued]


def test_derived_ids_are_fixed_and_keep_their_parts_apart():
    assert derived_id("note", "备份") == "7pqsw5t8r1hx6q1a"
    assert derived_id("ab", "c") != derived_id("a", "bc")


def test_an_import_is_masked_before_it_is_sent_and_is_acknowledged(agent, memory, network):
    summary = import_entries(memory, "kiln", ENTRIES)
    assert counts(summary) == [2, 0, 1, 1, 0]
    assert [(each.origin, each.reason) for each in summary.notes] == [("c.md:1", ENTRIES[2].note)]
    assert not any(SECRET.encode() in body for _, _, body, _ in network.requests)
    assert len(agent.listed()) == 2

    agent.forget({"id": "c", "version": 1})
    again = import_entries(memory, "kiln", ENTRIES)
    assert counts(again) == [0, 1, 0, 2, 0]
    assert [each.origin for each in again.problems] == ["b.md", "c.md:1"]


def test_an_offline_import_waits_in_the_outbox_and_replaces_nothing(agent, memory, network):
    agent.add("Invoices go out on the 5th", id="a")
    agent.forget(agent.add("Gone", id="c"))
    network.cut(memory)
    fresh = Found("d.md", {"id": "d", "text": "New"})
    archived = Found("e.md", {"id": "e", "text": "Old", "state": "archived"})
    assert counts(import_entries(memory, "kiln", [fresh], dry_run=True)) == [1, 0, 0, 0, 1]
    assert memory.status()["pending"] == 0
    assert counts(import_entries(memory, "kiln", [*ENTRIES, fresh, archived])) == [3, 0, 1, 2, 3]
    assert counts(import_entries(memory, "kiln", [fresh])) == [0, 1, 0, 0, 0]

    network.mend()
    assert memory.sync()["operations"] == []
    assert agent.listed() == ["New", "Invoices go out on the 5th"]
    network.cut(memory)
    assert texts(memory.cards("kiln", {})["results"]) == agent.listed()


def test_an_edit_of_a_queued_import_does_not_overwrite_the_servers_card(agent, memory, network):
    agent.edit(agent.add("First", id="a"), text="Second")
    network.cut(memory)
    import_entries(memory, "kiln", ENTRIES[:1])
    memory.edit("kiln", "a", {"expected_version": 1, "text": "Unaware"})
    network.mend()
    assert [each["status"] for each in memory.sync()["operations"]] == ["conflict"]
    assert agent.listed() == ["Second"]


def test_a_card_forgotten_before_it_was_sent_is_not_imported_again(agent, memory, network):
    network.cut(memory)
    import_entries(memory, "kiln", ENTRIES[:1])
    memory.forget("kiln", "a", 1)
    assert import_entries(memory, "kiln", ENTRIES[:1]).skipped == 1
    network.mend()
    assert memory.sync()["operations"] == []
    assert not any(b"Invoices" in body for _, _, body, _ in network.requests)
    assert import_entries(network.client(), "kiln", ENTRIES[:1]).skipped == 1
    assert agent.listed() == []


def test_with_no_server_cards_go_in_and_out_and_forgets_hold(home, tmp_path):
    memory, path = Memory(via="test"), tmp_path / "out.jsonl"
    assert counts(import_entries(memory, "kiln", ENTRIES)) == [2, 0, 1, 1, 0]
    memory.forget("kiln", "c", 1)
    assert isinstance(memory.uploader("kiln").queue([ENTRIES[2].fields])[0], Forgotten)
    assert export_file(memory, "kiln", path) == 1
    with path.open("rb") as lines:
        assert import_entries(memory, "ferry", json_lines(lines, "out")).created == 1
    assert texts(memory.cards("ferry", {})["results"]) == ["Invoices go out on the 3rd"]


def test_with_no_server_a_card_that_differs_is_not_called_unchanged(home):
    memory = Memory(via="test")
    card = {"id": "a", "text": "One", "occurred_at": "2026-03-04T09:30", "sources": ["a.md"]}
    for fields, counted in [
        (card, (1, 0, 0)),
        (card, (0, 1, 0)),
        (card | {"text": "Two"}, (0, 0, 1)),
        (card | {"sources": ["b.md"]}, (0, 0, 1)),
        (card | {"sources": ["b.md"], "from_note": True}, (0, 1, 0)),
    ]:
        summary = import_entries(memory, "kiln", [Found("a", fields)])
        assert (summary.created, summary.unchanged, summary.spared) == counted
    memory.forget("kiln", "a", 1)
    assert import_entries(memory, "kiln", [Found("a", card)]).spared == 1


def test_with_no_server_an_edited_card_comes_in_as_it_stands(home):
    memory, written = Memory(via="test"), "2026-03-04T09:30:00Z"
    past = {"version": 2, "revisions": [{"text": "Then"}], "created_at": written}
    summary = import_entries(memory, "kiln", [Found("a", {"id": "a", "text": "Now"} | past)])
    assert "kept only by a server" in summary.notes[0].reason
    (card,) = memory.cards("kiln", {})["results"]
    assert (card["text"], card["occurred_at"]) == ("Now", written)


def test_an_export_file_is_the_routes_and_a_failed_one_leaves_the_old(
    agent, memory, network, tmp_path
):
    agent.edit(agent.add("每晚备份"), text="每周备份")
    path = tmp_path / "exports" / "kiln.jsonl"
    assert export_file(memory, "kiln", path) == 1
    assert path.read_bytes() == agent.send("GET", "export/").getvalue()
    network.cut(memory)
    with pytest.raises(Unavailable):
        export_file(memory, "kiln", path)
    assert json.loads(path.read_bytes())["text"] == "每周备份"
    assert list(path.parent.iterdir()) == [path]


def test_a_long_history_and_a_decision_go_through_a_file(agent, memory, tmp_path):
    line = whole_line(1200, length=1000)
    upload(agent, line)
    agent.add("Standup is at 09:15")
    agent.add("Standup is at 10:45")
    consolidate(agent)
    decide(agent, *proposals(agent), "keep_both")
    path = tmp_path / "kiln.jsonl"
    assert export_file(memory, "kiln", path) == 3

    (listing := Listing()).add_path(path)
    assert counts(import_entries(memory, "ferry", read_entries(listing))) == [3, 0, 0, 0, 0]
    assert history(agent, "ferry") == texts_of(line)
    assert exported(agent, "ferry") == exported(agent)
