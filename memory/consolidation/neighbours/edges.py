"""Scored edges from one row of the index to another."""

from typing import NamedTuple

import numpy as np

from memory.search.arrays import run_starts


class Edges(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    scores: np.ndarray

    def at(self, positions: np.ndarray) -> "Edges":
        return Edges(*(column[positions] for column in self))

    def best(self, count: int) -> "Edges":
        """Each source's `count` edges of highest score."""
        return self.at(top_per_group(self.sources, self.scores, count))


def concatenate_edges(parts: list[Edges]) -> Edges:
    nothing = Edges(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))
    return Edges(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def top_per_group(groups: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of each group's `count` highest scores, which lie between -2 and 2."""
    order = (groups * 4.0 - scores).argsort()
    return order[running_totals(groups[order], np.ones(len(order), np.int64)) <= count]


def running_totals(ordered_groups: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """A cumulative sum that starts afresh with each group."""
    starts, totals = run_starts(ordered_groups), amounts.cumsum()
    return totals - (totals - amounts)[starts].repeat(np.diff(starts, append=len(totals)))
