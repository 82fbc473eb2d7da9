"""Computes the features of a pair of claims: what they share, and how they differ."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from memsea.core.judging import vocabulary
from memsea.core.judging.claims import Claim

_SHORT_SPAN = 2.5
_OPENING_WORDS = 3
_UNITS = frozenset(vocabulary.UNITS.values())
_OPPOSITE_WORDS = frozenset(word for pair in vocabulary.OPPOSITES for word in pair)


class PairFeatures(NamedTuple):
    """The classifier's inputs. Each is symmetric in the two claims, and runs from 0 to about 1."""

    overlap: float
    """The share of their words that they have in common."""
    phrasing: float
    """The same, of pairs of adjacent words."""
    size: float
    """Grows with the shorter claim's length."""
    brevity: float
    prolixity: float
    """These two let very short claims and long passages depart from that trend."""
    unshared: float
    """Grows with what the shorter claim says and the other does not."""
    extra: float
    """The share of the longer claim by which it is longer."""
    same_opening: float
    same_heading: float
    """How much of them is a heading that they share."""
    other_owner: float
    same_values: float
    other_values: float
    other_names: float
    substitution: float
    """They differ in one short span."""
    firm_substitution: float
    """And each side of that span holds a value or a name."""
    exact_substitution: float
    """They are the same to the letter, but for a word or two."""
    other_row: float
    """They differ in subject and again in value, like two rows of a table."""
    denial: float
    """One denies what the other affirms."""
    opposites: float
    change: float
    """One announces a change to the other's subject."""
    firm_change: float
    """And each has a value or a name that the other lacks."""
    swap: float
    """Words have traded places around others."""


def pair_features(first: Claim, second: Claim) -> PairFeatures:
    # A heading's word counts where the other claim says it outright.
    ours = first.weights.keys() | (first.heading.keys() & second.weights.keys())
    theirs = second.weights.keys() | (second.heading.keys() & first.weights.keys())
    weights = {**first.heading, **second.heading, **first.weights, **second.weights}

    def weigh(words: Iterable[str]) -> float:
        return sum(map(weights.__getitem__, words))

    common = ours & theirs
    shared, (lesser, greater) = weigh(common), sorted((weigh(ours), weigh(theirs)))
    overlap, containment = _share(2 * shared, lesser + greater), _share(shared, lesser)
    phrases, other_phrases = set(pairwise(first.words)), set(pairwise(second.words))
    heading = weigh(first.heading.keys() & second.heading.keys())
    firm = (first.values | first.names) - common, (second.values | second.names) - common
    spans = [weigh(span[:8]) for span in _differing_spans(first.words, second.words)]
    substitution = shared > 0 and min(spans) > 0 and max(spans) <= _SHORT_SPAN
    token_spans = _differing_spans(*(_without_final_stop(c.tokens) for c in (first, second)))
    prolixity = min(max(greater - 18, 0) / 12, 1) * (first.is_passage or second.is_passage)
    # Long texts hold a negation or an opposite by chance.
    focus = 1 - 0.7 * prolixity
    opposed = _has_opposites(first, second)
    change = max(_change(first, second), _change(second, first))
    return PairFeatures(
        overlap=overlap,
        phrasing=_share(2 * len(phrases & other_phrases), len(phrases) + len(other_phrases)),
        size=math.log1p(min(lesser, 40)) / 3,
        brevity=max(1 - lesser / 6, 0),
        prolixity=prolixity,
        unshared=math.log1p(min(max(lesser - shared, 0), 20)) / 3,
        extra=_share(greater - lesser, greater),
        same_opening=shared > 0 and first.words[:1] == second.words[:1],
        same_heading=math.sqrt(_share(heading, heading + lesser)),
        other_owner=bool(first.owner - second.owner and second.owner - first.owner),
        same_values=min(len((first.values & second.values) - _UNITS), 3) / 3,
        other_values=bool(first.values - common and second.values - common),
        other_names=bool(first.names - common and second.names - common),
        substitution=substitution,
        firm_substitution=substitution and all(firm),
        exact_substitution=(substitution or opposed or first.values != second.values)
        and all(0 < len(span) <= 2 for span in token_spans),
        other_row=all(firm) and _differs_twice(first, common) and _differs_twice(second, common),
        denial=focus * containment**2 * (_denies(first, second) or _denies(second, first)),
        opposites=(overlap * focus) ** 2 * opposed,
        change=change * (not (first.change_is_hinted or second.change_is_hinted)),
        firm_change=change * all(firm),
        swap=overlap**3 * (overlap > 0.6 and _has_swap(first.tokens, second.tokens)),
    )


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0


