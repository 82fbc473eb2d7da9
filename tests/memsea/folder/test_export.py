import pytest

from memsea.client.memory import Memory
from memsea.core.card_content import content_of
from memsea.core.errors import Conflict, Unavailable
from memsea.folder.export import export_folder
from tests.memsea.folder.conftest import Folder

WHOLE = {
    "id": "007",
    "title": "Runbook: cold start",
    "kind": "pitfall",
    "tags": ["no", "a, b", "#x"],
    "sources": ["https://example.com/a?b#c"],
    "pinned": True,
    "thread": "日记\n",
    "occurred_at": "2026-05-04T09:30:00.000123+08:00",
    "expires_at": "2026-06-01",
}


def test_an_export_rebuilds_every_field_in_an_empty_project(agent, network, tmp_path):
    card = agent.add("\ufeff one\r\n---\r\ntwo \n", **WHOLE)
    assert export_folder(network.client(), "kiln", tmp_path / "out") == 1
    folder = Folder(network.client(), tmp_path / "out", "ferry")
    assert folder.sync().summary == "1 card created."
    assert content_of(agent.ok("GET", "cards/007/", project="ferry")) == content_of(card)
    with pytest.raises(Conflict, match="is linked"):
        export_folder(folder.memory, "kiln", folder.root)


def test_a_second_export_updates_the_first_and_keeps_edits(agent, network, tmp_path):
    memory, cards = network.client(), tmp_path / "cards"
    made = {name: agent.add(name.title(), id=name) for name in ("same", "theirs", "mine", "gone")}
    export_folder(memory, "kiln", tmp_path)
    untouched = (cards / "same.md").stat().st_mtime_ns
    (cards / "mine.md").write_text("My words")
    agent.edit(made["theirs"], text="Changed")
    agent.forget(made["gone"])
    assert export_folder(memory, "kiln", tmp_path) == 3
    assert sorted(path.stem for path in cards.glob("*.md")) == ["mine", "same", "theirs"]
    assert (cards / "theirs.md").read_text().endswith("Changed\n")
    assert (cards / "same.md").stat().st_mtime_ns == untouched
    assert [path.read_text() for path in tmp_path.glob("conflicts/*")] == ["My words"]


def test_a_forgotten_cards_file_leaves_an_export_even_if_it_is_unreadable(agent, network, tmp_path):
    memory, card = network.client(), agent.add("Quokka", id="gone")
    export_folder(memory, "kiln", tmp_path / "out")
    path = tmp_path / "out/cards/gone.md"
    path.write_text(path.read_text().replace("pinned: false", "pinned: maybe"))
    agent.forget(card)
    export_folder(memory, "kiln", tmp_path / "out")
    assert [*tmp_path.glob("out/*/*")] == []


def test_an_outage_is_not_an_empty_export(network, tmp_path):
    network.cut(memory := network.client())
    with pytest.raises(Unavailable):
        export_folder(memory, "kiln", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_with_no_server_the_local_cards_are_exported(home, tmp_path):
    (memory := Memory("cli")).add("kiln", {"id": "a", "text": "Local"})
    assert export_folder(memory, "kiln", tmp_path) == 1
    assert (tmp_path / "cards/a.md").read_text().endswith("---\nLocal\n")
