"""Lets one card stand for another, in a way that can be undone."""

from itertools import takewhile
from typing import Any

from memory import facets
from memory.models import Card, Proposal, State
from memory.services.transaction import Write
from memsea.core.cards import united

_LISTS = ("tags", "sources")


def replace(write: Write, dropped: Card, kept: Card, *, is_merge: bool) -> int | None:
    """A merge hands over tags and sources, and any replacement a pin.

    Returns the version in which the kept card took them, if it did.
    """
    handed = dropped.current.content() if is_merge else {"pinned": dropped.pinned}
    has_absorbed = write.revise(kept, "absorb", **united(kept.current.content(), handed))
    write.supersede(dropped, by=kept, action="merge" if is_merge else "supersede")
    return kept.version if has_absorbed else None


def bring_back(write: Write, card: Card) -> bool:
    """Return a card to recall, and undo the decision that took it out, if one did."""
    is_superseded = card.state == State.SUPERSEDED
    action = "unmerge" if is_superseded and is_merged(card) else "restore"
    expires_at = card.expires_at if card.expires_at and card.expires_at > write.now else None
    changed = write.revise(
        card, action, state=State.ACTIVE.value, superseded_by=None, expires_at=expires_at
    )
    applied = Proposal.objects.filter(dropped=card, status=Proposal.Status.APPLIED)
    if is_superseded and (proposal := applied.last()):
        _take_back(write, proposal)
        write.flush()  # or the card's return would outdate the dismissal
        applied.update(
            status=Proposal.Status.DISMISSED,
            decision="keep_both",
            decided_by=write.grant.actor.name,
            dropped=None,
            updated_at=write.now,
        )
    return changed


def is_merged(card: Card) -> bool:
    """Whether a merge, rather than a correction, made the card superseded."""
    if card.current.action in ("merge", "supersede"):
        return card.current.action == "merge"
    history = card.revisions.order_by("-version").values_list("state", "action")
    since_superseded = takewhile(lambda version: version[0] == State.SUPERSEDED, history)
    return any(action == "merge" for _, action in since_superseded)


def copies_merged_into(write: Write, card: Card) -> list[Card]:
    """Copies of copies too, each after the card that it went into."""
    found = {card.key: card}
    unvisited = [card]
    while unvisited:
        successor = unvisited.pop().key
        for each in write.load("pk", facets.having(write.store, "successor", successor)):
            is_new = each.key not in found and each.current.superseded_by == successor
            if is_new and is_merged(each):
                found[each.key] = each
                unvisited.append(each)
    return list(found.values())[1:]


def _take_back(write: Write, proposal: Proposal) -> None:
    """What the kept card has gained since, or owes to another copy too, stays."""
    kept_pk = proposal.first_id if proposal.dropped_id == proposal.second_id else proposal.second_id
    (kept,) = write.load("pk", [kept_pk])
    if proposal.absorbed_in is None or kept.state == State.FORGOTTEN:
        return
    before, after = (
        write.revision_of(kept, proposal.absorbed_in + step).content() for step in (-1, 0)
    )
    others = [copy.current.content() for copy in copies_merged_into(write, kept)]
    changes: dict[str, Any] = {}
    for field in _LISTS:
        owed = set(after[field]).difference(before[field], *(other[field] for other in others))
        changes[field] = [item for item in getattr(kept.current, field) if item not in owed]
    if after["pinned"] and not any(each["pinned"] for each in [before, *others]):
        changes["pinned"] = False
    write.revise(kept, "edit", **changes)
