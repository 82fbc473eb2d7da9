"""The filters of a card list. Without any, a list shows what recall would."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from typing import Any

import django_filters
from django import forms
from django.core.exceptions import ValidationError
from django.db import connection
from django.db.models import F, JSONField, Lookup, Q, QuerySet
from django.http import QueryDict
from django.utils import timezone

from memory.digests import thread_digest
from memory.facets import facet_digest
from memory.models import KIND_CHOICES, Card, Facet, State, Store, unexpired
from memory.queries.lookups import beyond, cards_in
from memsea.core.cards import MAX_TAGS
from memsea.core.errors import InvalidInput
from memsea.core.parsing import in_utc, parse_iso_datetime, parse_until, split_tags

# Counting stops here: a filter that passes this many cards is not a rare one.
COMMON_CARDS = 2000


@JSONField.register_lookup
class HasItem(Lookup):
    """Django's `contains` on JSON does not run on SQLite."""

    lookup_name = "has_item"
    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, params = self.process_lhs(compiler, connection)
        return f"EXISTS (SELECT 1 FROM json_each({column}) WHERE value = %s)", [*params, self.rhs]

    def as_mysql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, params = self.process_lhs(compiler, connection)
        return f"JSON_CONTAINS({column}, %s)", [*params, json.dumps(self.rhs)]


class MomentField(forms.Field):
    def __init__(self, *, read: Callable[[Any, str], Any] = parse_iso_datetime, **options: Any):
        super().__init__(**options)
        self.read = read

    def to_python(self, value: Any) -> datetime | None:
        try:
            return in_utc(self.read(value, ""), timezone.get_current_timezone()) if value else None
        except InvalidInput as error:
            raise ValidationError(error.details["cause"]) from None


class MomentFilter(django_filters.Filter):
    field_class = MomentField


class FlagFilter(django_filters.TypedChoiceFilter):
    """Unlike BooleanFilter, it refuses a value that it cannot read."""

    def __init__(self, **options: Any):
        spellings = ["true", "false", "True", "False", "1", "0"]
        choices = list(zip(spellings, spellings, strict=True))
        super().__init__(choices=choices, coerce=lambda text: text[0] in "tT1", **options)


class ValuesField(forms.MultipleChoiceField):
    def valid_value(self, value: Any) -> bool:
        return True


class ValuesFilter(django_filters.Filter):
    """A parameter that may be repeated."""

    field_class = ValuesField


class CardFilter(django_filters.FilterSet):
    id = ValuesFilter(
        field_name="key", lookup_expr="in", label="These cards, whatever their state or kind."
    )
    kind = django_filters.MultipleChoiceFilter(
        choices=KIND_CHOICES, distinct=False, label="Any of these; by default all but `message`."
    )
    state = django_filters.ChoiceFilter(
        choices=[(state, state) for state in ("active", "archived", "superseded", "any")],
        method="in_state",
        label="Default `active`.",
    )
    expired = FlagFilter(method="has_expired", label="Default false, unless `state` widens it.")
    pinned = FlagFilter(method="is_pinned")
    tag = ValuesFilter(method="with_tags", label="All of these.")
    tags = django_filters.CharFilter(method="with_tags", label="All of these, comma-separated.")
    thread = django_filters.CharFilter(method="in_thread", strip=False, label="Its exact name.")
    author = django_filters.CharFilter(field_name="current__author")
    via = django_filters.CharFilter(field_name="current__via")
    since = MomentFilter(field_name="occurred_at", lookup_expr="gte", label="ISO 8601.")
    until = MomentFilter(
        field_name="occurred_at",
        lookup_expr="lte",
        read=parse_until,
        label="ISO 8601. A date alone includes that day.",
    )

    class Meta:
        model = Card
        fields: list[str] = []

    def filter_queryset(self, queryset: QuerySet[Card]) -> QuerySet[Card]:
        given = self.form.cleaned_data
        if not given["id"]:
            given["state"] = given["state"] or "active"
            if given["state"] == "active" and given["expired"] == "":
                given["expired"] = False
            if not given["kind"]:
                queryset = queryset.exclude(kind="message")
        return super().filter_queryset(queryset.exclude(state=State.FORGOTTEN))

    def in_state(self, rows: QuerySet[Card], name: str, state: str) -> QuerySet[Card]:
        return rows if state == "any" else rows.filter(state=state)

    def has_expired(self, rows: QuerySet[Card], name: str, expired: bool) -> QuerySet[Card]:
        now = timezone.now()
        return rows.filter(expires_at__lte=now) if expired else rows.filter(unexpired(now))

    def is_pinned(self, rows: QuerySet[Card], name: str, pinned: bool) -> QuerySet[Card]:
        # Django writes `pinned=True` as a bare column, for which SQLite uses no index.
        return rows.filter(pinned__in=[pinned])

    def with_tags(self, rows: QuerySet[Card], name: str, tags: str | list[str]) -> QuerySet[Card]:
        # One more than a card can have is enough to match nothing.
        for tag in split_tags(tags)[: MAX_TAGS + 1]:
            rows = rows.filter(current__tags__has_item=tag)
        return rows

    def in_thread(self, rows: QuerySet[Card], name: str, thread: str) -> QuerySet[Card]:
        return rows.filter(thread_digest=thread_digest(thread))


