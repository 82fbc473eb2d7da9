"""Carries out what a person or an agent decides of a proposal."""

from datetime import datetime
from typing import Annotated, Literal

from django.utils.translation import gettext as _
from msgspec import Meta

from accounts.access import SERVER_NAME, Grant
from infra.db.deadlocks import retry_on_deadlock
from memory.models import Proposal, State
from memory.services import merging
from memory.services.transaction import Write, writing
from memsea.core.cards import Version
from memsea.core.errors import Conflict, NotFound
from memsea.core.parsing import Request


class Decision(Request):
    decision: Literal["merge", "keep_newer", "keep_older", "keep_both"]
    versions: Annotated[
        list[Version] | None, Meta(description="Those you saw, to refuse any later change.")
    ] = None


@retry_on_deadlock
def decide(grant: Grant, proposal_id: int, decided: Decision) -> Proposal:
    """Apply a decision. A merge keeps the newer text. Restoring the other card undoes it."""
    with writing(grant) as write:
        proposal = _load(write, proposal_id)
        newer, older = cards = proposal.newer_first
        if proposal.status in Proposal.DECIDED:
            if proposal.decision == decided.decision:
                return proposal
            if proposal.status == Proposal.Status.APPLIED:
                raise Conflict(_("This pair has been decided already."), code="already_decided")
        if (
            proposal.status == Proposal.Status.OUTDATED
            or not all(card.is_live(write.now) for card in cards)
            or decided.versions not in (None, [newer.version, older.version])
        ):
            message = _("One of these cards has changed, so nothing was done.")
            raise Conflict(message, code="proposal_outdated")

        proposal.status = Proposal.Status.DISMISSED
        if decided.decision != "keep_both":
            kept, dropped = (older, newer) if decided.decision == "keep_older" else (newer, older)
            merging.replace(write, dropped, kept, is_merge=decided.decision == "merge")
            proposal.status, proposal.dropped = Proposal.Status.APPLIED, dropped
        proposal.decision, proposal.decided_by = decided.decision, grant.actor.name
        proposal.updated_at = write.now
        proposal.save()
    return proposal


@retry_on_deadlock
def undo(grant: Grant, proposal_id: int, decision: str) -> Proposal:
    """Take back the decision that the caller saw, and open the pair again if it still stands.

    An automatic merge was never open, so its pair is dismissed.
    """
    with writing(grant) as write:
        proposal = _load(write, proposal_id)
        cards = proposal.newer_first
        dropped = next((card for card in cards if card.pk == proposal.dropped_id), None)
        if proposal.status not in Proposal.DECIDED or proposal.decision != decision:
            raise Conflict(_("That decision no longer stands, so nothing was done."))
        if not can_undo(proposal, write.now):
            raise Conflict(_("One of these cards has changed, so nothing was done."))
        if dropped:
            has_changed = any(card.updated_at > proposal.updated_at for card in cards)
            merging.reactivate(write, dropped)
            are_live = all(card.is_live(write.now) for card in cards)
            if has_changed or not are_live or proposal.decided_by == SERVER_NAME:
                return _load(write, proposal_id)
        proposal.status, proposal.updated_at = Proposal.Status.OPEN, write.now
        proposal.decision = proposal.decided_by = ""
        proposal.dropped = None
        proposal.save()
    return proposal


def can_undo(proposal: Proposal, now: datetime) -> bool:
    cards = proposal.newer_first
    if proposal.status == Proposal.Status.APPLIED:
        return any(c.pk == proposal.dropped_id and c.state == State.SUPERSEDED for c in cards)
    return all(card.is_live(now) for card in cards)


def _load(write: Write, proposal_id: int) -> Proposal:
    proposal = Proposal.objects.filter(store=write.store, pk=proposal_id).first()
    if proposal is None:
        raise NotFound(_("There is no such proposal."))
    cards = write.load("pk", [proposal.first_id, proposal.second_id])
    proposal.first, proposal.second = sorted(cards, key=lambda card: card.pk)
    return proposal
