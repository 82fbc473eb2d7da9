"""MemBridge's clients read back what they put, whatever the nightly run finds."""

from tests.consolidating import consolidate, proposals
from tests.membridge import draft_in


def test_equal_memories_are_proposed_and_not_merged(agent, bridge):
    records = [bridge.add(), bridge.add()]
    agent.add(records[0]["body"] + " ", title="Deploys", kind="decision", tags=["native"])
    assert consolidate(agent)["merged"] == 0
    assert proposals(agent)
    for record in records:
        assert bridge.get(record["id"]) == [record]
        assert bridge.edit(record, body="Fridays")["version"] == 2


def test_an_expired_memory_can_still_be_renewed(agent, bridge):
    record = bridge.add(expiresAt="2020-01-01T00:00:00Z")
    consolidate(agent)
    renewed = bridge.edit(record, expiresAt="2999-01-01T00:00:00Z")
    assert [draft_in(each) for each in bridge.get(record["id"])] == [draft_in(renewed)]
