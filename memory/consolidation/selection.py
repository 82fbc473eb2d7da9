"""Keeps a few pairs for each card, so that many alike cards do not flood the review queue."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import TypeVar

from memsea.core.judging.verdicts import Verdict

MOST_PER_CARD = 3
_MOST_DENIALS_PER_CARD = 5
# A card that conflicts with this many is one of a series, such as "Upgrade module N".
_SERIES = 4

_Card = TypeVar("_Card", bound=Hashable)


def few_per_card(
    judged: Iterable[tuple[_Card, _Card, Verdict]], threshold: float
) -> list[tuple[_Card, _Card, Verdict]]:
    """Best first."""
    close = sorted(
        (pair for pair in judged if pair[2].score >= threshold), key=lambda p: -p[2].score
    )
    rivals = Counter(card for *cards, verdict in close if _may_be_series(verdict) for card in cards)
    taken: Counter[tuple[_Card, bool]] = Counter()
    kept = []
    for first, second, verdict in close:
        # Denials have their own allowance, so that rewordings cannot crowd them out.
        slots = (first, verdict.denies), (second, verdict.denies)
        most = _MOST_DENIALS_PER_CARD if verdict.denies else MOST_PER_CARD
        if _may_be_series(verdict) and min(rivals[first], rivals[second]) >= _SERIES:
            most = 1
        if all(taken[slot] < most for slot in slots):
            taken.update(slots)
            kept.append((first, second, verdict))
    return kept


def _may_be_series(verdict: Verdict) -> bool:
    return verdict.type == "conflict" and not verdict.denies
