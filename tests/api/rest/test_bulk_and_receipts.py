import pytest


def bulk(agent, *cards, **options):
    return agent.ok("POST", "bulk/", {"cards": cards}, **options)["results"]


def test_each_card_of_a_bulk_stands_alone(agent):
    results = bulk(
        agent,
        {"text": "one", "id": "a"},
        {"text": "nul \x00"},
        {"text": "one", "tags": ["again"]},
        "not a card",
        {"text": "two", "id": "a"},
        {"text": "three", "supersedes": [{"id": "a", "version": 2}]},
    )
    assert [each.get("outcome") or each["error"]["code"] for each in results] == [
        *("created", "invalid_input", "duplicate", "invalid_input", "id_taken", "created")
    ]
    assert results[2]["id"] == "a"
    assert agent.listed() == ["three"]
    assert agent.ok("GET", "cards/a/")["tags"] == ["again"]


def test_a_full_bulk_is_stored_in_order_and_a_larger_one_is_refused(agent):
    cards = [{"text": f"fact {number}"} for number in range(1001)]
    assert agent.refused(400, "POST", "bulk/", {"cards": cards})["details"]["field"] == "cards"
    ids = [each["id"] for each in bulk(agent, *cards[:1000])]
    assert [card["id"] for card in agent.ok("GET", "changes/?limit=1000")["results"]] == ids


def test_a_replay_gives_the_original_result_after_later_edits(agent):
    request = {"text": "one", "thread": "chat"}
    first = agent.send("POST", "cards/", request, key="k")
    agent.edit(first.json(), text="two")
    again = agent.send("POST", "cards/", request, key="k")
    assert (again.status_code, again.json()) == (201, first.json())
    assert agent.listed() == ["two"]


@pytest.mark.parametrize(
    "change",
    [
        ("PATCH", "cards/c/", {"expected_version": 1, "text": "two"}),
        ("POST", "cards/c/archive/", {"expected_version": 1}),
        ("DELETE", "cards/c/?expected_version=1"),
    ],
)
def test_every_change_replays(agent, change):
    agent.add("one", id="c")
    first = agent.ok(*change, key="k")
    assert agent.ok(*change, key="k") == first
    assert first["version"] == 2


def test_a_key_cannot_be_reused_for_another_request(agent):
    agent.ok("POST", "cards/", {"text": "one"}, key="k")
    error = agent.refused(409, "POST", "cards/", {"text": "two"}, key="k")
    assert error["code"] == "idempotency_conflict"
    agent.refused(409, "POST", "bulk/", {"cards": [{"text": "two"}]}, key="k")


def test_keys_belong_to_their_agent_and_compare_exactly(agent, teammate):
    agent.ok("POST", "cards/", {"text": "one"}, key="k")
    agent.ok("POST", "cards/", {"text": "two"}, key="K")
    teammate.ok("POST", "cards/", {"text": "three"}, key="k")
    assert len(agent.listed()) == 3


def test_a_replay_does_not_revive_a_forgotten_card(agent):
    agent.forget(agent.ok("POST", "cards/", {"text": "one"}, key="k"))
    agent.refused(410, "POST", "cards/", {"text": "one"}, key="k")
    assert bulk(agent, {"text": "one", "idempotency_key": "k"})[0]["error"]["code"] == "forgotten"
    assert agent.listed("state=any") == []


def test_a_bulk_replays_by_its_own_key_or_its_cards(agent):
    keyed = {"text": "keyed", "thread": "chat", "idempotency_key": "own"}
    cards = [{"text": "same", "thread": "chat"}] * 2 + [keyed, keyed]
    first = bulk(agent, *cards, key="batch")
    assert bulk(agent, *cards, key="batch") == first
    assert bulk(agent, keyed) == [first[2]] == [first[3]]
    agent.refused(409, "POST", "bulk/", {"cards": [*cards, {"text": "more"}]}, key="batch")
    assert agent.listed() == ["keyed", "same", "same"]
