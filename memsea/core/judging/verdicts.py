"""Decides whether two cards speak of one thing, and whether they agree."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memsea.core.judging.claims import Claim, read_claim
from memsea.core.judging.contrast import contrast
from memsea.core.statements import DEFAULT_THRESHOLD

PairType = Literal["duplicate", "conflict"]
Relation = Literal["duplicate", "conflict", "related"]

RELATED_THRESHOLD = 0.5
MOST_RELATED = 3
# A writer is waiting, so long cards are compared by their openings.
OPENING_CHARS = 1_500


class Verdict(NamedTuple):
    type: PairType
    score: float

    @property
    def relation(self) -> Relation | None:
        if self.score >= DEFAULT_THRESHOLD:
            return self.type
        return "related" if self.score >= RELATED_THRESHOLD else None


def judge(first: Claim, second: Claim, similarity: float | None = None) -> Verdict:
    found = contrast(first, second)
    differs = found.denial or found.other_values or found.swap or found.one_substitution
    evidence = (
        found.overlap + 0.4 * found.change + 0.2 * found.denial + 0.2 * found.one_substitution
    )
    score = 1 / (1 + math.exp(5 - 12 * evidence))
    return Verdict("conflict" if differs or found.change else "duplicate", score)


def closest(new: tuple[str, str], others: Sequence[tuple[str, str]]) -> list[tuple[int, Relation]]:
    """The positions of the few others that a card repeats or replaces, best first, by words alone.

    Each card is given as its text and its title.
    """
    claim, *claims = (read_claim(text[:OPENING_CHARS], title) for text, title in (new, *others))
    verdicts = sorted(enumerate(judge(claim, other) for other in claims), key=lambda v: -v[1].score)
    return [(at, verdict.relation) for at, verdict in verdicts[:MOST_RELATED] if verdict.relation]
