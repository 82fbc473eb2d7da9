"""Lets a list go straight to the cards that have a tag, an author, a kind or a state.

A facet is a short digest, so it holds no words, and it only narrows: the filters still decide.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet

from memory.digests import digest
from memory.models import Card, Facet, Revision, State, Store


@lru_cache(maxsize=1024, typed=True)
def facet_digest(*parts: Any) -> int:
    """Stored, so never change it."""
    return int(digest(*parts)[:7], 16)


def digests_of(revision: Revision) -> set[int]:
    if revision.state == State.FORGOTTEN:
        return set()
    facets: list[tuple[Any, ...]] = [
        ("kind", revision.kind),
        # Messages can far outnumber the cards that a list shows by default.
        ("state", revision.state, revision.kind == "message"),
        ("author", revision.author),
        ("via", revision.via),
        *(("tag", tag) for tag in revision.tags),
        *([("successor", revision.superseded_by)] if revision.superseded_by else []),
        *([("expiring",)] if revision.expires_at else []),
    ]
    return {facet_digest(*facet) for facet in facets}


def remove(cards: Collection[Card]) -> None:
    if cards:
        Facet.objects.filter(card__in=cards).delete()


def add(cards: Iterable[tuple[Card, Revision]], using: str = DEFAULT_DB_ALIAS) -> None:
    """In plain SQL, since building several models for each card would slow a bulk write."""
    connection = connections[using]
    as_stored = connection.ops.adapt_datetimefield_value
    rows = []
    for card, current in cards:
        occurred_at = as_stored(card.occurred_at)
        rows += [(card.store_id, each, occurred_at, card.pk) for each in digests_of(current)]
    if rows:
        with connection.cursor() as cursor:
            cursor.executemany(
                "INSERT INTO memory_facet (store_id, digest, occurred_at, card_id)"
                " VALUES (%s, %s, %s, %s)",
                rows,
            )


def matching(store: Store, *facet: Any) -> QuerySet[Facet]:
    """The rows of the cards that have this facet, and perhaps of a few more."""
    return Facet.objects.filter(store=store.pk, digest=facet_digest(*facet))


def having(store: Store, *facet: Any) -> list[int]:
    """The keys of the cards of `matching`."""
    return list(matching(store, *facet).values_list("card", flat=True))
