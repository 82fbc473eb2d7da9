"""A restore reuses version numbers, and neither side's words may be lost to that."""

import pytest
from django.db import transaction

from memory.models import Store, new_epoch
from memsea.client.store import replica


@pytest.fixture
def restore(memory):
    """Back up a project with one card, and return the way to restore it."""
    memory.add("kiln", {"id": "c", "text": "first"})
    backup = transaction.savepoint()

    def restore():
        transaction.savepoint_rollback(backup)
        Store.objects.update(epoch=new_epoch())

    return restore


def edit(memory, version, **fields):
    return memory.edit("kiln", "c", fields | {"expected_version": version})


def change(agent, **fields):
    return agent.edit(agent.ok("GET", "cards/c/"), **fields)


def rebase(memory, card_id="c"):
    preview = memory.preview_rebase("kiln", card_id)
    version, token = preview["expected_version"], preview["confirm_token"]
    memory.rebase("kiln", card_id, confirm_version=version, confirm_token=token)
    assert memory.sync()["operations"] == []


@pytest.mark.parametrize("later_versions", [0, 1, 2, 60])
def test_a_lost_edit_is_a_conflict_whatever_the_version_now(memory, agent, restore, later_versions):
    edit(memory, 1, text="mine")
    restore()
    for number in range(later_versions):
        change(agent, pinned=True, tags=[f"t{number}"])
    assert (memory.sync()["conflicts"], agent.listed()) == (1, ["first"])
    rebase(memory)
    card = agent.ok("GET", "cards/c/")
    assert (card["text"], card["pinned"]) == ("mine", later_versions > 0)


def test_a_write_of_ones_own_does_not_hide_a_lost_edit(memory, agent, restore):
    edit(memory, 1, text="mine")
    restore()
    change(agent, tags=["a"])
    assert edit(memory, 2, pinned=True)["sync_status"] == "conflict"
    assert memory.preview_rebase("kiln", "c")["local"]["text"] == "mine"


WRITES = {
    "edit": lambda memory: edit(memory, 2, text="queued"),
    "archive": lambda memory: memory.archive("kiln", "c", 2),
    "forget": lambda memory: memory.forget("kiln", "c", 2),
    "supersede": lambda memory: memory.add(
        "kiln", {"text": "queued", "supersedes": [{"id": "c", "version": 2}]}
    ),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("in_replica", [True, False])
def test_a_queued_write_never_lands_on_another_text_of_its_version(
    network, memory, agent, restore, write, in_replica
):
    change(agent, text="second")
    if in_replica:
        memory.sync()
    network.cut(memory)
    WRITES[write](memory)
    network.mend()
    restore()
    change(agent, text="theirs")
    assert memory.sync()["conflicts"] >= 1
    assert agent.listed() == ["theirs"]
    if write == "supersede" and in_replica:
        memory.discard("kiln", "c")
        assert (memory.sync()["conflicts"], agent.listed()) == (1, ["theirs"])


def test_a_queued_edit_of_an_evicted_card_is_a_conflict(
    network, memory, agent, restore, monkeypatch
):
    monkeypatch.setattr(replica, "NEWEST_KEPT", 1)
    change(agent, text="second", occurred_at="2020-01-01")
    agent.add("newer")
    memory.sync()
    network.cut(memory)
    edit(memory, 2, text="queued")
    network.mend()
    restore()
    change(agent, text="theirs")
    statuses = {each["id"]: each["status"] for each in memory.sync()["operations"]}
    assert (statuses["c"], agent.listed()) == ("conflict", ["theirs"])


def test_a_replica_that_was_only_behind_has_no_conflict(memory, agent, restore):
    restore()
    change(agent, text="theirs")
    assert memory.sync()["operations"] == []


def test_a_queued_edit_of_a_version_that_the_backup_has_just_lands(network, memory, agent, restore):
    network.cut(memory)
    edit(memory, 1, text="queued")
    network.mend()
    restore()
    assert (memory.sync()["operations"], agent.listed()) == ([], ["queued"])


def test_a_change_that_was_undone_is_not_lost(network, memory, agent, restore):
    edit(memory, edit(memory, 1, pinned=True)["version"], pinned=False)
    network.cut(memory)
    edit(memory, 3, text="queued")
    network.mend()
    restore()
    assert (memory.sync()["operations"], agent.listed()) == ([], ["queued"])


def test_a_queued_forget_erases_the_restored_card_and_offers_nothing_back(
    network, memory, agent, restore
):
    edit(memory, 1, text="second")
    memory.add("kiln", {"id": "late", "text": "after the backup"})
    network.cut(memory)
    memory.forget("kiln", "c", 2)
    memory.forget("kiln", "late", 1)
    network.mend()
    restore()
    assert (memory.sync()["operations"], agent.listed()) == ([], [])
