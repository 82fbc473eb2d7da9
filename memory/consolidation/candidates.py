"""Chooses the pairs that are worth reading."""

from typing import NamedTuple

import numpy as np

from memory.consolidation.by_meaning import cosines, neighbours_by_meaning
from memory.consolidation.by_words import neighbours_by_words, overlaps
from memory.consolidation.links import best_of_each, joined
from memory.consolidation.pacing import Pacer
from memory.consolidation.snapshot import Snapshot
from memory.search.arrays import distinct

# A small run can afford to look further from each card than a large one.
_PAIRS_PER_RUN = 40_000
_FEWEST_PER_CARD, _MOST_PER_CARD = 4, 16
_BY_MEANING = 2


class Candidate(NamedTuple):
    first: int
    second: int
    cosine: float
    """Of their centred vectors; NaN when either has none."""


def candidates(
    snapshot: Snapshot, rows: np.ndarray, eligible: np.ndarray, pace: Pacer
) -> np.ndarray:
    """Records of the `Candidate` fields, for pairs of one of `rows` and any eligible row."""
    count = int(np.clip(_PAIRS_PER_RUN // len(rows), _FEWEST_PER_CARD, _MOST_PER_CARD))
    found = [neighbours_by_words(snapshot.keywords, rows, eligible, count, pace)]
    if snapshot.vectors:
        found.append(neighbours_by_meaning(snapshot.vectors, rows, eligible, _BY_MEANING, pace))
    sources, targets, _ = joined(found)
    pairs = distinct(np.minimum(sources, targets) << 32 | np.maximum(sources, targets))
    first, second = pairs >> 32, pairs & 0xFFFFFFFF

    promise = overlaps(snapshot.keywords, first, second, pace)
    similarity = np.full(len(pairs), np.nan, np.float32)
    if snapshot.vectors:
        similarity = cosines(snapshot.vectors, first, second, pace)
        promise = np.where(np.isnan(similarity), promise, (promise + similarity) / 2)
    # Each card's likeliest pairs come first, so that a crowd of alike cards takes no one's turn.
    sides, both = np.concatenate([first, second]), np.tile(promise, 2)
    crowded = np.ones(len(pairs), bool)
    crowded[best_of_each(sides, both, count) % max(len(pairs), 1)] = False
    chosen = np.sort((crowded - promise).argsort()[: max(_PAIRS_PER_RUN, len(rows))])
    pks = snapshot.pks
    return np.rec.fromarrays([pks[first[chosen]], pks[second[chosen]], similarity[chosen]])
