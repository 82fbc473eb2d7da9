"""How the candidates stand in their threads."""

from dataclasses import dataclass

import numpy as np

from memory.search.index import traits
from memory.search.index.partition import NO_THREAD
from memory.search.ranking.candidates import REACH, Candidates
from memory.search.ranking.matches import Matches

_CONVERSATIONAL_PAUSE = 600.0
_SAME_OPENING_RELIANCE = 0.25


@dataclass(frozen=True, eq=False)
class Threads:
    together: np.ndarray
    """Candidates by candidates: whether they are one card or share a thread."""
    reliance: np.ndarray
    """From 0 to 1, how far a card leans on its neighbours for its meaning."""
    follows_question: np.ndarray
    opens: np.ndarray


def read_threads(candidates: Candidates, matches: Matches) -> Threads:
    shelf, context = candidates.shelf, candidates.context
    before, own, after = candidates.window[REACH - 1 : REACH + 2]
    beside = np.array([before, after])
    present = beside < len(context)

    # A quick reply leans on what it answers. Notes written hours apart stand alone, as do
    # those that each begin by naming the same subject.
    times = np.append(shelf.occurred_at.values[context], np.inf)
    closeness = 1 / (1 + np.abs(times[beside] - times[own]) / _CONVERSATIONAL_PAUSE)
    same_opening = matches.context_openings[beside] == matches.context_openings[own]
    reliance = (closeness * np.where(same_opening, _SAME_OPENING_RELIANCE, 1)).max(axis=0)

    names = shelf.threads.values[candidates.rows]
    together = (names[:, None] == names) & (names != NO_THREAD)
    np.fill_diagonal(together, True)
    asks = shelf.traits.values[context.take(before, mode="clip")] & traits.ASKS > 0
    return Threads(together, reliance, asks & present[0], ~present[0] & present[1])
