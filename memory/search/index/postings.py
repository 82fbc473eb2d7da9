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
        return sum(s.codes.nbytes + s.bounds.nbytes + s.postings.nbytes for s in self._segments)

    def add(self, codes: np.ndarray, rows: np.ndarray) -> None:
        """Record that each code occurs in the row beside it. A row is added whole, and once."""
        if not len(codes):
            return
        occurrences = codes.astype(np.uint64) << 32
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

    def frequencies(self, codes: np.ndarray) -> np.ndarray:
        """How many rows hold each code."""
        total = np.zeros(len(codes), np.int64)
        for segment in self._segments:
            starts, ends = segment.locate(codes)
            total += ends - starts
        return total

    def read(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For every posting of these codes: its code's position, its row and its count."""
        parts: list[np.ndarray] = []
        for segment in self._segments:
            starts, ends = segment.locate(codes)
            parts += map(segment.postings.__getitem__, map(slice, starts.tolist(), ends.tolist()))
        found = np.concatenate(parts, dtype=np.int64)
        positions = (np.arange(len(parts)) % len(codes)).repeat(list(map(len, parts)))
        return positions, found >> _COUNT_BITS, found & _LARGEST_COUNT

    def latest(self, codes: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        """For each code's last `most` postings: its position and the row. Suits many codes."""
        positions, rows = [np.empty(0, np.int64)], [np.empty(0, np.uint32)]
        room = np.full(len(codes), most)
        for segment in reversed(self._segments):
            starts, ends = segment.locate(codes)
            counts = np.minimum(ends - starts, room)
            room -= counts
            positions.append(np.arange(len(codes)).repeat(counts))
            rows.append(segment.postings[spans(ends - counts, counts)] >> _COUNT_BITS)
        return np.concatenate(positions), np.concatenate(rows)

    def __copy__(self) -> "Postings":
        twin = Postings()
        twin._segments = self._segments.copy()
        return twin


class _Segment:
    __slots__ = ("bounds", "codes", "postings")

    def __init__(self, keyed_postings: np.ndarray) -> None:
        """Takes sorted 64-bit integers: a term code, then a posting."""
        self.postings = keyed_postings.astype(np.uint32)
        keyed_postings >>= 32
        starts = run_starts(keyed_postings)
        self.codes = keyed_postings[starts].astype(np.uint32)
        self.bounds = np.append(starts, len(self.postings)).astype(np.int32)

    def keyed_postings(self) -> np.ndarray:
        keyed = (self.codes.astype(np.uint64) << 32).repeat(np.diff(self.bounds))
        keyed |= self.postings
        return keyed

    def locate(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = self.codes.searchsorted(codes)
        found = self.codes.take(places, mode="clip") == codes
        return self.bounds.take(places), self.bounds.take(places + found)
