"""The prepared statements with which a write loads and saves its cards."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import BigIntegerField, CharField, QuerySet

from infra.db.prepared import (
    Parameter,
    columns_of,
    insert_rows,
    next_power_of_two,
    parameter_list,
    prepared,
    update_rows,
)
from memory.models import Card, Receipt, Revision, Store
from memsea.core.batching import batched

_VALUES_PER_QUERY = 1024


def load(store: Store, field: str, values: Iterable[Any]) -> list[Card]:
    """The cards whose `field` has one of these values, with their current revisions."""
    cards, width = [], len(columns_of(Card))
    for part in batched(values, _VALUES_PER_QUERY):
        for row in _cards_by(field, next_power_of_two(len(part))).rows(store=store.pk, values=part):
            card = Card.from_db(DEFAULT_DB_ALIAS, columns_of(Card), row[:width])
            card.current = Revision.from_db(DEFAULT_DB_ALIAS, columns_of(Revision), row[width:])
            cards.append(card)
    return cards


def load_receipts(store: Store, keys: Sequence[str]) -> list[Receipt]:
    rows = _receipts(next_power_of_two(len(keys))).rows(store=store.pk, keys=keys)
    return [Receipt.from_db(DEFAULT_DB_ALIAS, columns_of(Receipt), row) for row in rows]


def save(store: Store, cards: Sequence[Card]) -> None:
    update_rows([card for card in cards if card.pk])
    if new := {card.change: card for card in cards if card.pk is None}:
        insert_rows(list(new.values()))
        for change, pk in _changed_from().rows(store=store.pk, change=min(new)):
            if card := new.get(change):
                card.pk, card._state.adding = pk, False


def insert_related(rows: Sequence[Revision | Receipt]) -> None:
    """Insert rows that refer to cards, which may have had no primary key when they were made."""
    for row in rows:
        row.card_id = row.card.pk
    insert_rows(rows)


@prepared
def _cards_by(field: str, count: int) -> QuerySet[Card, Any]:
    wanted = parameter_list("values", BigIntegerField() if field == "pk" else CharField(), count)
    rows = Card.objects.filter(
        store=Parameter("store", BigIntegerField()), **{f"{field}__in": wanted}
    )
    of_revision = (f"current__{name}" for name in columns_of(Revision))
    return rows.values_list(*columns_of(Card), *of_revision)


@prepared
def _receipts(count: int) -> QuerySet[Receipt, Any]:
    store, keys = Parameter("store", BigIntegerField()), parameter_list("keys", CharField(), count)
    return Receipt.objects.filter(store=store, key__in=keys).values_list(*columns_of(Receipt))


@prepared
def _changed_from() -> QuerySet[Card, Any]:
    store, change = (Parameter(name, BigIntegerField()) for name in ("store", "change"))
    return Card.objects.filter(store=store, change__gte=change).values_list("change", "pk")
