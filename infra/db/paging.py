"""Reads many rows in short queries, so that none holds much memory or keeps a read open."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q, QuerySet


def pages(
    rows: QuerySet[Any, Any], key: str, *columns: str, size: int, after: Any = None
) -> Iterator[list[tuple[Any, ...]]]:
    """Yields pages of `(key, *columns)` in order of `key`, which must be unique."""
    ordered = rows.order_by(key).values_list(key, *columns)
    while True:
        remaining = ordered if after is None else ordered.filter(**{f"{key}__gt": after})
        if page := list(remaining[:size]):
            yield page
        if len(page) < size:  # Waiting for an empty page, steady writes could keep it here.
            return
        after = page[-1][0]


def after_cursor(
    rows: QuerySet, field: str, value: Any, pk: Any, *, descending: bool, tie: str = "pk"
) -> QuerySet:
    """The rows that come after (`value`, `pk`), ordered by `field` and then by `tie`."""
    past, sign = ("lt", "-") if descending else ("gt", "")
    return rows.filter(
        Q(**{f"{field}__{past}": value}) | Q(**{f"{tie}__{past}": pk}),
        **{f"{field}__{past}e": value},
    ).order_by(sign + field, sign + tie)
