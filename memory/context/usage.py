"""Counts injections in memory and stores them later, so that a prompt waits for no write."""

import threading
from collections import Counter, defaultdict

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from infra.runtime import runtime
from memory.models import Card, Usage

_lock = threading.Lock()


class UnsavedCounts(Counter[tuple[int, str]]):
    """Injections since the last save, by store and card id."""


def record(store_id: int, key: str) -> None:
    with _lock:
        runtime[UnsavedCounts][store_id, key] += 1


def save() -> None:
    """Add the buffered counts to the database. A crash or a failed write loses them."""
    groups = defaultdict(list)
    with _lock:
        for (store_id, key), count in runtime[UnsavedCounts].items():
            groups[store_id, count].append(key)
        runtime[UnsavedCounts].clear()
    now = timezone.now()
    for (store_id, count), keys in groups.items():
        pks = list(Card.objects.filter(store=store_id, key__in=keys).values_list("pk", flat=True))
        with transaction.atomic():
            first_time = (Usage(card_id=pk, last_injected_at=now) for pk in pks)
            Usage.objects.bulk_create(first_time, ignore_conflicts=True)
            Usage.objects.filter(pk__in=pks).update(
                injections=F("injections") + count, last_injected_at=now
            )
