"""Finds each card's neighbours among the vectors that lie in the same cells as its own.

A cell is the cards that are nearest to one pivot, and the pivots are a sample of the cards.
"""

import math

import numkong
import numpy as np

from memory.consolidation.links import Links, joined
from memory.consolidation.pacing import Pacer
from memory.search.arrays import NO_ROW, run_starts
from memory.search.index.vectors import Openings

_CELLS_PER_CARD = 2
_LARGEST_CELL = 2_000
_ROWS_PER_STEP = 256


def neighbours_by_meaning(
    vectors: Openings, rows: np.ndarray, eligible: np.ndarray, count: int, pace: Pacer
) -> Links:
    """About `count` eligible rows for each row."""
    embedded = (eligible & (vectors.chunks != NO_ROW)).nonzero()[0]
    wanted = np.zeros_like(eligible)
    wanted[rows] = vectors.chunks[rows] != NO_ROW
    if not wanted.any():
        return joined([])
    pivots = embedded[:: math.isqrt(len(embedded))]
    if wanted.sum() <= len(pivots):
        # Looking up so few costs less than sorting every card into cells.
        searches = [(wanted.nonzero()[0], part) for part in _parts(embedded)]
    else:
        homes = _nearest(vectors, embedded, pivots, _CELLS_PER_CARD, pace)
        homes = homes.at(homes.targets.argsort(kind="stable"))
        cells = np.split(homes.sources, run_starts(homes.targets)[1:])
        searches = [(part[wanted[part]], part) for cell in cells for part in _parts(cell)]
    # Each card is its own nearest, and may meet another in both of its cells.
    links = joined([_nearest(vectors, own, among, count + 1, pace) for own, among in searches])
    return links.at(links.sources != links.targets).best(count * _CELLS_PER_CARD)


def cosines(vectors: Openings, first: np.ndarray, second: np.ndarray, pace: Pacer) -> np.ndarray:
    """For each pair of rows; NaN where either has no vector."""
    found = np.full(len(first), np.nan, np.float32)
    first, second = vectors.chunks[first], vectors.chunks[second]
    known = ((first != NO_ROW) & (second != NO_ROW)).nonzero()[0]
    for step in np.array_split(known, len(known) // _ROWS_PER_STEP // 8 + 1):
        ours, theirs = first[step], second[step]
        products = np.einsum(
            "pd,pd->p", vectors.components[ours], vectors.components[theirs], dtype=np.int32
        )
        found[step] = products * vectors.scales[ours] * vectors.scales[theirs]
        pace()
    return found


def _nearest(
    vectors: Openings, rows: np.ndarray, among: np.ndarray, count: int, pace: Pacer
) -> Links:
    found, chunks = [], vectors.chunks[among]
    for start in range(0, len(rows), _ROWS_PER_STEP):
        step = rows[start : start + _ROWS_PER_STEP]
        products = np.empty((len(step), len(among)), np.float32)
        own = vectors.components[vectors.chunks[step]]
        numkong.cdist(own, vectors.components[chunks], "dot", out=products)
        products *= vectors.scales[chunks]
        for _ in range(min(count, len(among))):
            best = np.arange(len(step)), products.argmax(axis=1)
            scores = products[best] * vectors.scales[vectors.chunks[step]]
            found.append(Links(step, among[best[1]], scores))
            products[best] = -np.inf
        pace()
    return joined(found)


def _parts(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, math.ceil(len(rows) / _LARGEST_CELL))
