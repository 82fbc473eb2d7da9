"""A secondary index of cards by tag, author, kind and state, which keeps filtered lists fast.

A facet is a short digest, so it holds no card text. Digests can collide, so the filters still run.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from memory.digests import digest
from memory.models import Card, Facet, Revision, State, Store


@lru_cache(maxsize=1024, typed=True)
def facet_digest(*parts: Any) -> int:
    """A 28-bit hash of a facet. It is stored, so never change it."""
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


def add(cards: Iterable[tuple[Card, Revision]]) -> None:
    """Insert the cards' facets, in plain SQL: several models for each would slow a bulk write."""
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
    """The primary keys of the cards in `matching`."""
    return list(matching(store, *facet).values_list("card", flat=True))
