"""Carries out what a person or an agent decides of a proposal."""

from typing import Annotated, Literal

from django.utils.translation import gettext as _
from msgspec import Meta

from accounts.access import Grant
from memory.models import Proposal
from memory.services import merging
from memory.services.transaction import writing
from memsea.core.cards import Version
from memsea.core.errors import Conflict, NotFound
from memsea.core.parsing import Request


class Decision(Request):
    decision: Literal["merge", "keep_newer", "keep_older", "keep_both"]
    versions: Annotated[
        list[Version] | None, Meta(description="Those you saw, to refuse any later change.")
    ] = None


def decide(grant: Grant, proposal_id: int, decided: Decision) -> Proposal:
    """A merge keeps the newer card's words. Restoring the other card undoes any decision."""
    with writing(grant) as write:
        proposal = Proposal.objects.filter(store=write.store, pk=proposal_id).first()
        if proposal is None:
            raise NotFound(_("There is no such proposal."))
        cards = write.load("pk", [proposal.first_id, proposal.second_id])
        proposal.first, proposal.second = sorted(cards, key=lambda card: card.pk)
        newer, older = proposal.newer_first
        if proposal.status in (Proposal.Status.APPLIED, Proposal.Status.DISMISSED):
            if proposal.decision == decided.decision:
                return proposal
            if proposal.status == Proposal.Status.APPLIED:
                raise Conflict(_("This pair has been decided already."), code="already_decided")
        if (
            proposal.status == Proposal.Status.OUTDATED
            or not all(card.in_recall(write.now) for card in cards)
            or decided.versions not in (None, [newer.version, older.version])
        ):
            message = _("One of these cards has changed, so nothing was done.")
            raise Conflict(message, code="proposal_outdated")

        proposal.status = Proposal.Status.DISMISSED
        if decided.decision != "keep_both":
            kept, dropped = (older, newer) if decided.decision == "keep_older" else (newer, older)
            is_merge = decided.decision == "merge"
            proposal.absorbed_in = merging.replace(write, dropped, kept, is_merge=is_merge)
            proposal.status, proposal.dropped = Proposal.Status.APPLIED, dropped
        proposal.decision, proposal.decided_by = decided.decision, grant.actor.name
        proposal.updated_at = write.now
        proposal.save()
    return proposal
