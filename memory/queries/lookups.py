"""Simple reads: one card, the change feed and the open proposals."""

from typing import NamedTuple

from django.db.models import F, QuerySet
from django.utils import timezone
from msgspec import structs

from accounts.access import Grant
from memory import facets
from memory.models import Card, Proposal, State, Store
from memory.stores import read_store
from memsea.core import cards
from memsea.core.errors import Forgotten, NotFound, forgotten_error
from memsea.core.requests import ProjectSettings


def cards_in(store: Store) -> QuerySet[Card]:
    """The store's cards with their current revisions, tombstones included."""
    return Card.objects.filter(store=store.pk).select_related("current")


def filter_store_without_index(rows: QuerySet[Card], store: Store) -> QuerySet[Card]:
    """Filter by store, but add 0 to the column so that the planner uses no index on it."""
    return rows.alias(owner=F("store") + 0).filter(owner=store.pk)


def get_card(grant: Grant, key: str) -> Card:
    card = next(iter(cards_in(read_store(grant)).filter(key=key).select_related("store")), None)
    if card is None:
        raise not_found(key, grant.project)
    if card.state == State.FORGOTTEN:
        raise forgotten(card, grant.project)
    return card


def not_found(key: str, project: str) -> NotFound:
    return NotFound(f"There is no card '{key}' in '{project}'.", details={"id": key})


def forgotten(card: Card, project: str) -> Forgotten:
    tombstone = card.as_tombstone(project)
    return forgotten_error(card.key, moved=tombstone.moved, card=tombstone)


def replaced_by(card: Card) -> QuerySet[Card]:
    likely = facets.matching(card.store, "successor", card.key).values("card")
    rows = Card.objects.filter(pk__in=likely, current__superseded_by=card.key)
    return rows.select_related("current")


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
