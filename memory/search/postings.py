"""An inverted index that takes additions cheaply.

A posting is one 64-bit integer: term code, row, then the term's count in that row. Postings sit
in a few sorted segments of very different sizes, so adding one card sorts only a small one.
"""

import numpy as np

from memory.search.arrays import run_starts

_COUNT_BITS = 4
_LARGEST_COUNT = (1 << _COUNT_BITS) - 1
_ROW_AND_COUNT = (1 << 32) - 1
_SEGMENT_RATIO = 16


class Postings:
    __slots__ = ("_segments",)

    def __init__(self) -> None:
        self._segments: list[np.ndarray] = []

    @property
    def nbytes(self) -> int:
        return sum(segment.nbytes for segment in self._segments)

    def add(self, codes: np.ndarray, rows: np.ndarray) -> None:
        """Record that each code occurs in the row beside it. A row is added whole, and once."""
        occurrences = codes.astype(np.uint64) << 32
        occurrences |= rows.astype(np.uint64) << _COUNT_BITS
        occurrences.sort()
        starts = run_starts(occurrences)
        counts = np.diff(starts, append=len(occurrences)).clip(max=_LARGEST_COUNT)
        merging = [occurrences[starts] | counts.astype(np.uint64)]
        while self._segments and len(self._segments[-1]) <= _SEGMENT_RATIO * sum(map(len, merging)):
            merging.append(self._segments.pop())
        segment = np.concatenate(merging)
        segment.sort(kind="stable")  # The stable sort merges sorted runs in linear time.
        self._segments.append(segment)

    def frequencies(self, codes: np.ndarray) -> np.ndarray:
        """How many rows hold each code."""
        total = np.zeros(len(codes), np.int64)
        for _, starts, ends in self._locate(codes):
            total += ends - starts
        return total

    def read(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For every posting of these codes: its code's position, its row and its count."""
        parts, lengths = [], []
        for segment, starts, ends in self._locate(codes):
            parts += map(segment.__getitem__, map(slice, starts.tolist(), ends.tolist()))
            lengths.append(ends - starts)
        found = np.concatenate(parts).view(np.int64)
        positions = (np.arange(len(parts)) % len(codes)).repeat(np.concatenate(lengths))
        return positions, (found & _ROW_AND_COUNT) >> _COUNT_BITS, found & _LARGEST_COUNT

    def _locate(self, codes: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        lowest = codes.astype(np.uint64) << 32
        highest = lowest | _ROW_AND_COUNT
        return [
            (segment, segment.searchsorted(lowest), segment.searchsorted(highest, "right"))
            for segment in self._segments
        ]
