"""Picks the few cards that are worth examining for a query."""

from dataclasses import dataclass

import numpy as np

from memory.search.arrays import NO_ROW, distinct
from memory.search.index.partition import Shelf
from memory.search.query.analysis import Query

DAY = 86_400
REACH = 3
"""How many cards on each side of a candidate, in its thread, may lend it context."""

_FROM_EACH_SEARCH = 45
_WITH_NEIGHBOURS = 20
_FROM_PERIOD = 15
_TOLD_WITHIN = 7 * DAY  # Events are often written down some days later.
_MOST_TERMS = 96
_POSTINGS_BUDGET = 30_000
_UNKNOWN_INCIDENTAL = 0.1
# Rarity is judged as if the store had this many more cards, so a tiny store cannot distort it.
_IMAGINED_CARDS = 100


@dataclass(frozen=True, eq=False)
class QueryTerms:
    """The query's terms that occur on a shelf, weighed by their importance and rarity there."""

    columns: np.ndarray
    """Their positions in the query's arrays."""
    frequencies: np.ndarray
    all_weights: np.ndarray
    """The weight of every term of the query, found or not."""

    @property
    def weights(self) -> np.ndarray:
        return self.all_weights[self.columns]


@dataclass(frozen=True, eq=False)
class Candidates:
    shelf: Shelf
    query: Query
    terms: QueryTerms
    rows: np.ndarray
    """Oldest first."""
    bm25: np.ndarray
    context: np.ndarray
    """The rows of the candidates and their neighbours."""
    window: np.ndarray
    """Positions in `context`: a column for each candidate, from REACH before it to REACH after.
    A missing neighbour is one past the end."""


def rarity(frequencies: np.ndarray, card_count: int) -> np.ndarray:
    """Inverse document frequency, scaled so that the rarest terms have 1 in a store of any size."""
    size = card_count + _IMAGINED_CARDS
    return np.log(size / (np.maximum(frequencies, 1) + 0.5)) / np.log(size / 1.5)


def gather(
    shelf: Shelf, query: Query, vector: np.ndarray | None, allowed: np.ndarray, at_least: int
) -> Candidates | None:
    """Search by keyword and by the centred `vector`, again in any period, and add neighbours."""
    terms = _weigh(shelf, query)
    vectors = shelf.vectors if vector is not None else None
    depth = max(at_least, _FROM_EACH_SEARCH * (1 if vectors else 2))
    bm25 = _bm25(shelf, query, terms, allowed, depth)

    def search(among: np.ndarray, count: int) -> list[np.ndarray]:
        matching = ((bm25 > 0) & among).nonzero()[0]
        found = [shelf.best(matching, bm25[matching], count)]
        if vectors and vector is not None:
            found.append(shelf.best(*vectors.nearest(vector, among, count), count))
        return found

    found = search(allowed, depth)
    leaders = np.concatenate([rows[: _WITH_NEIGHBOURS // len(found)] for rows in found])
    nearby = shelf.neighbours(leaders, allowed, 2).ravel()
    nearby = nearby[nearby != NO_ROW]
    found.append(nearby if vectors else nearby[bm25[nearby] > 0])
    if query.periods and (dated := allowed & _within(shelf, query, _TOLD_WITHIN)).any():
        found += search(dated, _FROM_PERIOD)
    if query.is_recap:
        during = (allowed & _within(shelf, query, 0)).nonzero()[0]
        found.append(shelf.best(during, shelf.occurred_at.values[during], depth))

    rows = distinct(np.concatenate(found))
    if not len(rows):
        return None
    rows = rows[np.lexsort((shelf.pks.values[rows], shelf.occurred_at.values[rows]))]
    return Candidates(shelf, query, terms, rows, bm25[rows], *_context(shelf, rows, allowed))


def _weigh(shelf: Shelf, query: Query) -> QueryTerms:
    frequencies = shelf.keywords.frequencies(query.codes)
    weights = query.importance * rarity(frequencies, shelf.size)
    weights[query.is_incidental & (frequencies == 0)] *= _UNKNOWN_INCIDENTAL
    columns = frequencies.nonzero()[0]
    if len(columns) > _MOST_TERMS:
        columns = np.sort(columns[(-weights[columns]).argsort(kind="stable")[:_MOST_TERMS]])
    return QueryTerms(columns, frequencies[columns], weights)


def _bm25(
    shelf: Shelf, query: Query, terms: QueryTerms, allowed: np.ndarray, wanted: int
) -> np.ndarray:
    """Every row's score. A large store's commonest terms are skipped if the rest find enough."""
    codes, weights = query.codes[terms.columns], terms.weights
    if terms.frequencies.sum() > _POSTINGS_BUDGET:
        order = (terms.frequencies / weights).argsort(kind="stable")
        rarer = order[terms.frequencies[order].cumsum() <= _POSTINGS_BUDGET]
        scores = shelf.keywords.bm25(codes[rarer], weights[rarer])
        if np.count_nonzero((scores > 0) & allowed) >= wanted:
            return scores
    return shelf.keywords.bm25(codes, weights)


def _within(shelf: Shelf, query: Query, grace: float) -> np.ndarray:
    times = shelf.occurred_at.values
    within = np.zeros(len(times), bool)
    for start, end in query.periods:
        within |= (times >= start) & (times < end + grace)
    return within


def _context(shelf: Shelf, rows: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    neighbours = shelf.neighbours(rows, allowed, REACH)
    present = neighbours != NO_ROW
    context = distinct(neighbours[present])
    # Ordering by key rather than by row keeps even rounding errors independent of history.
    context = context[shelf.pks.values[context].argsort()]
    positions = shelf.pks.values[context].searchsorted(shelf.pks.values[neighbours])
    return context, np.where(present, positions, len(context))
