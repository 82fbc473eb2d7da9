"""A project's cards as the search index holds them, to be read without the index's lock."""

import time
from typing import NamedTuple

import numpy as np

from memory.search.calibration import Calibration
from memory.search.index.keywords import KeywordStore
from memory.search.index.project_index import ProjectIndex
from memory.search.index.vectors import Openings
from memsea.core.filters import CardFilter


class Snapshot(NamedTuple):
    """Arrays are by row of the index."""

    in_recall: np.ndarray
    pks: np.ndarray
    occurred_at: np.ndarray
    statements: np.ndarray
    """A hash of the statement keys of the title and the text."""
    keywords: KeywordStore
    vectors: Openings | None
    calibration: Calibration | None


def snapshot_of(index: ProjectIndex) -> Snapshot | None:
    """None when the project has nothing but messages."""
    for shelf in index.shelves_for(CardFilter()):
        return Snapshot(
            shelf.allowed(CardFilter(), time.time()),
            shelf.pks.values.copy(),
            shelf.occurred_at.values,
            shelf.statements.values,
            shelf.keywords.snapshot(),
            shelf.vectors.openings() if shelf.vectors else None,
            index.calibration,
        )
    return None
