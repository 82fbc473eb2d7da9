"""Pages that neither skip nor repeat a row, however many share one time."""

from datetime import UTC, datetime
from typing import Any

import msgspec
from django.db.models import DateTimeField, QuerySet
from rest_framework.request import Request

from api.shapes import PageQuery
from memory.queries import beyond
from memsea.core.errors import InvalidInput
from memsea.core.parsing import in_utc


def paginate(
    request: Request, rows: QuerySet, query: PageQuery, ordering: str
) -> tuple[list[Any], str | None]:
    """A page of rows in order of a time or a number, and the path of the next page."""
    field, descending = ordering.removeprefix("-"), ordering.startswith("-")
    is_time = isinstance(rows.model._meta.get_field(field), DateTimeField)
    if query.cursor:
        rows = beyond(rows, field, *_read_cursor(query.cursor, is_time), descending=descending)
    else:
        rows = in_order(rows, ordering)
    page = list(rows[: query.limit + 1])
    if len(page) <= query.limit:
        return page, None
    last = page[query.limit - 1]
    parameters = request.query_params.copy()
    value = format(getattr(last, field), "%Y%m%dT%H%M%S.%f" if is_time else "")
    parameters["cursor"] = f"{value}_{last.pk}"
    return page[:-1], f"{request.path}?{parameters.urlencode()}"


def in_order(rows: QuerySet, ordering: str) -> QuerySet:
    return rows.order_by(ordering, "-pk" if ordering.startswith("-") else "pk")


def _read_cursor(cursor: str, is_time: bool) -> tuple[datetime | float, int]:
    value, _, pk = cursor.partition("_")
    try:
        if is_time:
            return in_utc(datetime.fromisoformat(value), UTC), int(pk)
        return msgspec.json.decode(value, type=float), int(pk)  # unlike `float`, never NaN
    except (ValueError, OverflowError, msgspec.DecodeError):
        raise InvalidInput.of_field("cursor", "follow `next` from an earlier reply") from None
