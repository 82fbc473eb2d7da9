"""Finds each card's approximate nearest vectors, by searching only the clusters that it is in.

A cluster is the cards that are nearest to one pivot, and the pivots are a sample of the cards.
"""

import math

import numkong
import numpy as np

from memory.consolidation.checkpoints import Checkpoint
from memory.consolidation.neighbours.edges import Edges, concatenate_edges
from memory.search.arrays import NO_ROW, run_starts
from memory.search.index.vectors import FirstChunkVectors

_NEIGHBOURS = 2
_CLUSTERS_PER_CARD = 2
_LARGEST_CLUSTER = 2_000
_ROWS_PER_STEP = 256


def vector_neighbours(
    vectors: FirstChunkVectors, rows: np.ndarray, eligible: np.ndarray, checkpoint: Checkpoint
) -> Edges:
    """A few eligible rows for each row."""
    embedded = (eligible & (vectors.chunks != NO_ROW)).nonzero()[0]
    wanted = np.zeros_like(eligible)
    wanted[rows] = vectors.chunks[rows] != NO_ROW
    if not wanted.any():
        return concatenate_edges([])
    pivots = embedded[:: math.isqrt(len(embedded))]
    if wanted.sum() <= len(pivots):
        # Looking up so few costs less than sorting every card into clusters.
        searches = [(wanted.nonzero()[0], part) for part in _parts(embedded)]
    else:
        assignments = _nearest(vectors, embedded, pivots, _CLUSTERS_PER_CARD, checkpoint)
        assignments = assignments.at(assignments.targets.argsort(kind="stable"))
        clusters = np.split(assignments.sources, run_starts(assignments.targets)[1:])
        searches = [(part[wanted[part]], part) for cluster in clusters for part in _parts(cluster)]
    # Each card is its own nearest, and may meet another in both of its clusters.
    found = [_nearest(vectors, own, among, _NEIGHBOURS + 1, checkpoint) for own, among in searches]
    edges = concatenate_edges(found)
    return edges.at(edges.sources != edges.targets).best(_NEIGHBOURS * _CLUSTERS_PER_CARD)


def cosines(
    vectors: FirstChunkVectors, first: np.ndarray, second: np.ndarray, checkpoint: Checkpoint
) -> np.ndarray:
    """For each pair of rows; NaN where either has no vector."""
    found = np.full(len(first), np.nan, np.float32)
    first, second = vectors.chunks[first], vectors.chunks[second]
    known = ((first != NO_ROW) & (second != NO_ROW)).nonzero()[0]
    for step in np.array_split(known, len(known) // _ROWS_PER_STEP // 8 + 1):
        ours, theirs = first[step], second[step]
        components = vectors.components[ours], vectors.components[theirs]
        products = np.einsum("pd,pd->p", *components, dtype=np.int32)
        found[step] = products * vectors.scales[ours] * vectors.scales[theirs]
        checkpoint()
    return found


def _nearest(
    vectors: FirstChunkVectors,
    rows: np.ndarray,
    among: np.ndarray,
    count: int,
    checkpoint: Checkpoint,
) -> Edges:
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
            found.append(Edges(step, among[best[1]], scores))
            products[best] = -np.inf
        checkpoint()
    return concatenate_edges(found)


def _parts(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, math.ceil(len(rows) / _LARGEST_CLUSTER))
