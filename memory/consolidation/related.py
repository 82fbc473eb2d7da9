"""Finds the cards that a new one probably repeats or replaces, without making its writer wait."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from django.utils import timezone

from accounts.access import Grant
from memory.embedding import semantic
from memory.models import Card, Store
from memory.queries import live_cards
from memory.search.arrays import distinct
from memory.search.index.partition import IndexPartition
from memory.search.index.registry import index_if_ready
from memory.search.index.term_hashes import hash_terms
from memory.stores import read_store
from memsea.core import cards
from memsea.core.filters import CardFilter
from memsea.core.judging.verdicts import OPENING_CHARS, Relation, closest
from memsea.core.text.terms import content_terms

_CANDIDATES = 12
_RAREST_TERMS = 32


class Related(NamedTuple):
    card: cards.Card
    relation: Relation


def related_cards(grant: Grant, key: str) -> list[Related]:
    """Best first. While a large project's index loads, only its newest cards are considered."""
    store, now = read_store(grant), timezone.now()
    saved = Card.objects.filter(store=store.pk, key=key).values_list("pk", flat=True)
    card = next(iter(live_cards.by_pk(dict.fromkeys(saved, grant.project), now).values()), None)
    if card is None or card.kind == "message":
        return []
    others = [other for other in _candidates(store, card, now) if other.id != card.id]
    found = closest((card.text, card.title), [(other.text, other.title) for other in others])
    return [Related(others[position], relation) for position, relation in found]


def _candidates(store: Store, card: cards.Card, now: datetime) -> list[cards.Card]:
    terms = content_terms(f"{card.title}\n{card.text[:OPENING_CHARS]}")
    with index_if_ready(store, semantic.status().model) as index:
        partitions = index.partitions_for(CardFilter()) if index else []
        pks = [pk for partition in partitions for pk in _sharing_terms(partition, terms, now)]
    if index is None:
        return live_cards.newest(card.project, store, now, pinned=False, limit=2 * _CANDIDATES)
    rows = live_cards.by_pk(dict.fromkeys(pks, card.project), now)
    return [rows[pk] for pk in pks if pk in rows and rows[pk].kind != "message"]


def _sharing_terms(partition: IndexPartition, terms: list[str], now: datetime) -> list[int]:
    hashes = distinct(hash_terms(terms))
    frequencies = partition.keywords.frequencies(hashes)
    shared = (frequencies > 1).nonzero()[0]
    rarest = shared[frequencies[shared].argsort()[:_RAREST_TERMS]]
    scores = partition.keywords.bm25(hashes[rarest], np.log1p(partition.size / frequencies[rarest]))
    rows = ((scores > 0) & partition.allowed(CardFilter(), now.timestamp())).nonzero()[0]
    return partition.pks.values[partition.best(rows, scores[rows], _CANDIDATES + 1)].tolist()
