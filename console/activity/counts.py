"""Counts a project's active cards by period, kind and author, in one pass."""

import functools
from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Case, Count, When
from django.utils import timezone

from memory.models import Card, State, Store, unexpired

MAX_PERIODS = 36
MIN_PERIODS = 14

Unit = Literal["day", "week", "month", "year"]


class CardCounts(NamedTuple):
    unit: Unit
    # The kinds in each period, by its first day. The first and last take in all beyond them.
    periods: dict[date, Counter[str]]
    kinds: Counter[str]
    authors: Counter[str]


def count_cards(store: Store) -> CardCounts:
    # Cards expire without a change, so a count is also good for only ten minutes.
    now = timezone.now()
    slot = now.replace(minute=now.minute // 10 * 10, second=0, microsecond=0)
    return _count_cards(store.pk, store.zone, (store.epoch, store.last_change, slot))


@functools.lru_cache(maxsize=32)
def _count_cards(
    store_id: int, zone: ZoneInfo, _cache_key: tuple[str, int, datetime]
) -> CardCounts:
    now = timezone.now()
    rows = Card.objects.filter(unexpired(now), store=store_id, state=State.ACTIVE)
    oldest = rows.order_by("occurred_at").values_list("occurred_at", flat=True).first() or now
    today = now.astimezone(zone).date()
    unit, starts = _periods(today, max(oldest, now - timedelta(366 * MAX_PERIODS)), zone)
    # Comparing with each start needs no time zone tables, which MySQL often lacks.
    period = Case(
        *(
            When(occurred_at__gte=datetime.combine(start, time(), zone), then=number)
            for number, start in reversed(list(enumerate(starts)))
        ),
        default=0,
    )
    found = CardCounts(unit, {start: Counter() for start in starts}, Counter(), Counter())
    groups = rows.annotate(period=period).values_list("period", "kind", "current__author")
    for number, kind, author, count in groups.annotate(Count("pk")):
        found.periods[starts[number]][kind] += count
        found.kinds[kind] += count
        found.authors[author] += count
    return found


def _periods(today: date, oldest: datetime, zone: ZoneInfo) -> tuple[Unit, list[date]]:
    """The finest unit that reaches back to the oldest card, and the start of each period."""
    first_day = oldest.astimezone(zone).date()
    units: tuple[Unit, ...] = "day", "week", "month", "year"
    for unit in units:
        starts = [_start_of(unit, today)]
        fewest = MIN_PERIODS if unit == "day" else 1
        while len(starts) < MAX_PERIODS and (starts[-1] > first_day or len(starts) < fewest):
            starts.append(_start_of(unit, starts[-1] - timedelta(1)))
        if starts[-1] <= first_day:
            break
    return unit, starts[::-1]


def _start_of(unit: Unit, day: date) -> date:
    return {
        "day": day,
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[unit]
