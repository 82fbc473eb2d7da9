"""Pages that neither skip nor repeat a row, however many share one time."""

from datetime import UTC, datetime
from typing import Any

from django.db.models import QuerySet
from rest_framework.request import Request

from api.shapes import PageQuery
from memory.queries import beyond
from memsea.core.errors import InvalidInput
from memsea.core.parsing import in_utc


def paginate(
    request: Request, rows: QuerySet, query: PageQuery, ordering: str
) -> tuple[list[Any], str | None]:
    """A page of rows in order of a time field, and the path of the next page."""
    field, descending = ordering.removeprefix("-"), ordering.startswith("-")
    if query.cursor:
        rows = beyond(rows, field, *_read_cursor(query.cursor), descending=descending)
    else:
        rows = in_order(rows, ordering)
    page = list(rows[: query.limit + 1])
    if len(page) <= query.limit:
        return page, None
    last = page[query.limit - 1]
    parameters = request.query_params.copy()
    parameters["cursor"] = f"{getattr(last, field):%Y%m%dT%H%M%S.%f}_{last.pk}"
    return page[:-1], f"{request.path}?{parameters.urlencode()}"


def in_order(rows: QuerySet, ordering: str) -> QuerySet:
    return rows.order_by(ordering, "-pk" if ordering.startswith("-") else "pk")


def _read_cursor(cursor: str) -> tuple[datetime, int]:
    moment, _, pk = cursor.partition("_")
    try:
        return in_utc(datetime.fromisoformat(moment), UTC), int(pk)
    except (ValueError, OverflowError):
        raise InvalidInput.of_field("cursor", "follow `next` from an earlier reply") from None
