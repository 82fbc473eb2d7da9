"""Chooses the candidate pairs of cards that will be read and judged."""

from collections.abc import Iterator

import numpy as np

from memory.consolidation.checkpoints import Checkpoint, slices_by_cost
from memory.consolidation.neighbours.by_keyword import keyword_neighbours, overlaps
from memory.consolidation.neighbours.by_vector import cosines, vector_neighbours
from memory.consolidation.neighbours.edges import concatenate_edges, top_per_group
from memory.consolidation.snapshot import Snapshot
from memory.search.arrays import distinct

# A small run can afford to look further from each card than a large one.
_PAIRS_PER_RUN = 40_000
_FEWEST_PER_CARD, _MOST_PER_CARD = 4, 16
# A card of this many terms is slow to read, and close only to one that shares most of them.
_LONG_CARD, _LONG_OVERLAP = 400, 0.4
_TERMS_PER_RUN = 6_000_000
_TERMS_PER_BATCH = 40_000

# Two cards' primary keys, and the cosine of their centred vectors: NaN when either has none.
Candidate = tuple[int, int, float]


def candidates(
    snapshot: Snapshot, rows: np.ndarray, eligible: np.ndarray, checkpoint: Checkpoint
) -> Iterator[list[Candidate]]:
    """Pairs of one of `rows` and any eligible row, by primary key, in batches of modest size."""
    count = int(np.clip(_PAIRS_PER_RUN // len(rows), _FEWEST_PER_CARD, _MOST_PER_CARD))
    found = [keyword_neighbours(snapshot.keywords, rows, eligible, count, checkpoint)]
    if vectors := snapshot.vectors:
        found.append(vector_neighbours(vectors, rows, eligible, checkpoint))
    sources, targets, _ = concatenate_edges(found)
    pairs = distinct(np.minimum(sources, targets) << 32 | np.maximum(sources, targets))
    first, second = pairs >> 32, pairs & 0xFFFFFFFF

    overlap = overlaps(snapshot.keywords, first, second, checkpoint)
    cosine = np.full(len(pairs), np.nan, np.float32)
    if vectors:
        cosine = cosines(vectors, first, second, checkpoint)
    priority = np.where(np.isnan(cosine), overlap, (overlap + cosine) / 2)
    # Each card's likeliest pairs come first, so that a crowd of alike cards takes no one's turn.
    likeliest = top_per_group(np.concatenate([first, second]), np.tile(priority, 2), count)
    priority[likeliest % max(len(pairs), 1)] += 1

    lengths = snapshot.keywords.lengths.values
    costs = lengths[first] + lengths[second]
    is_long = np.maximum(lengths[first], lengths[second]) > _LONG_CARD
    order = (-priority).argsort()
    order = order[(~is_long | (overlap >= _LONG_OVERLAP))[order]][: max(_PAIRS_PER_RUN, len(rows))]
    chosen = np.sort(order[costs[order].cumsum() <= max(_TERMS_PER_RUN, 3 * lengths[rows].sum())])
    for step in slices_by_cost(costs[chosen], _TERMS_PER_BATCH):
        at = chosen[step]
        columns = snapshot.pks[first[at]], snapshot.pks[second[at]], cosine[at]
        yield list(zip(*(column.tolist() for column in columns), strict=True))
