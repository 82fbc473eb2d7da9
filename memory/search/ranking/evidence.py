"""Everything that is known about a query's candidates before any weight is applied."""

from dataclasses import dataclass

import numpy as np

from memory.search.calibration import Calibration
from memory.search.index.partition import Shelf
from memory.search.query.analysis import Query
from memory.search.ranking.candidates import gather
from memory.search.ranking.feedback import Links, feedback_features, find_links, restated_later
from memory.search.ranking.matches import Matches, find_matches
from memory.search.ranking.meaning_features import meaning_features
from memory.search.ranking.threads import Threads, read_threads
from memory.search.ranking.word_features import Features, word_features
from memsea.core.filters import CardFilter


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each array has an entry for each candidate, oldest first."""

    mode: str
    pks: np.ndarray
    occurred_at: np.ndarray
    features: Features
    _links: Links
    _threads: Threads
    _matches: Matches
    _term_weights: np.ndarray

    def with_feedback(self, logits: np.ndarray) -> Features:
        """The features, and those that follow from ranking by `logits`."""
        return self.features | feedback_features(
            logits, self._links, self._threads, self._matches, self._term_weights
        )

    def restated_later(self, logits: np.ndarray) -> np.ndarray:
        return restated_later(logits, self._links, self._matches, self.features["coverage"])


def examine(
    shelf: Shelf, query: Query, calibration: Calibration | None, filters: CardFilter, at_least: int
) -> Evidence | None:
    """Find and describe the candidates, if there are any."""
    if not len(query.codes):
        return None
    vector = None
    if calibration and query.vector is not None:
        vector = calibration.centre_query(query.vector)
    candidates = gather(shelf, query, vector, shelf.allowed(filters, query.now), at_least)
    if candidates is None:
        return None
    rows, terms = candidates.rows, candidates.terms
    matches = find_matches(candidates)
    threads = read_threads(candidates, matches)
    links = find_links(candidates, matches)
    features = word_features(candidates, matches, threads)
    features["detail"] = links.detail

    mode = "keyword"
    vectors = shelf.vectors
    if calibration and vector is not None and vectors and vectors.chunk_counts.values[rows].any():
        mode = "hybrid"
        context_vectors = vectors.best_chunks(vector, candidates.context)
        features |= meaning_features(
            candidates, threads, features["coverage"], vector, context_vectors, calibration
        )
        likeness = calibration.routine_likeness(vector, query.is_cjk)
        features["routine_meaning"] = likeness * features["store_size"]
    pks, occurred_at = shelf.pks.values[rows], shelf.occurred_at.values[rows]
    return Evidence(mode, pks, occurred_at, features, links, threads, matches, terms.weights)
