"""NumPy building blocks of the index."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

NO_ROW = -1
_TABLE_SIZE = 1 << 14


class GrowableArray:
    """An array that grows at its end in amortised constant time."""

    __slots__ = ("_buffer", "values")

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self._buffer = self.values = np.empty((0, *row_shape), dtype)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        return self._buffer.nbytes

    def extend(self, values: ArrayLike) -> None:
        added = np.asarray(values, self._buffer.dtype)
        used = len(self.values)
        needed = used + len(added)
        if needed > len(self._buffer):
            self._buffer = np.empty((needed + used // 4, *self._buffer.shape[1:]), added.dtype)
            self._buffer[:used] = self.values
        self._buffer[used:needed] = added
        self.values = self._buffer[:needed]

    def keep(self, positions: np.ndarray) -> None:
        self._buffer = self.values = self.values[positions]


def offsets(lengths: np.ndarray) -> np.ndarray:
    """Where each run starts when runs of these lengths are laid end to end."""
    return lengths.cumsum() - lengths


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The positions `start, ..., start + length - 1` of every run, end to end."""
    positions = (starts - offsets(lengths)).repeat(lengths)
    positions += np.arange(len(positions))
    return positions


def distinct(values: np.ndarray) -> np.ndarray:
    """The sorted distinct values; several times quicker than `np.unique` on short arrays."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def run_starts(ordered: np.ndarray) -> np.ndarray:
    """The positions at which the value changes, the first included."""
    changes = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return changes.nonzero()[0]


def top_positions(values: np.ndarray, n: int) -> np.ndarray:
    """The positions of the n largest values, and of any that tie with the last of them."""
    if len(values) <= n:
        return np.arange(len(values))
    return (values >= np.partition(values, -n)[-n]).nonzero()[0]


def locate(hashes: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions in `hashes` of any of the distinct `wanted` hashes, and which each one is."""
    # A table of low bits discards most hashes far faster than a binary search can.
    table = np.zeros(_TABLE_SIZE, bool)
    table[wanted & (_TABLE_SIZE - 1)] = True
    positions = table.take(hashes & (_TABLE_SIZE - 1)).nonzero()[0]
    possible, order = hashes[positions], wanted.argsort()
    which = order.take(wanted[order].searchsorted(possible), mode="clip")
    found = wanted[which] == possible
    return positions[found], which[found]


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()
