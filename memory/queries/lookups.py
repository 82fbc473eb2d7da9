"""Reads that need no index."""

from typing import Any, NamedTuple

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from msgspec import structs

from accounts.access import Grant
from memory.errors import forgotten, not_found
from memory.facets import facet_digest
from memory.models import Card, Facet, Proposal, State, Store, unexpired
from memory.stores import read_store
from memsea.core import cards
from memsea.core.requests import ProjectSettings


def cards_in(store: Store) -> QuerySet[Card]:
    """Tombstones included."""
    return Card.objects.filter(store=store.pk).select_related("current")


def sifted_by_store(rows: QuerySet[Card], store: Store) -> QuerySet[Card]:
    """The store's cards among `rows`. The sum keeps the planner off every index of the store."""
    return rows.alias(owner=F("store") + 0).filter(owner=store.pk)


def get_card(grant: Grant, key: str) -> Card:
    card = next(iter(cards_in(read_store(grant)).filter(key=key).select_related("store")), None)
    if card is None:
        raise not_found(key, grant.project)
    if card.state == State.FORGOTTEN:
        raise forgotten(card, grant.project)
    return card


def replaced_by(card: Card) -> QuerySet[Card]:
    digest = facet_digest("successor", card.key)
    likely = Facet.objects.filter(store=card.store_id, digest=digest).values("card")
    rows = Card.objects.filter(pk__in=likely, current__superseded_by=card.key)
    return rows.select_related("current")


def timeline(anchor: Card, depth: int) -> list[Card]:
    """The card between its neighbours, oldest first: in its thread if it has one, else in time."""
    rows = cards_in(anchor.store).filter(unexpired(timezone.now()), state=State.ACTIVE)
    if anchor.kind != "message":
        rows = rows.exclude(kind="message")
    if anchor.thread_digest:
        rows = rows.filter(thread_digest=anchor.thread_digest)
    before = beyond(rows, "occurred_at", anchor.occurred_at, anchor.pk, descending=True)[:depth]
    after = beyond(rows, "occurred_at", anchor.occurred_at, anchor.pk, descending=False)[:depth]
    return [*reversed(list(before)), anchor, *after]


def beyond(
    rows: QuerySet, field: str, value: Any, pk: Any, *, descending: bool, tie: str = "pk"
) -> QuerySet:
    """The rows that follow one in the order of `field`, with ties in order of arrival."""
    past, sign = ("lt", "-") if descending else ("gt", "")
    return rows.filter(
        Q(**{f"{field}__{past}": value}) | Q(**{f"{tie}__{past}": pk}),
        **{f"{field}__{past}e": value},
    ).order_by(sign + field, sign + tie)


class Changes(NamedTuple):
    results: list[cards.Card | cards.Tombstone]
    cursor: str
    more: bool
    settings: ProjectSettings


def changes_since(grant: Grant, cursor: str, limit: int) -> Changes:
    store = read_store(grant)
    position = store.position_of(cursor)
    rows = list(cards_in(store).filter(change__gt=position).order_by("change")[: limit + 1])
    page = rows[:limit]
    return Changes(
        [card.as_data_or_tombstone(grant.project) for card in page],
        store.cursor_at(page[-1].change if page else position),
        more=len(rows) > limit,
        settings=structs.replace(store.settings, time_zone=store.zone.key),
    )


def open_proposals(store: Store) -> QuerySet[Proposal]:
    now = timezone.now()
    rows = Proposal.objects.filter(store=store.pk, status=Proposal.Status.OPEN)
    return rows.exclude(first__expires_at__lte=now).exclude(second__expires_at__lte=now)
