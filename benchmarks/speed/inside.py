"""What needs the model or the settings, and so runs inside Django: see `stores.in_django`."""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.db.models import F

from benchmarks.fitting.vector_cache import CachingEncoder
from benchmarks.speed.measuring import megabytes
from memory.embedding import backlog, semantic
from memory.models import Store
from memory.search.index.registry import current_index


def loaded_model() -> semantic.Model:
    semantic.load()
    model = semantic.status().model
    assert model
    return model


def space() -> str:
    return loaded_model().encoder.space


def index_budget() -> int:
    return settings.MEMSEA_INDEX_MEMORY_MB


def index_cost() -> tuple[float, float]:
    """Milliseconds and megabytes. A server loads its index at a moment of its own choosing."""
    model, store = loaded_model(), Store.objects.latest("last_change")
    before, start = megabytes(os.getpid()), time.perf_counter()
    with current_index(store, model):
        return (time.perf_counter() - start) * 1000, megabytes(os.getpid()) - before


def drop_index(project: str) -> None:
    Store.objects.filter(project__name=project).update(index_generation=F("index_generation") + 1)


def embed_all(cache: str) -> None:
    encoder = CachingEncoder(loaded_model().encoder, Path(cache))
    while backlog.embed_one_round(encoder, deadline=float("inf")):
        pass
    # Or a store that is reused tomorrow would be consolidated while it is being timed.
    Store.objects.update(nightly_run_at=datetime(9000, 1, 1, tzinfo=UTC))
