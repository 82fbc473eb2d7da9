"""Lets one card stand for another, in a way that can be undone."""

from itertools import takewhile

from memory import facets
from memory.models import Card, Proposal, Revision, State
from memory.services.transaction import Write
from memsea.core.cards import merge_metadata

# A tag, a source or a pin, as a field and a value.
_Asset = tuple[str, str]
_LISTS = ("tags", "sources")
_PIN = ("pinned", "")


def replace(write: Write, dropped: Card, kept: Card, *, is_merge: bool) -> None:
    """A merge hands over tags and sources, and any replacement a pin."""
    handed = dropped.current.content() if is_merge else {"pinned": dropped.pinned}
    write.revise(kept, "absorb", **merge_metadata(kept.current.content(), handed))
    write.supersede(dropped, by=kept, action="merge" if is_merge else "supersede")


def bring_back(write: Write, card: Card) -> bool:
    """Return a card to recall, and undo the decision that took it out, if one did."""
    is_superseded, successor = card.state == State.SUPERSEDED, card.current.superseded_by
    handed = _handed_by(card) if is_superseded else set()
    action = "unmerge" if is_superseded and is_merged(card) else "restore"
    expires_at = card.expires_at if card.expires_at and card.expires_at > write.now else None
    changed = write.revise(
        card, action, state=State.ACTIVE.value, superseded_by=None, expires_at=expires_at
    )
    if is_superseded:
        _take_back(write, successor, handed)
        write.flush()  # or the card's return would outdate the dismissal
        Proposal.objects.filter(dropped=card, status=Proposal.Status.APPLIED).update(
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
        for each in _replaced_by(write, unvisited.pop()):
            if each.key not in found and is_merged(each):
                found[each.key] = each
                unvisited.append(each)
    return list(found.values())[1:]


def _replaced_by(write: Write, card: Card) -> list[Card]:
    likely = write.load("pk", facets.having(write.store, "successor", card.key))
    return [each for each in likely if each.current.superseded_by == card.key]


def _take_back(write: Write, key: str | None, owed: set[_Asset]) -> None:
    """From each card that it was handed on to. What a card owes to another one too stays."""
    while key and owed and (found := write.load("key", [key])):
        (kept,) = found
        if kept.state == State.FORGOTTEN:
            return
        owed &= _gained_by(kept)
        owed = owed.difference(*map(_handed_by, _replaced_by(write, kept)))
        left = {
            field: [item for item in getattr(kept.current, field) if (field, item) not in owed]
            for field in _LISTS
        }
        write.revise(kept, "edit", pinned=kept.pinned and _PIN not in owed, **left)
        key = kept.current.superseded_by


def _gained_by(card: Card) -> set[_Asset]:
    """What it took over from other cards, and has held ever since."""
    gained: set[_Asset] = set()
    before: set[_Asset] = set()
    for revision in card.revisions.order_by("version").only("action", "pinned", *_LISTS, "card"):
        held = _assets_of(revision)
        gained = gained & held | (held - before if revision.action == "absorb" else set())
        before = held
    return gained & _assets_of(card.current)


def _handed_by(card: Card) -> set[_Asset]:
    assets = _assets_of(card.current)
    return assets if is_merged(card) else assets & {_PIN}


def _assets_of(revision: Revision) -> set[_Asset]:
    listed = {(field, item) for field in _LISTS for item in getattr(revision, field)}
    return listed | {_PIN} if revision.pinned else listed