def filter_cards(store: Store, parameters: QueryDict) -> QuerySet[Card]:
    return _checked(store, parameters).qs


def newest_cards(
    store: Store, parameters: QueryDict, *conditions: Q, limit: int, after: Card | None = None
) -> list[Card]:
    with _newest_first(store, parameters) as (rows, time, tie):
        if after:
            rows = beyond(rows, time, after.occurred_at, after.pk, descending=True, tie=tie)
        return list(rows.filter(*conditions)[:limit])


def cards_containing(
    store: Store, parameters: QueryDict, letters: str, *, limit: int, among: int
) -> tuple[list[Card], bool]:
    """No index serves this, so it reads only the newest `among`, and says if it left any out."""
    containing = Q(current__text__icontains=letters) | Q(current__title__icontains=letters)
    with _newest_first(store, parameters) as (rows, time, tie):
        edge = next(iter(rows.values_list("occurred_at", "pk")[among : among + 1]), None)
        if edge:
            rows = beyond(rows, time, *edge, descending=False, tie=tie).reverse()
        found = list(rows.filter(containing)[:limit])
    return found, edge is not None and len(found) < limit


@contextmanager
def _newest_first(store: Store, parameters: QueryDict) -> Iterator[tuple[QuerySet[Card], str, str]]:
    """The cards and the fields that order them, by the index of the filter that passes fewest."""
    filters = _checked(store, parameters)
    rows, time, tie = filters.qs, "occurred_at", "pk"
    if (facet := _rarest_facet(store, filters.form.cleaned_data)) is not None:
        rows = rows.filter(facets__store=store.pk, facets__digest=facet)
        rows = rows.alias(facet_time=F("facets__occurred_at"), facet_card=F("facets__card"))
        time, tie = "facet_time", "facet_card"
    with nullcontext() if facet is None else connection.execute_wrapper(_facets_first):
        yield rows.order_by(f"-{time}", f"-{tie}"), time, tie


def _facets_first(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
    """MySQL would start from the cards, and sort them all. To SQLite the hint is a comment."""
    return execute(sql.replace("SELECT", "SELECT /*+ JOIN_PREFIX(memory_facet) */", 1), *arguments)


def _checked(store: Store, parameters: QueryDict) -> CardFilter:
    filters = CardFilter(parameters, cards_in(store))
    with timezone.override(store.zone):
        for field, causes in filters.errors.items():
            raise InvalidInput.of_field(field, causes[0])
    return filters


def _rarest_facet(store: Store, given: dict[str, Any]) -> int | None:
    """None if an index of the cards themselves does as well."""
    if given["id"]:
        return None
    cards, choices = Card.objects.filter(store=store.pk), list[tuple[int | None, QuerySet]]()
    if given["thread"]:
        choices.append((None, cards.filter(thread_digest=thread_digest(given["thread"]))))
    if given["pinned"] is True:
        choices.append((None, cards.filter(pinned__in=[True])))
    choices += [
        (digest, Facet.objects.filter(store=store.pk, digest=digest))
        for digest in (facet_digest(*facet) for facet in _required_facets(given))
    ]
    if len(choices) < 2:
        return choices[0][0] if choices else None
    return min(choices, key=lambda choice: choice[1][:COMMON_CARDS].count())[0]


def _required_facets(given: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    """What every matching card has, with the likeliest to be rare first."""
    for tags in (given["tag"], given["tags"]):
        yield from (("tag", tag) for tag in split_tags(tags)[:MAX_TAGS])
    yield from ((name, given[name]) for name in ("author", "via") if given[name])
    if given["expired"] is True:
        yield ("expiring",)
    kinds = set(given["kind"])
    if len(kinds) == 1:
        yield ("kind", *kinds)
    if given["state"] != "any" and (kinds == {"message"} or "message" not in kinds):
        yield ("state", given["state"], "message" in kinds)
