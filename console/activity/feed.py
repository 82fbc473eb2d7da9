"""Reads the activity feed: cards by their latest change, each with the changes just before it."""

from typing import NamedTuple

from django.db.models import Count, Q
from django.db.models.functions import Left

from memory.labels import ACTION_LABELS
from memory.models import Card, Revision, State, Store

PAGE_CARDS = 25
EARLIER_CHANGES = 2
PREFIX_CHARS = 200


class Entry(NamedTuple):
    key: str
    kind: str
    # Empty once the card is forgotten or moved.
    summary: str
    changes: list[dict]  # newest first
    unlisted_changes: int


class Page(NamedTuple):
    entries: list[Entry]
    older: int | None


def read_page(store: Store, before: int | None) -> Page:
    rows = Card.objects.filter(store=store.pk).order_by("-change")
    if before is not None:
        rows = rows.filter(change__lt=before)
    fields = "pk", "key", "kind", "state", "version", "change", "current__title"
    opening = Left("current__text", PREFIX_CHARS)
    cards = list(rows.values(*fields, opening=opening)[: PAGE_CARDS + 1])
    shown = cards[:PAGE_CARDS]

    changes: dict[int, list[dict]] = {card["pk"]: [] for card in shown}
    recent = Q(pk__in=[])
    for card in shown:
        recent |= Q(card=card["pk"], version__gte=card["version"] - EARLIER_CHANGES)
    revisions = Revision.objects.filter(recent).order_by("-version")
    for change in revisions.values("card", "action", "author", "changed_by", "via", "updated_at"):
        label = ACTION_LABELS.get(change["action"], change["action"])
        actor = change["changed_by"] or change["author"]
        changes[change["card"]].append(change | {"label": label, "actor": actor})

    # Counted, since an imported card may lack some of its versions.
    stored = Revision.objects.filter(card__in=list(changes)).values_list("card")
    totals = dict(stored.annotate(Count("version")))
    entries = [
        Entry(
            card["key"],
            card["kind"],
            "" if card["state"] == State.FORGOTTEN else card["current__title"] or card["opening"],
            changes[card["pk"]],
            totals[card["pk"]] - len(changes[card["pk"]]),
        )
        for card in shown
    ]
    return Page(entries, shown[-1]["change"] if len(cards) > PAGE_CARDS else None)
