"""Shrinks a byte-pair tokenizer, which takes more memory than the model, and changes no token."""

import math
from itertools import pairwise
from typing import Any

Merge = tuple[str, str]


def lean_merges(model: dict[str, Any]) -> list[Merge] | list[str]:
    """`model` is that part of a tokenizer's JSON."""
    merges: list[Merge] = list(map(tuple, model["merges"]))
    # With any of these, a word does not begin as its plain characters.
    if not any(
        map(model.get, ("continuing_subword_prefix", "end_of_word_suffix", "byte_fallback"))
    ):
        merges = _reachable(merges)
    # Loading merges as "a b" and not as ["a", "b"] halves the memory they take.
    if any(" " in left + right for left, right in merges):
        return merges
    return [" ".join(merge) for merge in merges]


def _reachable(merges: list[Merge]) -> list[Merge]:
    """Many tokenizers list every way to split a token, but it forms in a text as it does alone."""
    ranks = {merge: rank for rank, merge in enumerate(merges)}
    used = set()
    for token in {left + right for left, right in merges}:
        parts = list(token)
        while len(parts) > 1:
            pairs = enumerate(pairwise(parts))
            rank, at = min((ranks.get(pair, math.inf), at) for at, pair in pairs)
            if rank == math.inf:
                break
            used.add(rank)
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return [merge for rank, merge in enumerate(merges) if rank in used]
