"""Chooses the pairs that are worth reading."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from memory.consolidation.by_meaning import cosines, neighbours_by_meaning
from memory.consolidation.by_words import neighbours_by_words, overlaps
from memory.consolidation.links import best_of_each, joined
from memory.consolidation.pacing import Pacer, steps
from memory.consolidation.snapshot import Snapshot
from memory.search.arrays import distinct

# A small run can afford to look further from each card than a large one.
_PAIRS_PER_RUN = 40_000
_FEWEST_PER_CARD, _MOST_PER_CARD = 4, 16
_BY_MEANING = 2
# A card of this many terms is slow to read, and close only to one that shares most of them.
_LONG_CARD, _LONG_OVERLAP = 400, 0.4
_TERMS_PER_RUN = 6_000_000
_TERMS_PER_BATCH = 40_000


class Candidate(NamedTuple):
    first: int
    second: int
    cosine: float
    """Of their centred vectors; NaN when either has none."""


def candidates(
    snapshot: Snapshot, rows: np.ndarray, eligible: np.ndarray, pace: Pacer
) -> Iterator[list[Candidate]]:
    """Pairs of one of `rows` and any eligible row, by primary key, in batches of modest size."""
    count = int(np.clip(_PAIRS_PER_RUN // len(rows), _FEWEST_PER_CARD, _MOST_PER_CARD))
    found = [neighbours_by_words(snapshot.keywords, rows, eligible, count, pace)]
    if snapshot.vectors:
        found.append(neighbours_by_meaning(snapshot.vectors, rows, eligible, _BY_MEANING, pace))
    sources, targets, _ = joined(found)
    pairs = distinct(np.minimum(sources, targets) << 32 | np.maximum(sources, targets))
    first, second = pairs >> 32, pairs & 0xFFFFFFFF

    overlap = overlaps(snapshot.keywords, first, second, pace)
    cosine = np.full(len(pairs), np.nan, np.float32)
    if snapshot.vectors:
        cosine = cosines(snapshot.vectors, first, second, pace)
    promise = np.where(np.isnan(cosine), overlap, (overlap + cosine) / 2)
    # Each card's likeliest pairs come first, so that a crowd of alike cards takes no one's turn.
    likeliest = best_of_each(np.concatenate([first, second]), np.tile(promise, 2), count)
    promise[likeliest % max(len(pairs), 1)] += 1

    lengths = snapshot.keywords.lengths.values
    costs = lengths[first] + lengths[second]
    is_long = np.maximum(lengths[first], lengths[second]) > _LONG_CARD
    order = (-promise).argsort()
    order = order[(~is_long | (overlap >= _LONG_OVERLAP))[order]][: max(_PAIRS_PER_RUN, len(rows))]
    chosen = np.sort(order[costs[order].cumsum() <= max(_TERMS_PER_RUN, 3 * lengths[rows].sum())])
    for step in steps(costs[chosen], _TERMS_PER_BATCH):
        at = chosen[step]
        columns = snapshot.pks[first[at]], snapshot.pks[second[at]], cosine[at]
        yield list(map(Candidate, *(column.tolist() for column in columns)))
