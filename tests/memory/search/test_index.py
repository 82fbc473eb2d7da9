import random
from datetime import UTC, datetime

import numpy as np
import pytest

from memory.search.index import vectors
from memory.search.index.vectors import VectorIndex
from memory.search.ranking import candidates
from memsea.core.filters import ALL_KINDS, CardFilter
from tests.memory.search.stores import DAY, FLOOR, NOW, UNRELATED, Store, card


@pytest.mark.parametrize(
    ("fields", "filters"),
    [
        ({"kind": "pitfall"}, {"kinds": ["pitfall", "bugfix"]}),
        ({"kind": "message"}, {"kinds": ["message"]}),
        ({"tags": ["ops", "dns"]}, {"tags": ["dns", "ops"]}),
        ({"tags": ["OPS"]}, {"tags": ["OPS"]}),
        ({"pinned": True}, {"pinned": True}),
        ({"thread": "incident"}, {"thread": "incident"}),
        ({"author": "codex"}, {"author": "codex"}),
        ({"occurred_at": NOW}, {"since": datetime.fromtimestamp(NOW, UTC)}),
        ({"occurred_at": NOW - DAY}, {"until": datetime.fromtimestamp(NOW - DAY, UTC)}),
    ],
)
def test_filters_apply_before_the_best_are_cut(store, fields, filters):
    pk = store.add("Somewhere in this long and rambling note there is a relay.", **fields)
    store.add_all(["relay"] * 120, tags=["ops"])
    assert store.found("relay", **filters) == [pk]


def test_the_limit_can_reach_past_the_usual_candidates(store):
    pks = store.add_all(["relay"] * 210)
    assert store.found("relay", limit=200) == pks[:9:-1]


def test_messages_and_expired_cards_do_not_leak_through_a_thread(store):
    message = store.add("Which relay is down?", thread="chat", kind="message")
    fact = store.add("The east relay is down.", thread="chat")
    expiring = store.add("The relay is back at noon.", thread="chat", expires_at=NOW)
    assert store.found("relay") == [fact]
    assert set(store.found("relay", now=NOW - 1)) == {fact, expiring}
    assert set(store.found("relay", kinds=["fact", "message"])) == {fact, message}


def test_archived_chat_does_not_change_other_scores(store):
    store.add_all(UNRELATED)
    before = store.hits("office plants")
    store.add_all(["The office plants look dry."] * 30, kind="message")
    assert store.hits("office plants") == before


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"pinned": True, "tags": ["ops"]}, True),
        ({"kind": "message"}, True),
        ({"title": "运维"}, False),
        ({"text": "每周备份一次。"}, False),
    ],
)
def test_a_vector_outlives_only_edits_that_keep_the_wording(hybrid, change, kept):
    pk = hybrid.add("每晚备份订单库。")
    hybrid.index.put([card(pk, "每晚备份订单库。")._replace(**change)])
    assert hybrid.found("nightly backup", kinds=["fact", "message"]) == ([pk] if kept else [])


def test_unknown_keys_are_ignored(hybrid):
    pk = hybrid.add("The relay is down.")
    hybrid.index.remove([pk + 1])
    hybrid.index.put_vectors([(pk + 1, hybrid.encoder.encode_cards(["relay"])[0])])
    assert hybrid.found("relay") == [pk]
    hybrid.index.remove([pk, pk])
    assert hybrid.found("relay") == []


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_an_index_with_a_history_ranks_like_a_rebuilt_one(store, seed, large, monkeypatch):
    if large:
        monkeypatch.setattr(vectors, "EXACT_SCAN_LIMIT", 10)
        monkeypatch.setattr(candidates, "POSTINGS_BUDGET", 30)
    chance, cards = random.Random(seed), {}

    def put(target, batch):
        target.index.put(batch)
        if store.encoder:
            embedded = [c for c in batch if len(c.text) % 7]
            matrices = store.encoder.encode_cards([c.text for c in embedded])
            target.index.put_vectors(zip([c.pk for c in embedded], matrices, strict=True))

    for step in range(400):
        pk = chance.randrange(1, 220)
        if chance.random() < 0.25:
            cards.pop(pk, None)
            store.index.remove([pk])
        else:
            cards[pk] = card(
                pk,
                chance.choice(FLOOR.cards)["text"],
                thread=chance.choice(["", "a", "b"]),
                tags=chance.choice([[], ["ops"]]),
                kind=chance.choice(["fact"] * 5 + ["message"]),
                occurred_at=NOW - chance.randrange(40) * 300,
            )
            put(store, [cards[pk]])
        if step % 50 == 0:
            store.hits("database")
    for pk in list(cards)[: seed * 30]:
        store.index.remove([cards.pop(pk).pk])
    rebuilt = Store(store.encoder)
    put(rebuilt, sorted(cards.values()))

    partitions = store.index.partitions_for(CardFilter(kinds=ALL_KINDS))
    assert sum(partition.size for partition in partitions) == len(cards)
    for query in FLOOR.queries[::8]:
        for filters in {}, {"tags": ["ops"]}:
            assert store.hits(query["query"], **filters) == rebuilt.hits(query["query"], **filters)


def test_a_common_term_is_still_searched_when_the_rare_ones_are_filtered_out(keyword, monkeypatch):
    monkeypatch.setattr(candidates, "POSTINGS_BUDGET", 10)
    keyword.add_all(["relay"] * 20 + ["relay flaps"] * 3)
    pk = keyword.add("relay", pinned=True)
    assert keyword.found("relay flaps", pinned=True) == [pk]


@pytest.mark.parametrize("allowed_share", [1.0, 0.7])
def test_the_sign_shortlist_keeps_the_nearest_vectors(allowed_share, monkeypatch):
    chance = np.random.default_rng(0)
    points = chance.normal(size=(4_020, 48)) @ chance.normal(size=(48, 300))
    points = (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)
    queries, points = points[:20], points[20:]
    allowed = chance.random(len(points)) < allowed_share
    store = VectorIndex(300)
    store.add_rows(len(points))
    store.put(np.arange(len(points)), np.ones(len(points), int), points)
    exact = [set(store.nearest(query, allowed, 10)[0]) for query in queries]
    monkeypatch.setattr(vectors, "EXACT_SCAN_LIMIT", 100)
    assert [set(store.nearest(query, allowed, 10)[0]) for query in queries] == exact


def test_memory_follows_the_cards_that_are_held(keyword):
    empty = keyword.index.nbytes
    keyword.index.put(card(pk, f"note number {pk} about relays") for pk in range(1, 5_001))
    assert empty + 5_000 * 50 < keyword.index.nbytes < empty + 5_000 * 250
    keyword.index.remove(range(1, 5_001))
    assert keyword.index.nbytes == empty < 20_000
