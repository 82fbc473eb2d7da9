"""Queues many cards whose ids derive from their input, so that queuing them again adds nothing."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from memsea.client.account import Account
from memsea.client.store import projection
from memsea.client.store.outbox import Touch
from memsea.client.store.replica import Replica
from memsea.core.cards import NewCard, forgotten_error, mask_secrets, parse_card
from memsea.core.errors import InvalidInput, MemseaError, Unavailable
from memsea.core.names import check_name
from memsea.core.types import Json

CONFIRM_SECONDS = 1


class Queued(NamedTuple):
    id: str
    is_new: bool  # as far as the replica knows
    is_redacted: bool


def queue_new(
    account: Account, project: str, cards: Iterable[Json], via: str, dry_run: bool, queued_at: float
) -> list[Queued | MemseaError]:
    check_name(project, "project")
    drafts = [_draft(card) for card in cards]
    with suppress(MemseaError):
        account.confirm(time.monotonic() + CONFIRM_SECONDS)
    replica = account.replica
    if replica.database.problem and not dry_run:
        message = f"Nothing can be queued in {replica.database.path}: {replica.database.problem}"
        raise Unavailable(message, code="local_storage")
    with replica.database.transaction(durable=True):
        return [
            _queue(replica, project, draft, via, dry_run, queued_at)
            if isinstance(draft, dict)
            else draft
            for draft in drafts
        ]


def _draft(given: Json) -> Json | MemseaError:
    try:
        card, _ = mask_secrets(parse_card(given | {"if_absent": True}, NewCard))
    except MemseaError as error:
        return error
    if not card.id or card.supersedes:
        return InvalidInput.of_field("id", "is required, and such a card can supersede nothing")
    return msgspec.to_builtins(card)


def _queue(
    replica: Replica, project: str, fields: Json, via: str, dry_run: bool, queued_at: float
) -> Queued | MemseaError:
    card_id = fields["id"]
    known = replica.card(project, card_id)
    if known and projection.is_tombstone(known):
        return forgotten_error(card_id, moved=known.get("moved", False))
    is_new = not (known or replica.outbox.touching(project, card_id))
    if is_new and not dry_run:
        replica.outbox.add(
            project, "create", fields, [Touch(card_id)], via=via, queued_at=queued_at
        )
        replica.refresh(project, [card_id])
    return Queued(card_id, is_new, bool(fields.get("masked")))
