"""Counts a project's cards. Callers poll this while they wait for vectors, so it must be cheap."""

from collections import Counter
from functools import lru_cache
from typing import Any

from django.db.models import Count, QuerySet
from django.utils import timezone

from accounts.access import Grant
from memory import facets
from memory.embedding import backlog, semantic
from memory.models import Card, State, Store, unexpired
from memory.queries.lookups import filter_store_without_index, open_proposals
from memory.stores import read_store
from memsea.core.names import KINDS


def project_stats(grant: Grant) -> dict[str, Any]:
    store, status, now = read_store(grant), semantic.status(), timezone.now()
    states: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for state, kind, count in _count_by_state_and_kind(store.pk, store.epoch, store.last_change):
        states[state] += count
        kinds[kind] += count if state == State.ACTIVE else 0
    expiring = facets.matching(store, "expiring")
    expired_rows = expiring.filter(card__state=State.ACTIVE, card__expires_at__lte=now)
    expired = Counter(dict(expired_rows.values_list("card__kind").annotate(Count("pk"))))
    kinds -= expired
    pins = Card.objects.filter(unexpired(now), store=store.pk, pinned__in=[True])
    return {
        "project": grant.project,
        "cards": kinds.total(),
        "pinned": pins.filter(state=State.ACTIVE).count(),
        "expired": expired.total(),
        **{state: states[state] for state in ("archived", "superseded", "forgotten")},
        "kinds": {kind: kinds[kind] for kind in KINDS if kinds[kind]},
        "proposals": open_proposals(store).count(),
        **_awaiting_vectors(store, status).aggregate(
            embedding_backlog=Count("pk"), embedding_failures=Count("embed_retry_at")
        ),
        "semantic": status.state,
        "semantic_detail": status.detail,
    }


@lru_cache(maxsize=256)
def _count_by_state_and_kind(store_id: int, epoch: str, change: int) -> list[tuple[str, str, int]]:
    """`epoch` and `change` only key the cache."""
    rows = Card.objects.filter(store=store_id).values_list("state", "kind")
    return list(rows.annotate(Count("pk")))


def _awaiting_vectors(store: Store, status: semantic.Status) -> QuerySet[Card]:
    if status.model:
        return filter_store_without_index(backlog.backlog(status.model.encoder.space), store)
    active = Card.objects.filter(store=store.pk, state=State.ACTIVE)
    return active.none() if status.state == "off" else active
