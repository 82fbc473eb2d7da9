"""A forget that has to wait is not undone by what happens meanwhile."""

import pytest

from accounts.access import actor_for, authorize
from accounts.models import Member
from memory.services.relocate import move_card
from memsea.core.errors import Forgotten
from tests.agents import texts


@pytest.fixture
def card(network, memory):
    """Forgotten while the server was away."""
    card = memory.add("kiln", {"id": "c", "text": "The door code is on the whiteboard"})
    network.cut(memory)
    assert memory.forget("kiln", "c", 1)["sync_status"] == "pending"
    network.mend()
    return card


def test_it_wins_over_changes_that_leave_the_words(memory, agent, card):
    agent.edit(agent.edit(card, pinned=True), tags=["office"])
    agent.ok("POST", "cards/c/archive/")
    assert memory.sync()["operations"] == []
    agent.refused(410, "GET", "cards/c/")


@pytest.mark.parametrize("field", ["text", "title"])
def test_changed_words_are_a_conflict_and_stay_hidden_here(memory, agent, card, field):
    agent.edit(card, pinned=True, **{field: "The door code is in the safe"})
    status = memory.sync()
    assert status["conflicts"] == 1 and "'c'" in status["refused_forgets"][0]
    assert len(agent.listed()) == 1
    assert memory.context("kiln", {"prompt": "Where is the door code?"})["text"] == ""
    assert memory.search("kiln", {"query": "door code"})["results"] == []
    assert memory.cards("kiln", {})["results"] == []
    assert memory.related("kiln", memory.add("kiln", {"text": "The door code is in a safe"})) == []
    with pytest.raises(Forgotten, match="only hidden"):
        memory.get("kiln", "c")


@pytest.mark.parametrize("decision", ["rebase", "forget again", "discard"])
def test_the_conflict_can_be_settled_either_way(memory, agent, card, decision):
    agent.edit(card, text="theirs")
    memory.sync()
    if decision == "rebase":
        preview = memory.preview_rebase("kiln", "c")
        memory.rebase("kiln", "c", confirm_version=2, confirm_token=preview["confirm_token"])
    elif decision == "discard":
        memory.discard("kiln", "c")
    else:
        memory.forget("kiln", "c", 2)
    left = ["theirs"] if decision == "discard" else []
    assert memory.sync()["operations"] == []
    assert texts(memory.cards("kiln", {})["results"]) == agent.listed() == left


def test_a_card_that_moved_away_is_not_reported_as_forgotten(memory, card):
    owner = actor_for(Member.objects.get())
    move_card(authorize(owner, "kiln"), "c", target=authorize(owner, "ferry"), expected_version=1)
    (refusal,) = memory.sync()["refused_forgets"]
    assert "moved to another project" in refusal


def test_a_refused_edit_does_not_hold_up_the_forget_behind_it(network, memory, agent):
    card = memory.add("kiln", {"id": "c", "text": "first"})
    network.fates = ["lost request"]
    memory.edit("kiln", "c", {"text": "second", "expected_version": 1})
    network.cut(memory)
    memory.forget("kiln", "c", 2)
    network.mend()
    agent.edit(card, pinned=True)
    assert (memory.sync()["operations"], agent.listed()) == ([], [])


def test_version_zero_does_not_mean_any_version(memory, agent):
    agent.add("kept", id="c")
    assert memory.forget("kiln", "c", 0)["sync_status"] == "conflict"
    assert agent.listed() == ["kept"]


@pytest.mark.parametrize("is_reworded", [False, True])
def test_it_holds_for_the_persons_other_agents_on_this_machine(network, memory, agent, is_reworded):
    other, teammate = network.client(), network.client(username="second")
    card = agent.add("The door code is on the whiteboard", id="c", pinned=True)
    for client in memory, other:
        client.sync(projects=["kiln"])
    other.search("kiln", {"query": "door"})
    network.cut(memory)
    memory.forget("kiln", "c", 1)
    if is_reworded:
        network.mend()
        agent.edit(card, text="The door code is in the safe")
        memory.sync()
    for _ in "online", "offline":
        assert other.context("kiln", {})["text"] == ""
        assert other.search("kiln", {"query": "door"})["results"] == []
        assert other.cards("kiln", {})["results"] == []
        with pytest.raises(Forgotten):
            other.get("kiln", "c")
        assert len(other.refused_forgets()) == is_reworded
        network.cut(other)
    assert len(teammate.cards("kiln", {})["results"]) == 1
    memory.discard("kiln", "c")
    assert "door code" in other.context("kiln", {})["text"]
