"""Keeps the latest map of a few projects. Maps quote cards, so they stay in this process."""

import threading
from datetime import datetime
from typing import NamedTuple

import msgspec
from django.utils import timezone

from console.sea.chart import draw_chart
from console.sea.sample import read_sample
from memory.embedding.semantic import Model
from memory.models import Store

KEPT_MAPS = 8
PATIENCE_SECONDS = 0.25


class _Kept(NamedTuple):
    basis: tuple[str, int, int, str | None]
    first_expiry: datetime | None
    content: bytes


_kept: dict[int, _Kept] = {}  # oldest first
_drawing = threading.Lock()


def current_map(store: Store, model: Model | None) -> bytes | None:
    """The map as JSON, or None while another is being drawn.

    One is drawn at a time, and callers do not queue: that would use up the server's threads.
    """
    basis = store.epoch, store.last_change, store.last_vector, model and model.encoder.space

    def still_true() -> bytes | None:
        kept = _kept.get(store.pk)
        if kept is None or kept.basis != basis:
            return None
        return None if kept.first_expiry and kept.first_expiry <= timezone.now() else kept.content

    if content := still_true():
        return content
    if not _drawing.acquire(timeout=PATIENCE_SECONDS):
        return None
    try:
        if content := still_true():
            return content
        _kept.pop(store.pk, None)
        sample = read_sample(store, model)
        content = msgspec.json.encode(draw_chart(sample))
        _kept[store.pk] = _Kept(basis, sample.first_expiry, content)
        if len(_kept) > KEPT_MAPS:
            del _kept[next(iter(_kept))]
        return content
    finally:
        _drawing.release()
