"""Measures what two claims share, and how they differ."""

import math
from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from memsea.core.judging import vocabulary
from memsea.core.judging.claims import Claim

_SHARED_LABEL_WEIGHT = 0.3
_SHORT_SPAN = 2.5
_SYMMETRIC_JOINERS = frozenset({"and", "or", ",", "和", "与", "及", "或", "、"})
_OPPOSITE_WORDS = frozenset(word for pair in vocabulary.OPPOSITES for word in pair)


class Contrast(NamedTuple):
    """Each is the same whichever claim comes first, and most run from 0 to 1."""

    overlap: float
    """The share of both claims' words that they have in common."""
    containment: float
    """The same, of the shorter claim alone."""
    phrasing: float
    """The share of pairs of adjacent words."""
    bulk: float
    """Grows with the amount shared: a long overlap is no accident."""
    unshared: float
    """Grows with the amount that each says and the other does not."""
    same_opening: float
    other_label: float
    same_values: float
    other_values: float
    other_names: float
    one_substitution: float
    """They differ in one short span."""
    value_substitution: float
    """And that span is a value or a name."""
    other_subject_and_value: float
    """They differ early and again later, like two rows of a table."""
    denial: float
    """One denies what the other affirms; this is then their containment."""
    opposites: float
    change: float
    """One announces a change to the other's subject."""
    swap: float
    """Words have traded places; this is then their overlap."""


def contrast(first: Claim, second: Claim) -> Contrast:
    weights = _joint_weights(first, second)

    def weigh(words: Iterable[str]) -> float:
        return sum(map(weights.__getitem__, words))

    shared_words = first.weights.keys() & second.weights.keys()
    shared = weigh(shared_words)
    lesser, greater = sorted((weigh(first.weights), weigh(second.weights)))
    overlap, containment = _share(2 * shared, lesser + greater), _share(shared, lesser)
    phrases, other_phrases = set(pairwise(first.words)), set(pairwise(second.words))
    other_values = bool(first.values - shared_words and second.values - shared_words)
    other_names = bool(first.names - shared_words and second.names - shared_words)
    spans = [_unshared_spans(claim, shared_words) for claim in (first, second)]
    substitution = shared > 0 and _is_one_substitution(first, second, weights)
    firm = first.values | first.names | second.values | second.names
    return Contrast(
        overlap=overlap,
        containment=containment,
        phrasing=_share(2 * len(phrases & other_phrases), len(phrases) + len(other_phrases)),
        bulk=math.log1p(min(shared, 20)) / 3,
        unshared=math.log1p(min(max(lesser - shared, 0), 20)) / 3,
        same_opening=first.words[first.label_length :][:1]
        == second.words[second.label_length :][:1],
        other_label=bool(first.label and second.label and first.label != second.label),
        same_values=min(len(first.values & second.values), 3) / 3,
        other_values=other_values,
        other_names=other_names,
        one_substitution=substitution,
        value_substitution=substitution and not firm <= shared_words,
        other_subject_and_value=(other_values or other_names)
        and all(len(starts) > 1 and starts[0] <= 2 + first.label_length for starts in spans),
        denial=containment * (_denies(first, second) or _denies(second, first)),
        opposites=overlap * _has_opposites(first, second),
        change=max(_change(first, second), _change(second, first)),
        swap=overlap * (overlap > 0.5 and _has_swap(first, second, shared_words)),
    )


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0


def _joint_weights(first: Claim, second: Claim) -> dict[str, float]:
    weights = first.weights | second.weights
    if first.label == second.label:
        # Cards under one heading share it whatever they say.
        for word in set(first.words[: first.label_length]):
            weights[word] *= _SHARED_LABEL_WEIGHT
    return weights


def _unshared_spans(claim: Claim, shared: set[str]) -> list[int]:
    """Where each run of unshared words starts."""
    starts, position = [], 0
    for is_shared, run in groupby(claim.words, shared.__contains__):
        if not is_shared:
            starts.append(position)
        position += len(list(run))
    return starts


def _middles(first: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """What is left of each without their common start and end."""
    start, end, shortest = 0, 0, min(len(first), len(second))
    while start < shortest and first[start] == second[start]:
        start += 1
    while start + end < shortest and first[-1 - end] == second[-1 - end]:
        end += 1
    return first[start : len(first) - end], second[start : len(second) - end]


def _is_one_substitution(first: Claim, second: Claim, weights: dict[str, float]) -> bool:
    return all(
        0 < sum(map(weights.__getitem__, middle[:8])) <= _SHORT_SPAN
        for middle in _middles(first.words, second.words)
    )


def _denies(first: Claim, second: Claim) -> bool:
    return not second.affirmed.isdisjoint(first.denied - first.affirmed - second.denied)


def _has_opposites(first: Claim, second: Claim) -> bool:
    ours, theirs = (_OPPOSITE_WORDS.intersection(claim.tokens) for claim in (first, second))
    ours, theirs = ours - theirs, theirs - ours
    return bool(ours and theirs) and any(
        (one in ours and other in theirs) or (other in ours and one in theirs)
        for one, other in vocabulary.OPPOSITES
    )


def _change(new: Claim, old: Claim) -> float:
    """How surely `new` says that what `old` describes has changed."""
    if new.change_at is None or new.weights.keys() == old.weights.keys():
        return 0
    # "Queue moved to NATS" names its subject first; "We moved the queue to NATS" does not.
    subject = new.words[: new.change_at] or new.words[:-1]
    if not subject:
        return 0
    named = sum(word in old.weights for word in subject) / len(subject)
    opens_old = old.words[0] in subject if old.words else False
    brevity = min(12 / sum(new.weights.values(), sum(old.weights.values())), 1)
    return named**2 * (1 if opens_old else 0.6) * brevity


def _has_swap(first: Claim, second: Claim, shared: set[str]) -> bool:
    """Whether two spans trade places around something that stays: "A calls B", "B calls A"."""
    ours, theirs = _middles(first.tokens, second.tokens)
    if len(ours) < 3 or sorted(ours) != sorted(theirs):
        return False
    for head in range(1, min(len(ours) - 1, 12)):
        if ours[:head] != theirs[-head:]:
            continue
        for tail in range(1, min(len(ours) - head, 12)):
            between = ours[head:-tail]
            if ours[-tail:] == theirs[:tail] and between == theirs[tail:-head]:
                return not _SYMMETRIC_JOINERS.issuperset(between)
    return False
