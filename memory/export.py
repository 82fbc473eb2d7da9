"""Reads a whole project out, in order of arrival, a page at a time."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import msgspec
from django.db.models import F, QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from accounts.access import Grant
from memory.models import Card, Revision, State, Store
from memory.queries import sifted_by_store
from memory.stores import read_store
from memsea.core import cards
from memsea.core.records import FORMAT

PAGE_CARDS = 1000

Line = dict[str, Any]

_VERSION_FIELDS = (*Revision.SHOWN_FIELDS, "action", "changed_by")


def attachment(chunks: Iterator[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, name)
    return StreamingHttpResponse(
        chunks, content_type=content_type, headers={"Content-Disposition": disposition}
    )


def export_lines(grant: Grant) -> Iterator[bytes]:
    store, encoder = read_store(grant), msgspec.json.Encoder()
    after: int | None = 0
    while after is not None:
        lines, after = export_page(store, after)
        yield encoder.encode_lines(lines)


def export_page(store: Store, after: int) -> tuple[list[Line], int | None]:
    """The lines that follow a position, and the next position if there may be more."""
    lines: list[Line] = []
    if store.overrides and not after:
        lines.append({"format": FORMAT, "settings": store.overrides})
    keys = list(_arrived_after(store, after).values_list("pk", flat=True)[:PAGE_CARDS])
    # One statement, so that no card is read half before and half after a forget.
    versions = (
        Revision.objects.filter(card__in=keys)
        .order_by("card", "version")
        .values(*_VERSION_FIELDS, key=F("card__key"), created_at=F("card__created_at"))
    )
    for (key, created_at), history in groupby(versions, _pop_identity):
        lines.append(_line(key, created_at, list(history)))
    return lines, keys[-1] if len(keys) == PAGE_CARDS else None


def active_cards(grant: Grant) -> Iterator[cards.Card]:
    """Expired ones too."""
    store, after = read_store(grant), 0
    while page := list(
        _arrived_after(store, after)
        .filter(state=State.ACTIVE)
        .select_related("current")[:PAGE_CARDS]
    ):
        yield from (card.as_data(grant.project) for card in page)
        after = page[-1].pk


def _arrived_after(store: Store, after: int) -> QuerySet[Card]:
    # By an index of the store, the database would sort all its cards for every page.
    return sifted_by_store(Card.objects.filter(pk__gt=after), store).order_by("pk")


def _pop_identity(version: Any) -> tuple[str, Any]:
    return version.pop("key"), version.pop("created_at")


def _line(key: str, created_at: Any, history: list[Any]) -> Line:
    *earlier, current = history
    if current["state"] == State.FORGOTTEN:
        kept = {name: current[name] for name in ("state", "version", "author", "updated_at")}
        current = kept | {"moved": current["action"] == "move"}
    else:
        current |= {"revisions": earlier}
    return {"format": FORMAT, "id": key, "created_at": created_at, **current}
