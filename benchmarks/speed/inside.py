"""What needs the model or the settings, and so runs inside Django: see `stores.in_django`."""

from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings

from benchmarks.fitting.vector_cache import CachingEncoder
from memory import semantic, vectors
from memory.models import Store


def loaded_model() -> semantic.Model:
    semantic.load()
    model = semantic.status().model
    assert model
    return model


def space() -> str:
    return loaded_model().encoder.space


def index_budget() -> int:
    return settings.MEMSEA_INDEX_MEMORY_MB


def embed_all(cache: str) -> None:
    encoder = CachingEncoder(loaded_model().encoder, Path(cache))
    while vectors.embed_one_round(encoder, deadline=float("inf")):
        pass
    # Or a store that is reused tomorrow would be consolidated while it is being timed.
    Store.objects.update(nightly_run_at=datetime(9000, 1, 1, tzinfo=UTC))
