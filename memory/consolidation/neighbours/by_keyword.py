"""Finds each card's neighbours through its rarest terms."""

import numpy as np

from memory.consolidation.checkpoints import Checkpoint, slices_by_cost
from memory.consolidation.neighbours.edges import Edges, concatenate_edges, running_totals
from memory.search.arrays import distinct, run_starts
from memory.search.index.keywords import KeywordIndex

_POSTINGS_PER_RUN = 40_000_000
_POSTINGS_PER_STEP = 200_000
_FEWEST_POSTINGS, _MOST_POSTINGS = 400, 10_000
_TERMS_PER_STEP = 100_000
_LOW_BITS = 0xFFFFFFFF


def keyword_neighbours(
    keywords: KeywordIndex,
    rows: np.ndarray,
    eligible: np.ndarray,
    count: int,
    checkpoint: Checkpoint,
) -> Edges:
    """Up to `count` eligible rows for each row, at a bounded cost for each."""
    budget = int(np.clip(_POSTINGS_PER_RUN // len(rows), _FEWEST_POSTINGS, _MOST_POSTINGS))
    found = []
    for step in slices_by_cost(keywords.lengths.values[rows] + budget, _POSTINGS_PER_STEP):
        found.append(_neighbours(keywords, rows[step], eligible, budget).best(count))
        checkpoint()
    return concatenate_edges(found)


def overlaps(
    keywords: KeywordIndex, first: np.ndarray, second: np.ndarray, checkpoint: Checkpoint
) -> np.ndarray:
    """For each pair of rows, the share of their distinct terms that they have in common."""
    shares = np.zeros(len(first), np.float32)
    lengths = keywords.lengths.values
    for step in slices_by_cost(lengths[first] + lengths[second], _TERMS_PER_STEP):
        terms = np.concatenate([_terms_of(keywords, side[step]) for side in (first, second)])
        terms.sort()
        size = len(shares[step])
        shared = np.bincount(terms[1:][terms[1:] == terms[:-1]] >> 32, minlength=size)
        shares[step] = 2 * shared / np.bincount(terms >> 32, minlength=size).clip(min=1)
        checkpoint()
    return shares


def _terms_of(keywords: KeywordIndex, rows: np.ndarray) -> np.ndarray:
    """Each row's distinct term hashes, with the row's position in the high bits."""
    hashes, lengths = keywords.hashes_of(rows)
    return distinct(np.arange(len(rows)).repeat(lengths) << 32 | hashes)


def _neighbours(
    keywords: KeywordIndex, rows: np.ndarray, eligible: np.ndarray, budget: int
) -> Edges:
    terms = _terms_of(keywords, rows)
    owners, hashes = terms >> 32, (terms & _LOW_BITS).astype(np.uint32)
    frequencies = keywords.frequencies(hashes)
    order = (owners << 32 | frequencies).argsort()
    order = order[frequencies[order] > 1]
    owners, hashes, frequencies = owners[order], hashes[order], frequencies[order]
    # A card's rarest shared term is read however common it is, though then only in part.
    spent = running_totals(owners, frequencies)
    read = (spent <= budget) | (spent == frequencies)
    owners, weights = owners[read], np.log1p(len(eligible) / frequencies[read])
    weights /= np.bincount(owners, weights)[owners]

    positions, holders = keywords.rows_with_terms(hashes[read], budget)
    # One sort of owner, holder and weight together is much quicker than an indirect sort.
    hits = (owners << 48 | (weights * 0xFFFF).astype(np.int64))[positions]
    hits |= holders.astype(np.int64) << 16
    hits.sort()
    starts = run_starts(hits >> 16)
    shares = np.add.reduceat(hits & 0xFFFF, starts) / 0xFFFF
    sources, targets = rows[hits[starts] >> 48], hits[starts] >> 16 & _LOW_BITS
    # A long card holds many terms by chance.
    lengths = keywords.lengths.values
    shares *= np.sqrt(np.minimum((lengths[sources] + 2) / (lengths[targets] + 2), 1))
    return Edges(sources, targets, shares).at(eligible[targets] & (sources != targets))
