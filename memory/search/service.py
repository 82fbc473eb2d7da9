"""Answers a query from one project or several."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from django.utils import timezone

from accounts.access import Grant, authorize
from memory.embedding import semantic
from memory.models import Store
from memory.queries import live_cards
from memory.search.index.registry import current_index
from memory.search.query.analysis import parse_query
from memory.search.ranking.ranker import rank
from memory.stores import cursors_of, read_store
from memsea.core import cards
from memsea.core.context import conflicts
from memsea.core.filters import CardFilter, search_filter
from memsea.core.requests import SearchRequest


class SearchHit(NamedTuple):
    card: cards.Card
    score: float
    explanation: dict[str, Any] | None


class SearchResult(NamedTuple):
    found: list[SearchHit]
    status: semantic.Status
    cursors: dict[str, str]


def search(grant: Grant, request: SearchRequest) -> SearchResult:
    store = read_store(grant)
    filters = search_filter(request, store.zone)
    stores = stores_to_search(grant, store, request.also)
    return find(stores, request.query, filters, limit=request.limit, explain=request.explain)


def stores_to_search(grant: Grant, store: Store, also: Sequence[str]) -> dict[str, Store]:
    """The stores to look in by project name, the caller's own project first."""
    others = (name for name in dict.fromkeys(also) if name != grant.project)
    stores = {name: read_store(authorize(grant.actor, name)) for name in others}
    return {grant.project: store} | stores


def find(
    stores: dict[str, Store],
    text: str,
    filters: CardFilter,
    *,
    limit: int,
    min_score: float = 0,
    explain: bool = False,
) -> SearchResult:
    status, now = semantic.status(), timezone.now()
    encoder = status.model.encoder if status.model else None
    time_zone = next(iter(stores.values())).zone.key
    query = parse_query(text, encoder=encoder, now=now.timestamp(), time_zone=time_zone)
    rank_in = partial(rank, query=query, filters=filters, limit=limit, explain=explain)
    hits = []
    searched = set()  # a project may be named by a former name too
    for project, store in stores.items():
        if store.last_change and store.pk not in searched:
            searched.add(store.pk)
            with current_index(store, status.model) as index:
                ranked = rank_in(index, half_life_days=store.settings.half_life_days)
            hits += [(project, hit) for hit in ranked if hit.score >= min_score]
    best = sorted(hits, key=lambda pair: -pair[1].score)[:limit]

    # A card may have been forgotten since the index was read.
    rows = live_cards.by_pk({hit.pk: project for project, hit in best}, now)
    found = [
        SearchHit(rows[hit.pk], hit.score, hit.explanation) for _, hit in best if hit.pk in rows
    ]
    return SearchResult(_newer_first(found), status, cursors_of(stores))


def _newer_first(found: list[SearchHit]) -> list[SearchHit]:
    """Put the newer of two conflicting cards first. The scores stay in falling order."""
    order = conflicts.newer_first([each.card for each in found])
    return [found[old]._replace(score=found[new].score) for new, old in enumerate(order)]
