"""Describes each candidate's place in its thread."""

from dataclasses import dataclass

import numpy as np

from memory.search.index import text_flags
from memory.search.index.partition import NO_THREAD
from memory.search.ranking.candidates import CONTEXT_RADIUS, Candidates
from memory.search.ranking.matches import Matches

_CONVERSATIONAL_PAUSE = 600.0
_SAME_FIRST_TERM_RELIANCE = 0.25


@dataclass(frozen=True, eq=False)
class ThreadContext:
    same_thread: np.ndarray
    """Candidates by candidates: whether they are one card or share a thread."""
    reliance: np.ndarray
    """From 0 to 1, how much a card depends on its neighbours for its meaning."""
    follows_question: np.ndarray
    is_first: np.ndarray


def thread_context(candidates: Candidates, matches: Matches) -> ThreadContext:
    partition, context = candidates.partition, candidates.context
    before, own, after = candidates.window[CONTEXT_RADIUS - 1 : CONTEXT_RADIUS + 2]
    beside = np.array([before, after])
    present = beside < len(context)

    # A quick reply depends on what it answers. Notes written hours apart stand alone, as do
    # those that each begin by naming the same subject.
    times = np.append(partition.occurred_at.values[context], np.inf)
    closeness = 1 / (1 + np.abs(times[beside] - times[own]) / _CONVERSATIONAL_PAUSE)
    same_first_term = matches.context_first_terms[beside] == matches.context_first_terms[own]
    reliance = (closeness * np.where(same_first_term, _SAME_FIRST_TERM_RELIANCE, 1)).max(axis=0)

    names = partition.threads.values[candidates.rows]
    same_thread = (names[:, None] == names) & (names != NO_THREAD)
    np.fill_diagonal(same_thread, True)
    asks = partition.flags.values[context.take(before, mode="clip")] & text_flags.HAS_QUESTION > 0
    return ThreadContext(same_thread, reliance, asks & present[0], ~present[0] & present[1])
