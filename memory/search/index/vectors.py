"""A partition's vector index: a vector for each chunk of each card, as 8-bit integers."""

from typing import NamedTuple

import numkong
import numpy as np

from memory.search.arrays import NO_ROW, GrowableArray, offsets, spans, top_positions

# Up to this many chunks are all scored. Above it, their signs pick a shortlist to score.
EXACT_SCAN_LIMIT = 15_000
_SHORTLIST_PER_ROOT = 4
# A query's smallest components say little about which sign a match should have.
_COMPARED_SHARE = 0.6
# Few enough chunks for the sign comparison's temporaries to stay in the processor's cache.
_SIGN_BLOCK = 32_768


class FirstChunkVectors(NamedTuple):
    """The vector of each row's first chunk, as it was when this was taken."""

    chunks: np.ndarray
    """By row; NO_ROW where there is no vector."""
    components: np.ndarray
    scales: np.ndarray


class VectorIndex:
    def __init__(self, dimensions: int) -> None:
        self._first_chunks = GrowableArray(np.int32)
        self.chunk_counts = GrowableArray(np.int32)
        self._owners = GrowableArray(np.int32)
        self._components = GrowableArray(np.int8, dimensions)
        self._scales = GrowableArray(np.float32)
        self._signs = [GrowableArray(np.uint64) for _ in range(0, dimensions, 64)]
        self._chunk_columns = [self._owners, self._components, self._scales, *self._signs]
        self._removed_chunks = 0

    @property
    def nbytes(self) -> int:
        columns = self._first_chunks, self.chunk_counts, *self._chunk_columns
        return sum(column.nbytes for column in columns)

    def add_rows(self, count: int) -> None:
        self._first_chunks.extend(np.zeros(count))
        self.chunk_counts.extend(np.zeros(count))

    def put(self, rows: np.ndarray, chunk_counts: np.ndarray, vectors: np.ndarray) -> None:
        self.remove(rows)
        self._first_chunks.values[rows] = len(self._owners) + offsets(chunk_counts)
        self.chunk_counts.values[rows] = chunk_counts
        components, scales = _quantise(vectors)
        self._owners.extend(rows.repeat(chunk_counts))
        self._components.extend(components)
        self._scales.extend(scales)
        for column, word in zip(self._signs, _pack_bits(components > 0).T, strict=True):
            column.extend(word)

    def remove(self, rows: np.ndarray) -> None:
        chunks, _ = self._chunks_of(rows)
        self._owners.values[chunks] = NO_ROW
        self.chunk_counts.values[rows] = 0
        self._removed_chunks += len(chunks)
        if self._removed_chunks * 3 > len(self._owners):
            self.keep(np.arange(len(self.chunk_counts)))

    def keep(self, rows: np.ndarray) -> None:
        """Keep just these rows, numbered afresh."""
        chunks, counts = self._chunks_of(rows)
        for column in self._chunk_columns:
            column.keep(chunks)
        self._first_chunks.keep(rows)
        self.chunk_counts.keep(rows)
        self._owners.values[:] = np.arange(len(rows)).repeat(counts)
        self._first_chunks.values[:] = offsets(counts)
        self._removed_chunks = 0

    def export(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows' chunk counts and vectors, as `put` takes them."""
        chunks, counts = self._chunks_of(rows)
        return counts, self._restore(chunks)

    def first_chunk_vectors(self) -> FirstChunkVectors:
        chunks = np.where(self.chunk_counts.values > 0, self._first_chunks.values, NO_ROW)
        return FirstChunkVectors(chunks, self._components.values, self._scales.values)

    def nearest(
        self, query: np.ndarray, allowed: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `count` or more allowed rows nearest the query, and their best chunks' scores."""
        eligible = self._eligible(allowed)
        eligible_count = np.count_nonzero(eligible)
        if eligible_count > EXACT_SCAN_LIMIT:
            size = int(_SHORTLIST_PER_ROOT * eligible_count**0.5)
            chunks = top_positions(self._sign_agreement(query) * eligible, size)
            chunks = chunks[eligible[chunks]]
        else:
            chunks = eligible.nonzero()[0]
        scores, owners = self._score(query, chunks), self._owners.values[chunks]
        wanted_chunks = count
        while True:
            best = top_positions(scores, wanted_chunks)
            best = best[(-scores[best]).argsort()]
            rows, firsts = np.unique(owners[best], return_index=True)
            if len(rows) >= count or len(best) == len(scores):
                return rows.astype(np.int64), scores[best[firsts]]
            wanted_chunks *= 3

    def best_chunks(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each row, the vector of its chunk nearest the query; zeros while it has none."""
        chunks, counts = self._chunks_of(rows)
        embedded = counts > 0
        if counts.max() > 1:
            order = np.lexsort((-self._score(query, chunks), np.arange(len(rows)).repeat(counts)))
            chunks = chunks[order[offsets(counts)[embedded]]]
        vectors = np.zeros((len(rows), len(query)), np.float32)
        vectors[embedded] = self._restore(chunks)
        return vectors

    def _eligible(self, allowed: np.ndarray) -> np.ndarray:
        """Which chunks belong to an allowed row."""
        eligible = np.zeros(len(self._owners), bool)
        mostly_allowed = np.count_nonzero(allowed) * 2 > len(allowed)
        if mostly_allowed:
            eligible = self._owners.values != NO_ROW
        exceptions, _ = self._chunks_of((allowed != mostly_allowed).nonzero()[0])
        eligible[exceptions] = not mostly_allowed
        return eligible

    def _chunks_of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = self.chunk_counts.values[rows].astype(np.int64)
        return spans(self._first_chunks.values[rows], counts), counts

    def _restore(self, chunks: np.ndarray) -> np.ndarray:
        return self._components.values.take(chunks, axis=0) * self._scales.values[chunks, None]

    def _score(self, query: np.ndarray, chunks: np.ndarray) -> np.ndarray:
        """Values in proportion to the chunks' cosines with the query."""
        if not len(chunks):
            return np.empty(0, np.float32)
        components = self._components.values
        scan_all = len(chunks) * 2 > len(components)
        if not scan_all:
            components = components.take(chunks, axis=0)
        products = np.empty((1, len(components)), np.float32)
        numkong.cdist(_quantise(query[None])[0], components, "dot", out=products)
        return (products[0][chunks] if scan_all else products[0]) * self._scales.values[chunks]

    def _sign_agreement(self, query: np.ndarray) -> np.ndarray:
        """For each chunk, how many of the query's larger components have its sign."""
        compared = np.zeros(len(query), bool)
        compared[top_positions(np.abs(query), int(len(query) * _COMPARED_SHARE))] = True
        negatives, masks = _pack_bits(np.stack([query <= 0, compared]))
        agreement = np.zeros(len(self._owners), np.uint16)
        for start in range(0, len(agreement), _SIGN_BLOCK):
            block = slice(start, start + _SIGN_BLOCK)
            for column, negative, mask in zip(self._signs, negatives, masks, strict=True):
                agreeing = column.values[block] ^ negative
                agreeing &= mask
                agreement[block] += np.bitwise_count(agreeing)
        return agreement


def _quantise(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def _pack_bits(bits: np.ndarray) -> np.ndarray:
    packed = np.zeros((len(bits), -(-bits.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1)
    return packed.view(np.uint64)
