"""Where the query's terms occur in the candidates and their neighbours."""

from dataclasses import dataclass

import numpy as np

from memory.search.arrays import locate, offsets, spans
from memory.search.index.term_codes import code_pairs
from memory.search.ranking.candidates import REACH, Candidates

# A long card holds most words somewhere, so it is judged by its best passage of three blocks.
_BLOCK = 128
_PASSAGE = 3 * _BLOCK


@dataclass(frozen=True, eq=False)
class Matches:
    codes: np.ndarray
    """The candidates' passages end to end."""
    lengths: np.ndarray
    held: np.ndarray
    """Candidates by query terms: 1 where the card has the term."""
    first_positions: np.ndarray
    """The same shape: where the term first occurs, or infinity."""
    pair_counts: np.ndarray
    """How many of the query's adjacent pairs each candidate has."""
    context_held: np.ndarray
    """Like `held` for the context rows, with an empty line for a missing neighbour."""
    context_openings: np.ndarray
    """The code of each context row's first term."""


def find_matches(candidates: Candidates) -> Matches:
    query, own = candidates.query, candidates.window[REACH]
    wanted = query.codes[candidates.terms.columns]
    codes, lengths = candidates.shelf.keywords.codes_of(candidates.context)
    starts = offsets(lengths)
    openings = np.append(codes, 0)[np.append(starts, len(codes))]
    if lengths.max() > _PASSAGE:
        codes, lengths = _best_passages(codes, lengths, wanted, candidates.terms.weights)
        starts = offsets(lengths)

    positions, columns = locate(codes, wanted)
    owners = starts.searchsorted(positions, "right") - 1
    first_positions = np.full((len(lengths) + 1, len(wanted)), np.inf)
    cells = owners * len(wanted) + columns
    np.minimum.at(first_positions.ravel(), cells, (positions - starts[owners]).astype(float))
    context_held = first_positions < np.inf

    own_codes = codes[spans(starts[own], lengths[own])]
    return Matches(
        codes=own_codes,
        lengths=lengths[own],
        held=context_held[own].astype(float),
        first_positions=first_positions[own],
        pair_counts=_count_pairs(own_codes, lengths[own], query.pairs),
        context_held=context_held,
        context_openings=openings,
    )


def _count_pairs(codes: np.ndarray, lengths: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    positions, columns = locate(code_pairs(codes), pairs)
    ends = lengths.cumsum()
    owners = ends.searchsorted(positions, "right")
    inside = positions + 1 < ends[owners]
    held = np.zeros((len(lengths), len(pairs)), bool)
    held[owners[inside], columns[inside]] = True
    return held.sum(axis=1)


def _best_passages(
    codes: np.ndarray, lengths: np.ndarray, wanted: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    starts = offsets(lengths)
    # Two spare blocks after each card keep a passage from running into the next card.
    block_counts = lengths // _BLOCK + 3
    first_blocks = offsets(block_counts)
    positions, columns = locate(codes, wanted)
    owners = starts.searchsorted(positions, "right") - 1
    held = np.zeros((block_counts.sum() + 2, len(wanted)), bool)
    held[first_blocks[owners] + (positions - starts[owners]) // _BLOCK, columns] = True
    coverage = ((held[:-2] | held[1:-1] | held[2:]) * weights).sum(axis=1)
    for row in (lengths > _PASSAGE).nonzero()[0]:
        first = first_blocks[row]
        skipped = _BLOCK * coverage[first : first + block_counts[row] - 2].argmax()
        starts[row] += min(skipped, lengths[row] - _PASSAGE)
    lengths = np.minimum(lengths, _PASSAGE)
    return codes[spans(starts, lengths)], lengths
