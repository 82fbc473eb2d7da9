"""Restores Review's decisions from an export. It changes no card: their own lines do that."""

from memory.models import Card, Proposal, State
from memory.queries.export import pair_digest
from memory.services.transaction import Write
from memsea.core.formats.records import DecisionRecord
from memsea.core.parsing import in_utc
from memsea.importers.entries import Summary


def import_decisions(
    write: Write, decisions: list[tuple[str, DecisionRecord]], summary: Summary
) -> None:
    """Add the decisions. A pair that already has a proposal keeps it, so an undo stands."""
    if not decisions:
        return
    named = write.load("key", (key for _, decided in decisions for key in decided.cards))
    proposed = Proposal.objects.filter(second__in=named)
    known: set[tuple[int, ...]] = set(proposed.values_list("first", "second"))
    rows = []
    for origin, decided in decisions:
        cards = [write.cards[key] for key in decided.cards if key in write.cards]
        pair = tuple(sorted(card.pk for card in cards))
        if pair in known:
            continue
        if len(cards) == 2 and _still_holds(decided, cards):
            known.add(pair)
            rows.append(_proposal(write, decided, cards))
        else:
            summary.note(origin, "a decision is left out, since its cards differ or are missing")
    Proposal.objects.bulk_create(rows)


def _still_holds(decided: DecisionRecord, cards: list[Card]) -> bool:
    is_out = (card.state != State.ACTIVE for card in cards if card.key == decided.dropped)
    return pair_digest(*cards) == decided.digest and all(is_out)


def _proposal(write: Write, decided: DecisionRecord, cards: list[Card]) -> Proposal:
    first, second = sorted(cards, key=lambda card: card.pk)
    row = Proposal(store=write.store, first=first, second=second, decision=decided.decision)
    row.type, row.score = decided.type, decided.score
    row.dropped = write.cards[decided.dropped] if decided.dropped else None
    row.status = Proposal.Status.APPLIED if row.dropped else Proposal.Status.DISMISSED
    row.decided_by, row.updated_at = write.grant.actor.name, write.now
    if write.grant.actor.is_owner:  # as for authors
        row.decided_by = decided.decided_by
        row.updated_at = in_utc(decided.updated_at, write.store.zone)
    return row
