"""Extracts the ranking features of a query's candidates."""

from dataclasses import dataclass

import numpy as np

from memory.embedding.calibration import Calibration
from memory.search.index.partition import IndexPartition
from memory.search.query.analysis import Query
from memory.search.ranking.candidates import find_candidates
from memory.search.ranking.feedback import (
    TermOverlap,
    feedback_features,
    find_term_overlap,
    restated_later,
)
from memory.search.ranking.keyword_features import Features, keyword_features
from memory.search.ranking.matches import Matches, find_matches
from memory.search.ranking.thread_context import ThreadContext, thread_context
from memory.search.ranking.vector_features import vector_features
from memsea.core.filters import CardFilter


@dataclass(frozen=True, eq=False)
class CandidateFeatures:
    """Each array has an entry for each candidate, oldest first."""

    mode: str
    pks: np.ndarray
    occurred_at: np.ndarray
    features: Features
    _overlap: TermOverlap
    _threads: ThreadContext
    _matches: Matches
    _term_weights: np.ndarray

    def with_feedback(self, logits: np.ndarray) -> Features:
        """The features, and those that follow from ranking by `logits`."""
        return self.features | feedback_features(
            logits, self._overlap, self._threads, self._matches, self._term_weights
        )

    def restated_later(self, logits: np.ndarray) -> np.ndarray:
        return restated_later(logits, self._overlap, self._matches, self.features["coverage"])


def extract_features(
    partition: IndexPartition,
    query: Query,
    calibration: Calibration | None,
    filters: CardFilter,
    at_least: int,
) -> CandidateFeatures | None:
    """Find and describe the candidates, if there are any."""
    if not len(query.hashes):
        return None
    vector = None
    if calibration and query.vector is not None:
        vector = calibration.centre_query(query.vector)
    candidates = find_candidates(
        partition, query, vector, partition.allowed(filters, query.now), at_least
    )
    if candidates is None:
        return None
    rows, terms = candidates.rows, candidates.terms
    matches = find_matches(candidates)
    threads = thread_context(candidates, matches)
    overlap = find_term_overlap(candidates, matches)
    features = keyword_features(candidates, matches, threads)
    features["detail"] = overlap.detail

    mode = "keyword"
    vectors = partition.vectors
    if calibration and vector is not None and vectors and vectors.chunk_counts.values[rows].any():
        mode = "hybrid"
        context_vectors = vectors.best_chunks(vector, candidates.context)
        features |= vector_features(
            candidates, threads, features["coverage"], vector, context_vectors, calibration
        )
        likeness = calibration.routine_likeness(vector, query.is_cjk)
        features["routine_meaning"] = likeness * features["store_size"]
    pks, occurred_at = partition.pks.values[rows], partition.occurred_at.values[rows]
    return CandidateFeatures(
        mode, pks, occurred_at, features, overlap, threads, matches, terms.weights
    )
