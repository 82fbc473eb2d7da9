"""Ranks a project's cards for a query."""

from typing import Any, NamedTuple

import numpy as np

from memory.search.arrays import distinct
from memory.search.index import Filters, ProjectIndex
from memory.search.query import Query


class Hit(NamedTuple):
    pk: int
    score: float
    explanation: dict[str, Any] | None


def rank(
    index: ProjectIndex,
    query: Query,
    *,
    filters: Filters,
    limit: int,
    half_life_days: float,
    explain: bool = False,
) -> list[Hit]:
    hits = []
    for shelf in index.shelves_for(filters) if len(query.codes) else []:
        allowed = shelf.allowed(filters, query.now)
        frequencies = shelf.keywords.frequencies(query.codes)
        weights = query.importance * np.log((shelf.size + 30) / (frequencies + 0.5))
        matching, scores = shelf.keywords.bm25(query.codes, weights / weights.sum(), allowed)
        rows = shelf.best(matching, scores, max(limit, 50))
        keyword = np.zeros(len(allowed))
        keyword[matching] = scores
        if query.vector is not None and index.calibration and shelf.vectors:
            vector = index.calibration.centre_query(query.vector)
            near, _ = shelf.vectors.nearest(vector, allowed, max(limit, 50))
            rows = distinct(np.concatenate([rows, near]))
            if not len(rows):
                continue
            cosines = (shelf.vectors.best_chunks(vector, rows) * vector).sum(axis=1)
            cjk = shelf.traits.values[rows] & 1
            meaning = index.calibration.similarity(cosines, query.is_cjk, cjk)
            pending = shelf.vectors.chunk_counts.values[rows] == 0
            logits = 5 * keyword[rows] + 8 * np.where(pending, keyword[rows], meaning) - 5
        else:
            logits = 8 * keyword[rows] - 3.5
        order = np.lexsort((shelf.pks.values[rows], shelf.occurred_at.values[rows], logits))[::-1]
        for position in order[:limit]:
            logit = float(logits[position])
            explanation = {"match": {"value": logit, "contribution": logit}} if explain else None
            score = float(1 / (1 + np.exp(-logit)))
            hits.append(Hit(int(shelf.pks.values[rows[position]]), score, explanation))
    return sorted(hits, key=lambda hit: -hit.score)[:limit]
