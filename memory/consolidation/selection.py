"""Keeps a few pairs for each card, so that many alike cards do not flood the review queue."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from memsea.core.judging.verdicts import Verdict

MOST_PER_CARD = 5
# A card that shares a template with this many is one of a series, such as "Upgrade module N".
_SERIES = 3

_Card = TypeVar("_Card", bound=Any)  # anything that sorts in order of arrival


def limit_per_card(
    judged: Iterable[tuple[_Card, _Card, Verdict]], threshold: float
) -> list[tuple[_Card, _Card, Verdict]]:
    """Those that reach the threshold, best first."""
    close = [pair for pair in judged if pair[2].score >= threshold]
    # Denials choose first, so that rewordings cannot crowd them out.
    close.sort(key=lambda pair: (not pair[2].denies, -pair[2].score))
    siblings: dict[_Card, list[_Card]] = defaultdict(list)
    for first, second, verdict in close:
        if verdict.templated:
            siblings[first].append(second)
            siblings[second].append(first)
    taken: Counter[_Card] = Counter()
    taken_in_series: set[_Card] = set()
    kept = []
    for first, second, verdict in close:
        if max(taken[first], taken[second]) >= MOST_PER_CARD:
            continue
        fewer, more = sorted(len(siblings[card]) for card in (first, second))
        if verdict.templated and fewer >= _SERIES:
            if more <= MOST_PER_CARD:
                # So few may be the values that one fact has had, which the latest replaces.
                if max(first, second) != max(siblings[min(first, second)]):
                    continue
            elif first in taken_in_series or second in taken_in_series:
                continue
            taken_in_series.update((first, second))
        taken.update((first, second))
        kept.append((first, second, verdict))
    return sorted(kept, key=lambda pair: -pair[2].score)
