"""One project's searchable cards, in memory. Callers must not use it from two threads at once."""

from collections.abc import Iterable

import numpy as np

from memory.search.calibration import Calibration
from memory.search.index.cards import IndexedCard
from memory.search.index.partition import Shelf
from memory.search.index.vectors import VectorStore
from memsea.core.batching import batched
from memsea.core.filters import CardFilter

__all__ = ["IndexedCard", "ProjectIndex"]

_MESSAGE = "message"
_BATCH = 4_096  # Bounds the temporary memory of a large load.
_SHELF_OVERHEAD_BYTES = 8_500


class ProjectIndex:
    """Archived chat has a shelf of its own, so its bulk neither slows nor skews other searches."""

    def __init__(self, calibration: Calibration | None) -> None:
        self.calibration: Calibration | None = None
        self._notes, self._messages = self._shelves = Shelf(), Shelf()
        if calibration:
            self.expect_vectors(calibration)

    def expect_vectors(self, calibration: Calibration) -> None:
        """Drop any vectors, and make room for those of this model."""
        self.calibration = calibration
        for shelf in self._shelves:
            shelf.vectors = VectorStore(calibration.dimensions)
            shelf.vectors.add_rows(len(shelf.pks))

    def __len__(self) -> int:
        return self._notes.size + self._messages.size

    @property
    def nbytes(self) -> int:
        return sum(shelf.nbytes + _SHELF_OVERHEAD_BYTES for shelf in self._shelves)

    def put(self, cards: Iterable[IndexedCard]) -> None:
        """Insert or replace cards. One whose title and text are unchanged keeps its vector."""
        for batch in batched(cards, _BATCH):
            latest = {card.pk: card for card in batch}
            pks = np.array(list(latest), np.int64)
            replaced = [(shelf, shelf.find(pks)[0]) for shelf in self._shelves]
            for shelf in self._shelves:
                shelved = [card for card in latest.values() if self._shelf_for(card.kind) is shelf]
                if shelved:
                    rows = shelf.append(shelved)
                    for source, old_rows in replaced:
                        _carry_vectors(source, old_rows, shelf, rows)
            for shelf, old_rows in replaced:
                shelf.retire(old_rows)

    def remove(self, pks: Iterable[int]) -> None:
        if unwanted := list(set(pks)):
            for shelf in self._shelves:
                shelf.retire(shelf.find(np.array(unwanted, np.int64))[0])

    def put_vectors(self, vectors: Iterable[tuple[int, np.ndarray]]) -> None:
        """Give cards their vectors, a row for each chunk. Unknown keys are ignored."""
        for batch in batched(vectors, _BATCH):
            latest = dict(batch)
            matrices = list(latest.values())
            for shelf in self._shelves:
                rows, positions = shelf.find(np.array(list(latest), np.int64))
                if len(rows) and shelf.vectors and self.calibration:
                    chunks = [matrices[position] for position in positions.tolist()]
                    centred = self.calibration.centre_cards(np.concatenate(chunks))
                    shelf.vectors.put(rows, np.array(list(map(len, chunks))), centred)

    def shelves_for(self, filters: CardFilter) -> list[Shelf]:
        wanted = [self._shelf_for(kind) for kind in filters.kinds]
        return [shelf for shelf in self._shelves if shelf.size and shelf in wanted]

    def _shelf_for(self, kind: str) -> Shelf:
        return self._messages if kind == _MESSAGE else self._notes


def _carry_vectors(source: Shelf, old_rows: np.ndarray, target: Shelf, rows: np.ndarray) -> None:
    if not (len(old_rows) and source.vectors and target.vectors):
        return
    _, old, new = np.intersect1d(
        source.pks.values[old_rows], target.pks.values[rows], return_indices=True
    )
    unchanged = source.wordings.values[old_rows[old]] == target.wordings.values[rows[new]]
    old_rows, rows = old_rows[old[unchanged]], rows[new[unchanged]]
    target.vectors.put(rows, *source.vectors.export(old_rows))
