from collections import Counter

import pytest

from memory.consolidation.pairs import find_pairs
from memory.consolidation.selection import MOST_PER_CARD
from memory.embedding import backlog, semantic
from memory.models import Card, Store
from memsea.core.text.statements import DEFAULT_THRESHOLD

OLD, NEW = "Standup is at 09:15", "Standup is at 10:45"


def store():
    return Store.objects.get(project__name="kiln")


def find(**options):
    defaults = {"after_change": 0, "after_vector": 0, "threshold": DEFAULT_THRESHOLD}
    model = semantic.status().model
    return find_pairs(store(), model, **defaults | {"checkpoint": lambda: None} | options)


def key(seen):
    return Card.objects.get(pk=seen.pk, version=seen.version).key


def close(**options):
    return {
        (*sorted((key(pair.first), key(pair.second))), pair.type) for pair in find(**options).close
    }


def add_all(agent, texts):
    agent.ok("POST", "bulk/", {"cards": [{"text": text} for text in texts]})


def embed(model):
    while backlog.embed_one_round(model.encoder, 0):
        pass


@pytest.mark.parametrize("embedded", [False, True])
def test_conflicts_and_rewordings_are_found_among_other_cards(agent, request, embedded):
    texts = {
        "a1": OLD,
        "a2": NEW,
        "b1": "周五可以发布",
        "b2": "周五不可以发布",
        "c1": "Queue runs on RabbitMQ",
        "c2": "Queue moved to NATS",
        "d1": "Maria owns the billing service",
        "d2": "The billing service is owned by Maria",
        "e": "Queue consumers must be idempotent",
        "f": "The billing service is written in Go",
    }
    for name, text in texts.items():
        agent.add(text, id=name)
    if embedded:
        embed(request.getfixturevalue("model"))
    assert close() == {
        *(("a1", "a2", "conflict"), ("b1", "b2", "conflict")),
        *(("c1", "c2", "conflict"), ("d1", "d2", "duplicate")),
    }
    scores = [pair.score for pair in find().close]
    assert scores == sorted(scores, reverse=True)


def test_a_group_is_whole_and_only_its_newest_card_is_paired(agent):
    agent.add(OLD, id="middle", occurred_at="2025-02-01", tags=["team"])
    agent.add(f"{OLD}.", id="newest", occurred_at="2025-03-01")
    agent.add(f"{OLD.lower()} ", id="oldest", occurred_at="2025-01-01")
    agent.add(NEW, id="other")
    assert [list(map(key, group)) for group in find().same] == [["newest", "middle", "oldest"]]
    assert close() == {("newest", "other", "conflict")}


def test_another_title_is_another_statement(agent):
    agent.add(OLD, title="Berlin")
    agent.add(OLD, title="Tokyo")
    assert find().same == []


def test_only_this_projects_notes_in_recall_take_part(agent):
    agent.add(OLD)
    agent.add(NEW, project="other")
    agent.add(NEW, kind="message")
    agent.add(f"{OLD}.", kind="message")
    agent.add(NEW, expires_at="2020-01-01")
    agent.forget(agent.add("Standup is at 11:00"))
    assert find() == (1, [], [])


def test_only_pairs_with_a_new_card_are_returned(agent):
    add_all(agent, [OLD, NEW, "Use pnpm", "use pnpm."])
    agent.add("Queue runs on RabbitMQ", id="old")
    mark = store().last_change
    assert find(after_change=mark) == (0, [], [])
    agent.add("Queue moved to NATS", id="new")
    assert find(after_change=mark)[:2] == (1, [])
    assert close(after_change=mark) == {("new", "old", "conflict")}


def test_a_card_is_examined_again_when_its_vector_lands(agent, model):
    add_all(agent, [OLD, NEW])
    mark = store().last_change
    assert len(find().close) == 1
    embed(model)
    assert len(find(after_change=mark).close) == 1
    assert find(after_change=mark, after_vector=store().last_vector) == (0, [], [])


def test_a_lower_threshold_proposes_more(agent):
    add_all(agent, ["Staging listens on port 8081", "Production listens on port 443"])
    assert [len(find(threshold=each).close) for each in (DEFAULT_THRESHOLD, 0.01)] == [0, 1]


def test_many_alike_cards_do_not_flood_or_hide_a_conflict(agent):
    add_all(agent, (f"The nightly build passed in {number} seconds" for number in range(300)))
    agent.add("The nightly build signs its artefacts", id="yes")
    agent.add("The nightly build doesn't sign its artefacts", id="no")
    pairs = find().close
    assert len(pairs) <= 151
    assert max(Counter(seen for pair in pairs for seen in pair[:2]).values()) <= MOST_PER_CARD
    assert ("no", "yes", "conflict") in close()


def test_cards_may_change_during_a_run(agent):
    others = [agent.add(f"Host {number} is in rack {number}") for number in range(12)]
    agent.add(OLD, id="old")
    agent.add(NEW, id="new")
    agent.found("standup")

    def forget_one_and_search():
        if others:
            agent.forget(others.pop())
            agent.found("standup")

    pairs = find(checkpoint=forget_one_and_search).close
    keys = dict(Card.objects.values_list("pk", "key"))
    assert not others
    assert {"old", "new"} in [{keys[pair.first.pk], keys[pair.second.pk]} for pair in pairs]


def test_long_cards_that_differ_at_their_end_conflict(agent):
    steps = " ".join(f"Step {number} restarts host{number}." for number in range(500))
    agent.add(f"{steps} Use port 8080.", id="old")
    agent.add(f"{steps} Use port 9090.", id="new")
    agent.add("Step 1 restarts host1.")
    assert close() == {("new", "old", "conflict")}


@pytest.mark.parametrize("texts", [["🎉", "🚀"], [OLD], ["alpha", "beta"]])
def test_cards_that_share_nothing(agent, texts):
    add_all(agent, texts)
    assert find() == (len(texts), [], [])
