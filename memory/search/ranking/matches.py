"""Where the query's terms occur in the candidates and their neighbours."""

from dataclasses import dataclass

import numpy as np

from memory.search.arrays import locate, offsets, spans
from memory.search.index.term_hashes import hash_pairs
from memory.search.ranking.candidates import CONTEXT_RADIUS, Candidates

# A long card holds most words somewhere, so it is judged by its best passage of three blocks.
_BLOCK = 128
_PASSAGE = 3 * _BLOCK


@dataclass(frozen=True, eq=False)
class Matches:
    hashes: np.ndarray
    """The candidates' passages end to end."""
    lengths: np.ndarray
    has_term: np.ndarray
    """Candidates by query terms: 1 where the card has the term."""
    first_positions: np.ndarray
    """The same shape: where the term first occurs, or infinity."""
    pair_counts: np.ndarray
    """How many of the query's adjacent pairs each candidate has."""
    context_has_term: np.ndarray
    """Like `has_term` for the context rows, with an empty line for a missing neighbour."""
    context_first_terms: np.ndarray
    """The hash of each context row's first term."""


def find_matches(candidates: Candidates) -> Matches:
    query, own = candidates.query, candidates.window[CONTEXT_RADIUS]
    wanted = query.hashes[candidates.terms.columns]
    hashes, lengths = candidates.partition.keywords.hashes_of(candidates.context)
    starts = offsets(lengths)
    first_terms = np.append(hashes, 0)[np.append(starts, len(hashes))]
    if lengths.max() > _PASSAGE:
        hashes, lengths = _best_passages(hashes, lengths, wanted, candidates.terms.weights)
        starts = offsets(lengths)

    positions, columns = locate(hashes, wanted)
    owners = starts.searchsorted(positions, "right") - 1
    first_positions = np.full((len(lengths) + 1, len(wanted)), np.inf)
    cells = owners * len(wanted) + columns
    np.minimum.at(first_positions.ravel(), cells, (positions - starts[owners]).astype(float))
    context_has_term = first_positions < np.inf

    own_hashes = hashes[spans(starts[own], lengths[own])]
    return Matches(
        hashes=own_hashes,
        lengths=lengths[own],
        has_term=context_has_term[own].astype(float),
        first_positions=first_positions[own],
        pair_counts=_count_pairs(own_hashes, lengths[own], query.pairs),
        context_has_term=context_has_term,
        context_first_terms=first_terms,
    )


def _count_pairs(hashes: np.ndarray, lengths: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    positions, columns = locate(hash_pairs(hashes), pairs)
    ends = lengths.cumsum()
    owners = ends.searchsorted(positions, "right")
    inside = positions + 1 < ends[owners]
    has_term = np.zeros((len(lengths), len(pairs)), bool)
    has_term[owners[inside], columns[inside]] = True
    return has_term.sum(axis=1)


def _best_passages(
    hashes: np.ndarray, lengths: np.ndarray, wanted: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    starts = offsets(lengths)
    # Two spare blocks after each card keep a passage from running into the next card.
    block_counts = lengths // _BLOCK + 3
    first_blocks = offsets(block_counts)
    positions, columns = locate(hashes, wanted)
    owners = starts.searchsorted(positions, "right") - 1
    has_term = np.zeros((block_counts.sum() + 2, len(wanted)), bool)
    has_term[first_blocks[owners] + (positions - starts[owners]) // _BLOCK, columns] = True
    coverage = ((has_term[:-2] | has_term[1:-1] | has_term[2:]) * weights).sum(axis=1)
    for row in (lengths > _PASSAGE).nonzero()[0]:
        first = first_blocks[row]
        skipped = _BLOCK * coverage[first : first + block_counts[row] - 2].argmax()
        starts[row] += min(skipped, lengths[row] - _PASSAGE)
    lengths = np.minimum(lengths, _PASSAGE)
    return hashes[spans(starts, lengths)], lengths
