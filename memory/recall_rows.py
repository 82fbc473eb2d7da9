"""Fetches the cards that search and context return, straight into their public shape."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import BigIntegerField, DateTimeField, QuerySet

from accounts.prepared import Slot, prepared
from memory.models import Card, Revision, State, Store, unexpired
from memsea.core import cards


def by_pk(projects: Mapping[int, str], now: datetime) -> dict[int, cards.Card]:
    """`projects` names each card's project. Cards that have left recall are missing."""
    if not projects:
        return {}
    slots = {f"pk{position}": pk for position, pk in enumerate(projects)}
    rows = _by_pk(len(slots)).rows(now=now, **slots)
    return {row.pk: _as_data(row, projects[row.pk]) for row in rows}


def newest(
    project: str, store: Store, now: datetime, *, pinned: bool, limit: int
) -> list[cards.Card]:
    return [_as_data(row, project) for row in _newest(pinned, limit).rows(store=store.pk, now=now)]


def _in_recall() -> QuerySet[Card, Any]:
    rows = Card.objects.filter(unexpired(Slot("now", DateTimeField())), state=State.ACTIVE)
    shown = (f"current__{field}" for field in Revision.SHOWN_FIELDS)
    return rows.values_list("pk", "key", "created_at", *shown)


@prepared
def _by_pk(count: int) -> QuerySet[Card, Any]:
    slots: list[Any] = [Slot(f"pk{position}", BigIntegerField()) for position in range(count)]
    return _in_recall().filter(pk__in=slots)


@prepared
def _newest(pinned: bool, limit: int) -> QuerySet[Card, Any]:
    # `pinned=True` would reach SQLite as a bare column, which no index serves.
    rows = _in_recall().filter(store=Slot("store", BigIntegerField()), pinned__in=[pinned])
    return rows.exclude(kind="message").order_by("-occurred_at", "-pk")[:limit]


def _as_data(row: Any, project: str) -> cards.Card:
    shown = dict(zip(Revision.SHOWN_FIELDS, row[3:], strict=True))
    return cards.Card(id=row.key, project=project, created_at=row.created_at, **shown)
