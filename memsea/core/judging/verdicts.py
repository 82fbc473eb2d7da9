"""Decides whether two cards speak of one thing, and whether they agree."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from memsea.core.judging.claims import Claim, read_claim
from memsea.core.judging.features import PairFeatures, pair_features
from memsea.core.text.statements import DEFAULT_THRESHOLD

PairType = Literal["duplicate", "conflict"]
Relation = Literal["duplicate", "conflict", "related"]
# For each mode, then for each question, a weight for each feature.
Weights = dict[str, dict[str, dict[str, float]]]

# `benchmarks/fit_judge.py` writes this file.
SHIPPED_WEIGHTS = Path(__file__).with_name("weights.json")
RELATED_THRESHOLD = 0.65
MAX_RELATED = 3
# A writer is waiting, so long cards are compared by their openings.
OPENING_CHARS = 1_500


class Verdict(NamedTuple):
    type: PairType
    score: float
    denies: bool
    """One card says outright that the other is not so."""
    templated: bool
    """They fill one template with different words."""

    @property
    def relation(self) -> Relation | None:
        if self.score >= DEFAULT_THRESHOLD:
            return self.type
        return "related" if self.score >= RELATED_THRESHOLD else None


def judge(first: Claim, second: Claim, cosine: float | None = None) -> Verdict:
    """Classify two claims as duplicates or in conflict, and score how closely they are related.

    `cosine` is of the cards' centred vectors. Without it, their words alone decide.
    """
    readings = [(first, second, cosine)]
    if (first.untitled is None) != (second.untitled is None):
        # A note's heading must not hide its short fact from a card that has no title. The vector
        # holds the title too, so this reading goes by words.
        readings.append((first.untitled or first, second.untitled or second, None))
    verdicts = (classify(pair_features(a, b), near, _shipped_weights()) for a, b, near in readings)
    return max(verdicts, key=lambda verdict: verdict.score)


def closest(new: tuple[str, str], others: Sequence[tuple[str, str]]) -> list[tuple[int, Relation]]:
    """Return the indexes of the few `others` that a card repeats or replaces, best first.

    Each card is given as its text and its title, and only their words are compared.
    """
    claim, *claims = (read_claim(text[:OPENING_CHARS], title) for text, title in (new, *others))
    verdicts = sorted(enumerate(judge(claim, other) for other in claims), key=lambda v: -v[1].score)
    found = []
    for position, verdict in verdicts[:MAX_RELATED]:
        relation, texts = verdict.relation, (new[0], others[position][0])
        if relation == "duplicate" and texts[0][OPENING_CHARS:] != texts[1][OPENING_CHARS:]:
            relation = "related"  # What was not read may disagree.
        if relation:
            found.append((position, relation))
    return found


def model_inputs(found: PairFeatures, cosine: float | None) -> dict[str, float]:
    return found._asdict() | {"bias": 1} | ({} if cosine is None else {"cosine": cosine})


def classify(found: PairFeatures, cosine: float | None, weights: Weights) -> Verdict:
    features, models = model_inputs(found, cosine), weights["words" if cosine is None else "hybrid"]

    def log_odds(question: str) -> float:
        return sum(weight * features[name] for name, weight in models[question].items())

    differs = surely_differs(found) or log_odds("conflict") > 0
    score = 1 / (1 + math.exp(-log_odds("close")))
    is_parallel = found.same_opening and found.unshared and found.phrasing > 0.5
    templated = (found.substitution or found.other_row or is_parallel) and not found.swap
    denies = found.denial > 0.4
    pair_type: PairType = "conflict" if differs else "duplicate"
    return Verdict(pair_type, score, denies, bool(templated) and not denies)


def surely_differs(found: PairFeatures) -> bool:
    """Return whether a pair must never be offered as a duplicate, whatever the weights say."""
    return bool(
        found.denial
        or found.other_values
        or found.other_owner
        or found.firm_substitution
        or found.exact_substitution
        or found.firm_change
        or found.swap > 0.9
        or found.opposites > 0.8
    )


@cache
def _shipped_weights() -> Weights:
    return json.loads(SHIPPED_WEIGHTS.read_bytes())
