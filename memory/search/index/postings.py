"""An inverted index that takes additions cheaply.

Postings sit in a few sorted segments of very different sizes, so adding one card sorts only a
small one. A posting is 32 bits: a row, then the term's count in that row.
"""

import numpy as np

from memory.search.arrays import run_starts, spans

_COUNT_BITS = 4
_LARGEST_COUNT = (1 << _COUNT_BITS) - 1
_SEGMENT_RATIO = 24


class Postings:
    __slots__ = ("_segments",)

    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    @property
    def nbytes(self) -> int:
        return sum(s.hashes.nbytes + s.bounds.nbytes + s.postings.nbytes for s in self._segments)

    def add(self, hashes: np.ndarray, rows: np.ndarray) -> None:
        """Record that each term occurs in the row beside it. A row is added whole, and once."""
        if not len(hashes):
            return
        occurrences = hashes.astype(np.uint64) << 32
        occurrences |= rows.astype(np.uint64) << _COUNT_BITS
        occurrences.sort()
        starts = run_starts(occurrences)
        counts = np.diff(starts, append=len(occurrences)).clip(max=_LARGEST_COUNT)
        runs = [occurrences[starts] | counts.astype(np.uint64)]
        segments = self._segments
        while segments and len(segments[-1].postings) <= _SEGMENT_RATIO * sum(map(len, runs)):
            runs.append(segments.pop().keyed_postings())
        merged = np.concatenate(runs)
        runs.clear()
        merged.sort(kind="stable")  # The stable sort merges sorted runs in linear time.
        segments.append(_Segment(merged))

    def frequencies(self, hashes: np.ndarray) -> np.ndarray:
        """How many rows hold each term."""
        total = np.zeros(len(hashes), np.int64)
        for segment in self._segments:
            starts, ends = segment.locate(hashes)
            total += ends - starts
        return total

    def read(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For every posting of these terms: its term's position, its row and its count."""
        parts: list[np.ndarray] = []
        for segment in self._segments:
            starts, ends = segment.locate(hashes)
            parts += map(segment.postings.__getitem__, map(slice, starts.tolist(), ends.tolist()))
        found = np.concatenate(parts, dtype=np.int64)
        positions = (np.arange(len(parts)) % len(hashes)).repeat(list(map(len, parts)))
        return positions, found >> _COUNT_BITS, found & _LARGEST_COUNT

    def latest(self, hashes: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        """For each term's last `most` postings: its position and the row. Suits many terms."""
        positions, rows = [np.empty(0, np.int64)], [np.empty(0, np.uint32)]
        room = np.full(len(hashes), most)
        for segment in reversed(self._segments):
            starts, ends = segment.locate(hashes)
            counts = np.minimum(ends - starts, room)
            room -= counts
            positions.append(np.arange(len(hashes)).repeat(counts))
            rows.append(segment.postings[spans(ends - counts, counts)] >> _COUNT_BITS)
        return np.concatenate(positions), np.concatenate(rows)

    def __copy__(self) -> "Postings":
        duplicate = Postings()
        duplicate._segments = self._segments.copy()
        return duplicate


class _Segment:
    __slots__ = ("bounds", "hashes", "postings")

    def __init__(self, keyed_postings: np.ndarray) -> None:
        """Takes sorted 64-bit integers: a term hash, then a posting."""
        self.postings = keyed_postings.astype(np.uint32)
        keyed_postings >>= 32
        starts = run_starts(keyed_postings)
        self.hashes = keyed_postings[starts].astype(np.uint32)
        self.bounds = np.append(starts, len(self.postings)).astype(np.int32)

    def keyed_postings(self) -> np.ndarray:
        keyed = (self.hashes.astype(np.uint64) << 32).repeat(np.diff(self.bounds))
        keyed |= self.postings
        return keyed

    def locate(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = self.hashes.searchsorted(hashes)
        found = self.hashes.take(places, mode="clip") == hashes
        return self.bounds.take(places), self.bounds.take(places + found)
