"""Compiles querysets and writes to SQL once, for statements that run on every request.

The ORM takes several times longer to build one of these than the database takes to run it.
"""

import functools
from collections import namedtuple
from collections.abc import Callable, Sequence
from datetime import UTC
from typing import Any

import msgspec
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet

# Their values reach the database as they are.
_PLAIN_TYPES = {"CharField", "TextField", "BooleanField", "ForeignKey", "OneToOneField"}
_PLAIN_TYPES |= {"BigAutoField", "BigIntegerField", "IntegerField", "PositiveIntegerField"}
_PLAIN_TYPES |= {"AutoField", "BinaryField", "FloatField"}
# Django's converters would take longer than the query.
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "BooleanField": bool,
    "DateTimeField": lambda naive: naive.replace(tzinfo=UTC),
    "JSONField": msgspec.json.decode,
}


class Parameter(Expression):
    """A placeholder in a queryset, for a value that `Prepared.rows` is given by name."""

    def __init__(self, name: str, output_field: Field, position: int | None = None):
        super().__init__(output_field)
        self.name = name
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]

    def db_value(self, values: dict[str, Any], connection: Any) -> Any:
        value = values[self.name]
        if self.position is not None:
            value = value[min(self.position, len(value) - 1)]
        return self.output_field.get_db_prep_value(value, connection)


def parameter_list(name: str, field: Field, count: int) -> list[Any]:
    """Placeholders for `__in`. The value given is a list of 1 to `count` items."""
    return [Parameter(name, field, position) for position in range(count)]


def next_power_of_two(count: int) -> int:
    """Rounds a list's length up, so that a few statements serve lists of any length."""
    return 1 << (count - 1).bit_length()


class Prepared:
    def __init__(self, queryset: QuerySet[Any, Any]):
        """Compiles `queryset`, which must end in `values_list`."""
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = compiler.as_sql()
        columns, _, names = zip(*compiler.select, strict=True)
        types = (column.output_field.get_internal_type() for column in columns)
        self._converters = [
            (position, _CONVERTERS[name])
            for position, name in enumerate(types)
            if name in _CONVERTERS or name not in _PLAIN_TYPES
        ]
        self._row: Any = namedtuple("Row", names)  # type: ignore[misc]

    def rows(self, **values: Any) -> list[Any]:
        rows = list(map(list, self.stored_rows(**values)))
        for position, read in self._converters:
            for row in rows:
                if row[position] is not None:
                    row[position] = read(row[position])
        return list(map(self._row._make, rows))

    def stored_rows(self, **values: Any) -> Sequence[Any]:
        """The driver's own rows: JSON is text, a time is naive UTC, and a flag may be 0 or 1."""
        connection = connections[DEFAULT_DB_ALIAS]
        parameters = [
            each.db_value(values, connection) if isinstance(each, Parameter) else each
            for each in self._parameters
        ]
        with connection.cursor() as cursor:
            cursor.execute(self._sql, parameters)
            return cursor.fetchall()


def prepared(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., Prepared]:
    """Caches a queryset's SQL for each set of arguments, such as a limit. Values come later."""
    return functools.lru_cache(maxsize=256)(lambda *shape: Prepared(build(*shape)))


@functools.cache
def columns_of(model: type[Model]) -> tuple[str, ...]:
    """A model's column names, in the order that its constructor takes them."""
    return tuple(field.attname for field in model._meta.concrete_fields)


def insert_rows(objects: Sequence[Model]) -> None:
    """As `bulk_create`, but it sets no primary keys, and the objects' foreign keys must be set."""
    if objects:
        _execute_many(objects, *_insert_sql(type(objects[0])))


def update_rows(objects: Sequence[Model], *names: str) -> None:
    """Store the named fields of each, or else all."""
    if objects:
        _execute_many(objects, *_update_sql(type(objects[0]), names))


def insert_statement(model: type[Model], fields: Sequence[Field], alias: str) -> str:
    quote = connections[alias].ops.quote_name
    names = ", ".join(quote(field.column or "") for field in fields)
    places = ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({places})"


@functools.cache
def _insert_sql(model: type[Model]) -> tuple[str, list[Field]]:
    fields = [field for field in model._meta.concrete_fields if field != model._meta.auto_field]
    return insert_statement(model, fields, DEFAULT_DB_ALIAS), fields


@functools.cache
def _update_sql(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Field]]:
    quote, key = connections[DEFAULT_DB_ALIAS].ops.quote_name, model._meta.pk
    others = (field for field in model._meta.concrete_fields if field != key)
    fields = [field for field in others if field.name in names or not names]
    *settings, where = (f"{quote(field.column or '')} = %s" for field in [*fields, key])
    table = quote(model._meta.db_table)
    return f"UPDATE {table} SET {', '.join(settings)} WHERE {where}", [*fields, key]


def _execute_many(objects: Sequence[Model], sql: str, fields: list[Field]) -> None:
    connection = connections[DEFAULT_DB_ALIAS]
    columns = []
    for field in fields:
        values = [getattr(each, field.attname) for each in objects]
        if field.get_internal_type() == "DateTimeField":  # slow to convert, and often the same
            stored = {value: field.get_db_prep_save(value, connection) for value in set(values)}
            values = [stored[value] for value in values]
        elif field.get_internal_type() not in _PLAIN_TYPES:
            values = [field.get_db_prep_save(value, connection) for value in values]
        columns.append(values)
    with connection.cursor() as cursor:
        cursor.executemany(sql, list(zip(*columns, strict=True)))
