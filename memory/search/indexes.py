"""Keeps this process's indexes in step with the database, within a memory budget."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from memory.models import Card, State, Store, Vector
from memory.search.index import IndexedCard, ProjectIndex
from memory.semantic import Model
from memory.vectors import unpack

# Short reads, so that SQLite can checkpoint while a large project loads.
PAGE_ROWS = 5000
# What a caller in a hurry will still wait for.
_QUICK_ROWS = 600
_QUICK_SECONDS = 0.03

_CARD_COLUMNS = (
    *("change", "state", "occurred_at", "expires_at", "pk"),
    *("current__text", "current__title", "current__tags", "kind", "pinned"),
    *("current__thread", "current__author"),
)


class _Follower:
    """An index, and how far it has read each of its store's two sequences."""

    def __init__(self, store: Store, model: Model | None):
        self.basis = _basis(store, model)
        self.model = model
        self.index = ProjectIndex(model.calibration if model else None)
        self.lock = threading.Lock()
        self.loading = threading.Lock()
        self.change = self.vector = self.nbytes = 0

    def rows_behind(self, store: Store) -> int:
        vectors = store.last_vector - self.vector if self.model else 0
        return store.last_change - self.change + vectors // 4  # Vectors load faster.

    def catch_up(self, store: Store, on_page: Callable[[], None] = lambda: None) -> None:
        if self.change < store.last_change:
            self._read_cards(store, on_page)
        # Vectors come second and stop at a number read earlier, so their cards are all known.
        if self.model and self.vector < store.last_vector:
            self._read_vectors(store, self.model, on_page)
        if self.nbytes != (nbytes := self.index.nbytes):
            self.nbytes = nbytes
            _evict()

    def _read_cards(self, store: Store, on_page: Callable[[], None]) -> None:
        while True:
            changed = Card.objects.filter(store=store, change__gt=self.change).order_by("change")
            rows = list(changed.values_list(*_CARD_COLUMNS)[:PAGE_ROWS])
            active, gone = [], []
            for _, state, occurred_at, expires_at, pk, *fields in rows:
                if state == State.ACTIVE:
                    times = occurred_at.timestamp(), expires_at and expires_at.timestamp()
                    active.append(IndexedCard._make([pk, *fields, *times]))
                else:
                    gone.append(pk)
            self.index.remove(gone)
            self.index.put(active)
            self.change = rows[-1][0] if rows else self.change
            if len(rows) < PAGE_ROWS:
                return
            on_page()

    def _read_vectors(self, store: Store, model: Model, on_page: Callable[[], None]) -> None:
        encoder = model.encoder
        while self.vector < store.last_vector:
            landed = Vector.objects.filter(
                store=store,
                space=encoder.space,
                sequence__gt=self.vector,
                sequence__lte=store.last_vector,
            ).order_by("sequence")
            rows = list(landed.values_list("sequence", "pk", "data")[:PAGE_ROWS])
            self.index.put_vectors((pk, unpack(data, encoder.dimensions)) for _, pk, data in rows)
            self.vector = rows[-1][0] if len(rows) == PAGE_ROWS else store.last_vector
            on_page()


_lock = threading.Lock()
_followers: OrderedDict[int, _Follower] = OrderedDict()  # least recently used first


@contextmanager
def current_index(
    store: Store, model: Model | None, on_page: Callable[[], None] = lambda: None
) -> Iterator[ProjectIndex]:
    """The store's index, holding every write up to when `store` was read, for this thread alone."""
    follower = _follower_of(store, model)
    with follower.lock:
        follower.catch_up(store, on_page)
        yield follower.index


@contextmanager
def index_if_ready(store: Store, model: Model | None) -> Iterator[ProjectIndex | None]:
    """Like `current_index`, but None rather than a wait. A long load goes on in the background."""
    follower = _follower_of(store, model)
    if follower.rows_behind(store) > _QUICK_ROWS:
        if follower.loading.acquire(blocking=False):
            threading.Thread(
                target=_load, args=[follower, store], name="index", daemon=True
            ).start()
        yield None
    elif follower.lock.acquire(timeout=_QUICK_SECONDS):
        try:
            follower.catch_up(store)
            yield follower.index
        finally:
            follower.lock.release()
    else:
        yield None


def _load(follower: _Follower, store: Store) -> None:
    try:
        with follower.lock:
            follower.catch_up(store)
    finally:
        follower.loading.release()
        connection.close()


def _follower_of(store: Store, model: Model | None) -> _Follower:
    with _lock:
        follower = _followers.pop(store.pk, None)
        if follower is None or follower.basis != _basis(store, model):
            follower = _Follower(store, model)
        _followers[store.pk] = follower
    return follower


def _basis(store: Store, model: Model | None) -> tuple[str, int, str | None]:
    return store.epoch, store.index_generation, model.encoder.space if model else None


def _evict() -> None:
    with _lock:
        excess = sum(each.nbytes for each in _followers.values())
        excess -= settings.MEMSEA_INDEX_MEMORY_MB * 2**20
        while excess > 0 and len(_followers) > 1:
            excess -= _followers.popitem(last=False)[1].nbytes
