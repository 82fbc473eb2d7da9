"""Caches the latest map of a few projects. Maps quote cards, so they stay in this process."""

import threading
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import msgspec
from django.utils import timezone

from console.sea.chart import draw_chart
from console.sea.sample import read_sample
from infra.runtime import runtime
from memory.embedding.semantic import Model
from memory.models import Store

MAX_MAPS = 8
LOCK_WAIT_SECONDS = 0.25


class _CacheEntry(NamedTuple):
    basis: tuple[str, int, int, str | None]
    first_expiry: datetime | None
    content: bytes


@dataclass
class MapCache:
    maps: dict[int, _CacheEntry] = field(default_factory=dict)  # oldest first
    drawing: threading.Lock = field(default_factory=threading.Lock)


def current_map(store: Store, model: Model | None) -> bytes | None:
    """The map as JSON, or None while another is being drawn.

    One is drawn at a time, and callers do not queue: that would use up the server's threads.
    """
    cache = runtime[MapCache]
    basis = store.epoch, store.last_change, store.last_vector, model and model.encoder.space

    def cached() -> bytes | None:
        kept = cache.maps.get(store.pk)
        if kept is None or kept.basis != basis:
            return None
        return None if kept.first_expiry and kept.first_expiry <= timezone.now() else kept.content

    if content := cached():
        return content
    if not cache.drawing.acquire(timeout=LOCK_WAIT_SECONDS):
        return None
    try:
        if content := cached():
            return content
        cache.maps.pop(store.pk, None)
        sample = read_sample(store, model)
        content = msgspec.json.encode(draw_chart(sample))
        cache.maps[store.pk] = _CacheEntry(basis, sample.first_expiry, content)
        if len(cache.maps) > MAX_MAPS:
            del cache.maps[next(iter(cache.maps))]
        return content
    finally:
        cache.drawing.release()
