"""The terms of a shelf's cards: by row, to examine candidates, and by term, to find them."""

from collections.abc import Iterable

import numpy as np

from memory.search.arrays import Column, offsets, spans
from memory.search.postings import Postings
from memory.search.term_codes import code_texts

_SATURATION = 0.9  # BM25's k1
_LENGTH_EFFECT = 0.5  # BM25's b


class KeywordStore:
    def __init__(self) -> None:
        self._codes = Column(np.uint32)
        self._starts = Column(np.int64)
        self.lengths = Column(np.int32)
        self._added = Postings()
        # Subtracting these keeps statistics exact while removed rows await compaction.
        self._removed = Postings()
        self._card_count = 0
        self._term_count = 0

    @property
    def nbytes(self) -> int:
        parts = self._codes, self._starts, self.lengths, self._added, self._removed
        return sum(part.nbytes for part in parts)

    @property
    def mean_length(self) -> float:
        return max(self._term_count, 1) / max(self._card_count, 1)

    def append(self, texts: Iterable[str]) -> None:
        self._append_codes(*code_texts(texts))

    def remove(self, rows: np.ndarray) -> None:
        codes, lengths = self.codes_of(rows)
        self._removed.add(codes, rows.repeat(lengths))
        self._card_count -= len(rows)
        self._term_count -= len(codes)

    def only(self, rows: np.ndarray) -> "KeywordStore":
        """A store of just these rows, numbered afresh."""
        store = KeywordStore()
        store._append_codes(*self.codes_of(rows))
        return store

    def codes_of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows' term codes end to end, and how many each row has."""
        lengths = self.lengths.values[rows].astype(np.int64)
        return self._codes.values[spans(self._starts.values[rows], lengths)], lengths

    def frequencies(self, codes: np.ndarray) -> np.ndarray:
        """How many cards hold each code."""
        return self._added.frequencies(codes) - self._removed.frequencies(codes)

    def bm25(
        self, codes: np.ndarray, weights: np.ndarray, allowed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The allowed rows that hold any of the codes, and their scores."""
        positions, rows, counts = self._added.read(codes)
        strengths = self.saturate(counts, self.lengths.values[rows])
        scores = np.bincount(rows, weights[positions] * strengths, len(allowed))
        matching = ((scores > 0) & allowed).nonzero()[0]
        return matching, scores[matching]

    def saturate(self, counts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """BM25's worth of a term count: 1 for one occurrence in a card of the mean length."""
        per_term = _SATURATION * _LENGTH_EFFECT / self.mean_length
        damping = lengths * per_term + _SATURATION * (1 - _LENGTH_EFFECT)
        return counts * (_SATURATION + 1) / (counts + damping)

    def _append_codes(self, codes: np.ndarray, lengths: np.ndarray) -> None:
        rows = np.arange(len(self.lengths), len(self.lengths) + len(lengths))
        self._starts.extend(len(self._codes) + offsets(lengths))
        self.lengths.extend(lengths)
        self._codes.extend(codes)
        self._added.add(codes, rows.repeat(lengths))
        self._card_count += len(lengths)
        self._term_count += len(codes)
