"""A restored server gives the folder's version numbers to other texts."""

import shutil

import pytest
from django.db import transaction

from memory.models import Store, new_epoch
from memsea.client.store import replica
from memsea.folder.export import export_folder
from tests.memsea.folder.conftest import Folder, stored


@pytest.fixture(params=["in the replica", "evicted", "never pulled"])
def restore(request, agent, folder, card, monkeypatch):
    """Takes the server back to version 1, after the file has got version 2."""
    backup = transaction.savepoint()
    agent.edit(card, text="Lost")
    if request.param == "evicted":
        monkeypatch.setattr(replica, "NEWEST_KEPT", 0)
    if request.param != "never pulled":
        folder.memory.sync(projects=["kiln"])
    folder.sync()

    def restore(*changes):
        transaction.savepoint_rollback(backup)
        Store.objects.update(epoch=new_epoch())
        for fields in changes:
            agent.edit(stored(agent), **fields)
        return stored(agent)

    return restore


@pytest.mark.parametrize("edit", ["none", "synced", "unsynced", "queued", "queued, and again"])
@pytest.mark.parametrize(
    "theirs",
    [[{"text": "Theirs"}], [{"pinned": True}, {"tags": ["rota"]}], [{"text": "A"}, {"text": "B"}]],
    ids=["another 2", "a pinned 3", "another 3"],
)
def test_neither_side_is_replaced_silently(agent, folder, network, restore, edit, theirs):
    mine = "Lost"
    if edit.startswith("queued"):
        network.cut(folder.memory)
    if edit != "none":
        folder.change("pager.md", "Lost", mine := "Lost, and more")
    if edit != "unsynced":
        folder.sync()
    card = restore(*theirs)
    network.mend()
    if edit == "queued, and again":
        folder.memory.sync()
        folder.change("pager.md", mine, mine := "Lost, and yet more")
    for _ in range(2):
        report = folder.sync()
    assert stored(agent) == card
    is_held = report.problems and folder.texts() == [mine]
    assert is_held or (folder.texts(), folder.texts("conflicts")) == ([card["text"]], [mine])


def test_an_offline_edit_is_safe_when_only_the_replica_knows_of_the_restore(
    agent, folder, network, restore
):
    restore({"text": "Theirs"})
    folder.memory.sync(projects=["kiln"])
    network.cut(folder.memory)
    folder.change("pager.md", "Lost", "Mine")
    folder.sync()
    network.mend()
    folder.sync()
    assert agent.listed() == ["Theirs"]
    assert "Mine" in folder.texts() + folder.texts("conflicts")


def test_a_file_is_not_replaced_offline_from_a_replica_that_knows_of_the_restore(
    folder, network, restore, monkeypatch
):
    restore({"text": "A"}, {"text": "B"})
    monkeypatch.setattr(replica, "NEWEST_KEPT", 10)
    folder.memory.sync(projects=["kiln"])
    network.cut(folder.memory)
    folder.sync()
    network.mend()
    folder.sync()
    assert "Lost" in folder.texts() + folder.texts("conflicts")


def test_an_export_has_the_servers_text(folder, restore, tmp_path):
    card = restore()
    export_folder(folder.memory, "kiln", tmp_path / "out")
    assert (tmp_path / "out/cards/pager.md").read_text().endswith(f"{card['text']}\n")


def test_a_save_from_before_the_restore_is_a_conflict(agent, folder, restore):
    buffer = folder.read("pager.md")
    restore({"text": "Theirs"})
    if folder.sync().problems:
        folder.memory.discard("kiln", "pager")
        folder.sync()
    assert "version: 2\n---\nTheirs" in folder.read("pager.md")
    folder.save("pager.md", buffer.replace("Lost", "Mine"))
    folder.sync()
    assert (agent.listed(), folder.texts("conflicts")) == (["Theirs"], ["Lost", "Mine"])


def test_a_clone_from_before_the_restore_is_a_conflict(agent, folder, network, restore):
    shutil.copytree(folder.root, root := folder.root.with_name("clone"))
    restore({"text": "Theirs"})
    (clone := Folder(network.client(), root)).sync()
    assert (agent.listed(), clone.texts("conflicts")) == (["Theirs"], ["Lost"])


def test_a_removal_does_not_archive_another_text(agent, folder, network, restore):
    network.cut(folder.memory)
    (folder.cards / "pager.md").unlink()
    folder.sync()
    restore({"text": "Theirs"})
    network.mend()
    folder.sync()
    assert agent.listed() == ["Theirs"]
