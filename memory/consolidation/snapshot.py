"""A project's cards as the search index holds them, to be read without the index's lock."""

import time
from typing import NamedTuple

import numpy as np

from memory.embedding.calibration import Calibration
from memory.search.index.keywords import KeywordIndex
from memory.search.index.project_index import ProjectIndex
from memory.search.index.vectors import FirstChunkVectors
from memsea.core.filters import CardFilter


class Snapshot(NamedTuple):
    """Arrays are by row of the index."""

    in_recall: np.ndarray
    pks: np.ndarray
    occurred_at: np.ndarray
    statement_hashes: np.ndarray
    """A hash of the statement keys of the title and the text."""
    keywords: KeywordIndex
    vectors: FirstChunkVectors | None
    calibration: Calibration | None


def snapshot_of(index: ProjectIndex) -> Snapshot | None:
    """Take a snapshot, or return None if the project has nothing but messages."""
    for partition in index.partitions_for(CardFilter()):
        return Snapshot(
            partition.allowed(CardFilter(), time.time()),
            partition.pks.values.copy(),
            partition.occurred_at.values,
            partition.statement_hashes.values,
            partition.keywords.snapshot(),
            partition.vectors.first_chunk_vectors() if partition.vectors else None,
            index.calibration,
        )
    return None