def _differing_spans(first: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """Return each list without the prefix and suffix that they share."""
    start, end, shortest = 0, 0, min(len(first), len(second))
    while start < shortest and first[start] == second[start]:
        start += 1
    while start + end < shortest and first[-1 - end] == second[-1 - end]:
        end += 1
    return first[start : len(first) - end], second[start : len(second) - end]


def _without_final_stop(tokens: list[str]) -> list[str]:
    return tokens[:-1] if tokens[-1:] in (["."], ["。"], ["!"]) else tokens


def _differs_twice(claim: Claim, common: set[str]) -> bool:
    """Return whether a claim differs in its subject, and again after some shared words."""
    marks = "".join("=" if word in common else "x" for word in claim.words)
    start = marks.find("x", 0, _OPENING_WORDS)
    if start < 0 or "=x" not in marks[start:]:
        return False
    return start == 0 or claim.words[start] in claim.values or claim.words[start] in claim.names


def _denies(first: Claim, second: Claim) -> bool:
    return not second.affirmed.isdisjoint(first.denied - first.affirmed - second.denied)


def _has_opposites(first: Claim, second: Claim) -> bool:
    ours, theirs = set(first.tokens), set(second.tokens)
    ours, theirs = ours - theirs, theirs - ours
    for words, others in (ours, theirs), (theirs, ours):
        for word in words:
            if word in _OPPOSITE_WORDS and any(
                one == word and other in others for one, other in vocabulary.OPPOSITES
            ):
                return True
            if word.startswith(vocabulary.NEGATING_PREFIXES) and any(
                word.removeprefix(prefix) in others for prefix in vocabulary.NEGATING_PREFIXES
            ):
                return True
    return False


def _change(new: Claim, old: Claim) -> float:
    """How surely `new` says that what `old` describes has changed."""
    if new.change_at is None or new.weights.keys() == old.weights.keys():
        return 0
    # "Queue moved to NATS" names its subject before the change; "We moved the queue" after it.
    subject = new.words[: new.change_at or 1]
    if not (subject and old.words):
        return 0
    named = sum(word in old.weights for word in subject) / len(subject)
    opens_old = old.words[0] in subject
    settles = not vocabulary.SETTLING_WORDS.isdisjoint(old.tokens)
    brevity = min(10 / sum(new.weights.values(), sum(old.weights.values())), 1)
    return named**2 * (1 if opens_old else 0.6) * (1 if settles else 0.6) * brevity**2


def _has_swap(first: list[str], second: list[str]) -> bool:
    """Whether three words come in reverse order, as in "A calls B" and "B calls A".

    Moving a phrase reverses only two, and the passive voice reverses three to say the same.
    """
    passive = vocabulary.PASSIVE_MARKS
    if passive.intersection(first) != passive.intersection(second):
        return False
    ours, theirs = _differing_spans(first, second)
    counts = Counter(ours)
    counts.update(theirs)
    indexes = {token: index for index, token in enumerate(theirs) if counts[token] == 2}
    highest = highest_displaced = -1
    for token in ours:
        if token in indexes and token not in vocabulary.SYMMETRIC_JOINERS:
            index = indexes[token]
            if index < highest_displaced:
                return True
            if index < highest:
                highest_displaced = index
            highest = max(highest, index)
    return False
