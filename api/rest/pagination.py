"""Cursor pagination that neither skips nor repeats a row, however many share one time."""

from datetime import UTC, datetime
from typing import Any

import msgspec
from django.db.models import DateTimeField, QuerySet
from django.http import QueryDict
from rest_framework.request import Request

from api.rest.schemas import ListQuery, PageQuery
from infra.db.paging import after_cursor
from memory.models import Card, Store
from memory.queries.filters import filter_cards, newest_cards
from memsea.core.errors import InvalidInput
from memsea.core.parsing import in_utc


def paginate(
    request: Request, rows: QuerySet, query: PageQuery, ordering: str
) -> tuple[list[Any], str | None]:
    """A page of rows in order of a time or a number, and the path of the next page."""
    return cut_page(request, _rows_after(rows, query, ordering), query, ordering)


def listed_cards(store: Store, filters: QueryDict, query: ListQuery) -> list[Card]:
    """A page, and one card more if there is one."""
    if query.ordering != "-occurred_at":
        return _rows_after(filter_cards(store, filters), query, query.ordering)
    last = None
    if query.cursor:
        occurred_at, pk = _read_cursor(query.cursor, is_time=True)
        last = Card(pk=pk, occurred_at=occurred_at)
    return newest_cards(store, filters, limit=query.limit + 1, after=last)


def cut_page(
    request: Request, rows: list[Any], query: PageQuery, ordering: str
) -> tuple[list[Any], str | None]:
    if len(rows) <= query.limit:
        return rows, None
    last = rows[query.limit - 1]
    value = getattr(last, ordering.removeprefix("-"))
    encoded = f"{value:%Y%m%dT%H%M%S.%f}" if isinstance(value, datetime) else value
    parameters = request.query_params.copy()
    parameters["cursor"] = f"{encoded}_{last.pk}"
    return rows[:-1], f"{request.path}?{parameters.urlencode()}"


def _rows_after(rows: QuerySet, query: PageQuery, ordering: str) -> list[Any]:
    field, descending = ordering.removeprefix("-"), ordering.startswith("-")
    if query.cursor:
        is_time = isinstance(rows.model._meta.get_field(field), DateTimeField)
        value, pk = _read_cursor(query.cursor, is_time)
        rows = after_cursor(rows, field, value, pk, descending=descending)
    else:
        rows = rows.order_by(ordering, "-pk" if descending else "pk")
    return list(rows[: query.limit + 1])


def _read_cursor(cursor: str, is_time: bool) -> tuple[Any, int]:
    value, _, pk = cursor.partition("_")
    try:
        if is_time:
            return in_utc(datetime.fromisoformat(value), UTC), int(pk)
        return msgspec.json.decode(value, type=float), int(pk)  # unlike `float`, never NaN
    except (ValueError, OverflowError, msgspec.DecodeError):
        raise InvalidInput.of_field("cursor", "follow `next` from an earlier reply") from None
