"""Clusters, links and positions cards by their vectors. It needs the `semantic` extra."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from console.sea import layout

LINKS_PER_CARD = 4

_BLOCK_ROWS = 500
_CLUSTERING_DIMENSIONS = 48
_RELAXATION_ROUNDS = 40
_LINK_PULL = 0.1
_CROWDING_NEIGHBOURS = 6


class Links(NamedTuple):
    """Pairs of similar cards, strongest first."""

    ends: np.ndarray
    similarities: np.ndarray


def find_regions(vectors: np.ndarray) -> list[np.ndarray]:
    """The rows of each region, largest region first."""
    # 4 regions for a dozen cards, 12 for 500 and 24 for 5,000.
    count = round(1.9 * len(vectors) ** 0.3)
    attempts = 40 if len(vectors) < 500 else 4
    # With as many dimensions as cards, all are about equally far apart.
    reduced = project(vectors, min(_CLUSTERING_DIMENSIONS, max(len(vectors) // 3, 4)))
    reduced /= np.maximum(np.linalg.norm(reduced, axis=1, keepdims=True), 1e-9)
    # One thread leaves the other cores to requests. Equal vectors just give fewer regions.
    with (
        threadpool_limits(1, "openmp"),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        numbers = KMeans(count, n_init=attempts, random_state=0).fit_predict(reduced)
    regions = [np.flatnonzero(numbers == number) for number in np.unique(numbers)]
    return sorted(regions, key=len, reverse=True)


def find_links(vectors: np.ndarray) -> Links:
    """Joins each card to its nearest, where they are more alike than chance."""
    count = min(LINKS_PER_CARD, len(vectors) - 1)
    nearest = []
    for start in range(0, len(vectors), _BLOCK_ROWS):
        cosines = vectors[start : start + _BLOCK_ROWS] @ vectors.T
        np.fill_diagonal(cosines[:, start:], -np.inf)
        nearest.append(np.argpartition(cosines, -count, axis=1)[:, -count:].flatten())
    pairs = np.column_stack([np.arange(len(vectors)).repeat(count), np.concatenate(nearest)])
    ends = np.unique(np.sort(pairs, axis=1), axis=0)
    similarities = np.einsum("ij,ij->i", vectors[ends[:, 0]], vectors[ends[:, 1]])
    order = np.argsort(-similarities, kind="stable")[: (similarities > 0).sum()]
    return Links(ends[order], similarities[order])


def project(vectors: np.ndarray, dimensions: int = 2) -> np.ndarray:
    """Principal components, padded with zeros where there are too few rows for that many."""
    left, strengths, _ = randomized_svd(
        vectors - vectors.mean(axis=0), min(dimensions, *vectors.shape), n_iter=3, random_state=0
    )
    return np.pad(left * strengths, [(0, 0), (0, dimensions - len(strengths))])


def arrange(vectors: np.ndarray, regions: list[np.ndarray], links: Links) -> np.ndarray:
    """Each card's offset from its region's centre: linked cards together, and none on another."""
    offsets = np.zeros((len(vectors), 2))
    for rows in regions:
        flat = project(vectors[rows])
        order = np.argsort(np.linalg.norm(flat, axis=1))
        angles = np.arctan2(flat[order, 1], flat[order, 0])
        # The spiral's share parts cards that have the same vector.
        offsets[rows[order]] = layout.outwards(angles) * 0.9 + layout.spiral(len(rows)) * 0.1
        inside = links.ends[np.isin(links.ends, rows).all(axis=1)]
        offsets[rows] = _relax(offsets[rows], np.searchsorted(rows, inside))
    return offsets


def _relax(points: np.ndarray, ends: np.ndarray) -> np.ndarray:
    rim = layout.radius_for(len(points))
    # A few cards spread out, for their captions. Many keep close, so that clumps show.
    spacing = 1.25 + 4 / max(len(points), 8)
    pulled, pulling = np.concatenate([ends, ends[:, ::-1]]).T
    degrees = np.maximum(np.bincount(pulled, minlength=len(points)), 1)[:, None]
    others = list(range(2, min(_CROWDING_NEIGHBOURS + 1, len(points)) + 1))
    for strength in np.linspace(1, 0, _RELAXATION_ROUNDS) ** 2:
        pulls = np.zeros_like(points)
        np.add.at(pulls, pulled, points[pulling] - points[pulled])
        points = points + pulls / degrees * _LINK_PULL * strength
        if others:
            distances, near = KDTree(points).query(points, others)
            pushes = np.maximum(spacing - distances, 0) / np.maximum(distances, 1e-9) / 2
            points += ((points[:, None] - points[near]) * pushes[..., None]).sum(axis=1)
        radii = np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
        points *= radii.clip(layout.HUB_RADIUS, rim) / radii
    return points
