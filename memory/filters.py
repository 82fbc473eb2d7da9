"""The filters of a card list. Without any, a list shows what recall would."""

import json
from datetime import datetime
from typing import Any

import django_filters
from django import forms
from django.core.exceptions import ValidationError
from django.db.models import JSONField, Lookup, QuerySet
from django.http import QueryDict
from django.utils import timezone

from memory.digests import thread_digest
from memory.models import KIND_CHOICES, Card, State, Store, unexpired
from memory.queries import cards_in
from memsea.core.cards import MAX_TAGS
from memsea.core.errors import InvalidInput
from memsea.core.parsing import in_utc, parse_moment, split_tags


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
    def to_python(self, value: Any) -> datetime | None:
        try:
            return (
                in_utc(parse_moment(value, ""), timezone.get_current_timezone()) if value else None
            )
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
    pinned = FlagFilter()
    tag = ValuesFilter(method="with_tags", label="All of these.")
    tags = django_filters.CharFilter(method="with_tags", label="All of these, comma-separated.")
    thread = django_filters.CharFilter(method="in_thread", strip=False, label="Its exact name.")
    author = django_filters.CharFilter(field_name="current__author")
    via = django_filters.CharFilter(field_name="current__via")
    since = MomentFilter(field_name="occurred_at", lookup_expr="gte", label="ISO 8601.")
    until = MomentFilter(field_name="occurred_at", lookup_expr="lte", label="ISO 8601.")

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

    def with_tags(self, rows: QuerySet[Card], name: str, tags: str | list[str]) -> QuerySet[Card]:
        # One more than a card can have is enough to match nothing.
        for tag in split_tags(tags)[: MAX_TAGS + 1]:
            rows = rows.filter(current__tags__has_item=tag)
        return rows

    def in_thread(self, rows: QuerySet[Card], name: str, thread: str) -> QuerySet[Card]:
        return rows.filter(thread_digest=thread_digest(thread))


def filter_cards(store: Store, parameters: QueryDict) -> QuerySet[Card]:
    filters = CardFilter(parameters, cards_in(store))
    with timezone.override(store.zone):
        for field, causes in filters.errors.items():
            raise InvalidInput.of_field(field, causes[0])
    return filters.qs
