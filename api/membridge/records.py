"""Converts cards to the records that MemBridge's clients read."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

import msgspec

from api.membridge.models import Spelling
from memory.models import Card, Revision
from memsea.core.membridge.mapping import agent_of, draft_of
from memsea.core.membridge.requests import Draft

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)

Record = dict[str, Any]

_DATE_COLUMNS = {"evidenceDate": "occurred_at", "expiresAt": "expires_at"}


def records(cards: Sequence[Card], project: str, zone: tzinfo) -> list[Record]:
    spellings = Spelling.objects.filter(card__in=cards).order_by("version")
    versions = {card.pk: card.version for card in cards}
    latest = {each.card_id: each for each in spellings if each.version <= versions[each.card_id]}
    return [record(card, card.current, latest.get(card.pk), project, zone) for card in cards]


def record(
    card: Card, revision: Revision, spelling: Spelling | None, project: str, zone: tzinfo
) -> Record:
    fields = msgspec.to_builtins(draft_of(card.as_data(project, revision), zone))
    for name, time in _DATE_COLUMNS.items():
        if spelling and getattr(spelling, time) == getattr(revision, time):
            fields.pop(name, None)
            fields |= {name: spelling.dates[name]} if name in spelling.dates else {}
    is_put = spelling and spelling.version == revision.version
    return fields | {
        "agent": agent_of(revision.actor if is_put else revision.author),
        "version": revision.version,
        "createdAt": (card.created_at - EPOCH) // MILLISECOND,
        "updatedAt": (revision.updated_at - EPOCH) // MILLISECOND,
    }


def spelling_of(revision: Revision, draft: Draft) -> Spelling:
    given = msgspec.to_builtins(draft)
    return Spelling(
        card=revision.card,
        version=revision.version,
        dates={name: given[name] for name in _DATE_COLUMNS if name in given},
        occurred_at=revision.occurred_at,
        expires_at=revision.expires_at,
    )
