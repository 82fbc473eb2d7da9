"""A title can be the only label of a secret, on every way that a card is written."""

import pytest

from memsea.client.memory import Memory
from memsea.folder.sync import runner
from memsea.importers.loader import import_entries
from memsea.importers.readers.contents import read_entries
from memsea.importers.readers.files import Listing
from tests.membridge import Bridge
from tests.memsea.folder.conftest import Folder

TITLE, PASSWORD, MASK = "Staging DB password", "plum-otter-42", "[redacted]"
TEXT_WAS_MASKED = [{"field": "text", "kind": "password"}]
# What a card holds, and the edit that brings the title and the password together.
EDITS = [
    ({"title": TITLE, "text": "Ask the platform team."}, {"text": PASSWORD}),
    ({"title": "Staging", "text": PASSWORD}, {"title": TITLE}),
]


def was_sent(network):
    return any(PASSWORD.encode() in (request[2] or b"") for request in network.requests)


def test_the_server_masks_a_new_card(agent):
    card = agent.add(PASSWORD, title=TITLE)
    assert (card["title"], card["text"], card["redactions"]) == (TITLE, MASK, TEXT_WAS_MASKED)


@pytest.mark.parametrize(("fields", "changes"), EDITS)
def test_the_server_masks_an_edit_and_its_retry(agent, fields, changes):
    card = agent.add(**fields)
    request = "PATCH", f"cards/{card['id']}/", changes | {"expected_version": 1}
    for _ in range(2):
        edited = agent.ok(*request, key="once")
        assert (edited["title"], edited["text"], edited["version"]) == (TITLE, MASK, 2)
        assert edited["redactions"] == TEXT_WAS_MASKED


def test_a_new_title_leaves_an_ordinary_text(agent):
    card = agent.edit(agent.add("Ask the platform team."), title=TITLE)
    assert (card["text"], card["redactions"]) == ("Ask the platform team.", [])


def test_the_client_masks_a_new_card_before_sending_it(network, memory):
    card = memory.add("kiln", {"title": TITLE, "text": PASSWORD})
    assert (card["text"], card["redactions"]) == (MASK, TEXT_WAS_MASKED)
    assert not was_sent(network)


@pytest.mark.parametrize(("fields", "changes"), EDITS)
def test_the_client_masks_an_edit_with_no_server(home, fields, changes):
    memory = Memory(via="test")
    card = memory.add("kiln", fields)
    edited = memory.edit("kiln", card["id"], changes | {"expected_version": 1})
    assert (edited["text"], edited["redactions"]) == (MASK, TEXT_WAS_MASKED)


def test_a_new_title_does_not_bring_back_the_clients_older_text(memory, agent):
    card = memory.add("kiln", {"text": PASSWORD})
    agent.edit(card, text="It moved to the vault.")
    edited = memory.edit("kiln", card["id"], {"title": TITLE, "expected_version": 2})
    assert edited["text"] == "It moved to the vault."


def test_membridge_masks_a_new_record(agent):
    assert Bridge(agent.token).add(title=TITLE, body=PASSWORD)["body"] == MASK


@pytest.mark.parametrize(("fields", "changes"), EDITS)
def test_membridge_masks_an_edit(agent, fields, changes):
    bridge = Bridge(agent.token)
    record = bridge.add(title=fields["title"], body=fields["text"])
    edited = bridge.edit(record, title=TITLE, body=PASSWORD)
    assert (edited["title"], edited["body"]) == (TITLE, MASK)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("home.md", "# Home\n\n## Wifi password\n\n{}\n\n## Bins\n\nThey go out on Tuesdays."),
        ("Wifi password.md", "{}\n"),
        ("card.md", "---\ntitle: Wifi password\n---\n{}\n"),
        ("card.jsonl", '{{"id": "w", "title": "Wifi password", "text": "{}"}}\n'),
    ],
)
def test_an_import_keeps_no_trace_of_the_password(network, memory, agent, tmp_path, name, content):
    def run(password):
        (path := tmp_path / name).write_text(content.format(password))
        (listing := Listing()).add_path(path)
        return import_entries(memory, "kiln", read_entries(listing, ""))

    run(PASSWORD)
    assert MASK in agent.listed()
    assert not was_sent(network)
    assert run("pear-heron-17").created == 0  # so no id derives from the password


@pytest.mark.parametrize("header", [f"---\nid: db\ntitle: {TITLE}\n---\n", ""])
@pytest.mark.parametrize("has_server", [True, False])
def test_a_folder_masks_a_changed_file(network, tmp_path, monkeypatch, header, has_server):
    monkeypatch.setattr(runner, "SAVE_SECONDS", 0)
    memory = network.client() if has_server else Memory(via="test")
    memory.add("kiln", {"id": "db", "title": TITLE, "text": "Ask the platform team."})
    folder = Folder(memory, tmp_path / "notes")
    folder.sync()
    folder.save("db.md", header + PASSWORD)
    folder.sync()
    assert memory.get("kiln", "db")["text"] == MASK
    assert not was_sent(network)
