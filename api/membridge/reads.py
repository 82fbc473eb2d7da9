"""MemBridge's reads. They cover active, unexpired cards, in order of the last update."""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.access import Actor, authorize
from api.membridge.records import Record, records
from infra.db.paging import after_cursor, pages
from memory.models import Card, State, Store, unexpired
from memory.stores import read_store
from memsea.core.membridge import requests
from memsea.core.membridge.ids import card_id_of, decode_synthetic_uuid, uuid_of
from memsea.core.membridge.mapping import SHOWN_KINDS

NEWEST_FIRST = ("-updated_at", "-key")
# A common word has enough matches among these, and only a rarer one needs a scan of every text.
NEWEST_SCANNED_FIRST = 300
SCAN_ROWS = 2000


def get(actor: Actor, request: requests.Get) -> list[Record]:
    store = read_store(authorize(actor, request.project))
    rows = _active_cards(store, messages=True).filter(key__in=card_ids(store, request.ids))
    found = records(_load_cards(_pks(rows)), request.project, store.zone)
    return sorted(found, key=lambda record: record["id"])


def recent(actor: Actor, request: requests.Recent) -> list[Record]:
    store = read_store(authorize(actor, request.project))
    rows = _active_cards(store).order_by(*NEWEST_FIRST)
    if request.kind:
        alike = [kind for kind, shown in SHOWN_KINDS.items() if shown == request.kind]
        rows = rows.filter(kind__in=[request.kind, *alike])
    return _entries(_pks(rows[: request.limit]), request.project, store)


def search(actor: Actor, request: requests.Search) -> list[Record]:
    store, query = read_store(authorize(actor, request.project)), request.query.lower()
    rows = _active_cards(store)
    newest = _pks(rows.order_by(*NEWEST_FIRST)[:NEWEST_SCANNED_FIRST])
    found = dict(_matches(Card.objects.filter(pk__in=newest), query))
    if len(found) < request.limit and len(newest) == NEWEST_SCANNED_FIRST:
        found = dict(_matches(rows.filter(_may_contain(query)), query))
    best = heapq.nlargest(request.limit, found, key=found.__getitem__)
    return _entries(best, request.project, store)


def timeline(actor: Actor, request: requests.Timeline) -> list[Record]:
    store = read_store(authorize(actor, request.project))
    named = _active_cards(store, messages=True).filter(key__in=card_ids(store, [request.anchor]))
    if (anchor := next(iter(named), None)) is None:
        return []
    rows = _active_cards(store, messages=anchor.kind == "message")
    position = "updated_at", anchor.updated_at, anchor.key
    before = _pks(after_cursor(rows, *position, descending=True, tie="key")[: request.depth])
    after = _pks(after_cursor(rows, *position, descending=False, tie="key")[: request.depth])
    return _entries([*reversed(before), anchor.pk, *after], request.project, store)


def card_ids(store: Store, uuids: Iterable[str]) -> list[str]:
    """The id of the card that each UUID is shown for, or that a put would give it."""
    return [_card_id_behind(store, uuid) or card_id_of(uuid) for uuid in uuids]


def _card_id_behind(store: Store, uuid: str) -> str | None:
    if (encoded := decode_synthetic_uuid(uuid)) is None:
        return None
    start, end = encoded
    keys = Q(key__range=(start, f"{start}~"), key__endswith=end) if end else Q(key=start)
    alike = Card.objects.filter(keys, store=store.pk)
    return next((key for key in alike.values_list("key", flat=True) if uuid_of(key) == uuid), None)


def _active_cards(store: Store, *, messages: bool = False) -> QuerySet[Card]:
    rows = Card.objects.filter(unexpired(timezone.now()), store=store.pk, state=State.ACTIVE)
    return rows if messages else rows.exclude(kind="message")


def _matches(rows: QuerySet[Card], query: str) -> Iterator[tuple[int, tuple[datetime, str]]]:
    """The key and sort value of each card that contains the query, scanned in order of change."""
    columns = "pk", "updated_at", "key", "current__title", "current__text"
    for page in pages(rows, "change", *columns, size=SCAN_ROWS, after=0):
        for _, pk, updated_at, key, title, text in page:
            if query in f"{title}\n{text}".lower():
                yield pk, (updated_at, key)


def _may_contain(query: str) -> Q:
    """Lets the database pass over most cards. Each folds case its own way, so it decides nothing.

    It gets the longest piece in which case is a matter of ASCII alone. That leaves out i, k and
    the combining dot, which U+0130 and U+212A become in lower case.
    """
    plain = "".join(
        letter if letter.isascii() or letter == letter.upper() else "\n" for letter in query
    )
    piece = max(re.split("[\nik\u0307]", plain), key=len)
    return Q(current__title__icontains=piece) | Q(current__text__icontains=piece) if piece else Q()


def _pks(rows: QuerySet[Card]) -> list[int]:
    return list(rows.values_list("pk", flat=True))


def _load_cards(pks: Sequence[int]) -> list[Card]:
    """Loads cards in a query of its own, so that the database never sorts whole texts."""
    active = Card.objects.filter(state=State.ACTIVE).select_related("current").in_bulk(pks)
    return [active[pk] for pk in pks if pk in active]


def _entries(pks: Sequence[int], project: str, store: Store) -> list[Record]:
    """Records as lists show them, without their body and sources."""
    found = records(_load_cards(pks), project, store.zone)
    return [{key: each[key] for key in each if key not in ("body", "sources")} for each in found]
