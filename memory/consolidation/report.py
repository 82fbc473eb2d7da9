"""What a run did, or on a dry run would do."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from memory.models import Proposal

LISTED_PAIRS = 100

Outcome = Literal["merged", "duplicate", "conflict"]


class ReportedPair(Struct):
    outcome: Outcome
    cards: Annotated[list[str], Meta(description="Two ids, the newer first.")]
    score: float


class Report(Struct, kw_only=True):
    examined: Annotated[int, Meta(description="Cards that were new or changed.")] = 0
    merged: int = 0
    proposed: int = 0
    expired: Annotated[int, Meta(description="Expired cards that were archived.")] = 0
    pairs: Annotated[list[ReportedPair], Meta(description="The first 100 of each kind.")] = []

    def add(self, outcome: Outcome, proposal: Proposal) -> None:
        if outcome == "merged":
            self.merged += 1
        else:
            self.proposed += 1
        if (self.merged if outcome == "merged" else self.proposed) <= LISTED_PAIRS:
            keys = [card.key for card in proposal.newer_first]
            self.pairs.append(ReportedPair(outcome, keys, round(proposal.score, 3)))
