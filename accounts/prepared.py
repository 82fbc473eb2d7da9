"""Queries that run before every prompt, compiled once.

The ORM takes several times longer to build one of these than the database takes to run it.
"""

import functools
from collections import namedtuple
from collections.abc import Callable
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Expression, Field, QuerySet


class Slot(Expression):
    """Stands in a queryset for a value that `Prepared.rows` is given by name."""

    def __init__(self, name: str, output_field: Field):
        super().__init__(output_field)
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class Prepared:
    def __init__(self, queryset: QuerySet[Any, Any]):
        """`queryset` must end in `values_list`."""
        self._compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = self._compiler.as_sql()
        columns, _, names = zip(*self._compiler.select, strict=True)
        self._converters = self._compiler.get_converters(list(columns))
        self._row: Any = namedtuple("Row", names)  # type: ignore[misc]

    def rows(self, **values: Any) -> list[Any]:
        parameters = [
            each.output_field.get_db_prep_value(values[each.name], connection)
            if isinstance(each, Slot)
            else each
            for each in self._parameters
        ]
        with connection.cursor() as cursor:
            cursor.execute(self._sql, parameters)
            rows = self._compiler.apply_converters(cursor.fetchall(), self._converters)
        return list(map(self._row._make, rows))


def prepared(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., Prepared]:
    """The arguments of `build` choose the query's shape, such as its limit. Values go in slots."""
    return functools.lru_cache(maxsize=256)(lambda *shape: Prepared(build(*shape)))
