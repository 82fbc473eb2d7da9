"""Changes one existing card: edit, archive, restore and forget."""

from collections.abc import Callable, Mapping
from typing import Any

from django.db import transaction
from msgspec import UNSET

from accounts.access import Grant
from infra.db.deadlocks import retry_on_deadlock
from memory.models import Card, Receipt, Revision, State
from memory.services import erasure, merging
from memory.services.receipts import IdempotentRequest, Receipts, WriteResult, idempotent_request
from memory.services.transaction import Write, writing
from memory.stores import read_store
from memsea.core.cards import EMPTY_TEXT_FIELDS, CardEdit, Redaction, mask_secrets, parse_card
from memsea.core.errors import InvalidInput


def edit_card(
    grant: Grant, key: str, data: Any, *, idempotency_key: str | IdempotentRequest | None = None
) -> WriteResult:
    grant.require_write()
    given = parse_card(data, CardEdit)
    edit, redactions = mask_secrets(given, _previous_title_and_text(grant, key, given))

    def apply(write: Write) -> tuple[Card, str]:
        write.enforce_secret_policy(edit.masked)
        card = write.expect(key, edit.expected_version)
        if data.get("state", card.state) != card.state:
            raise InvalidInput.of_field("state", "is read-only; archive or restore the card")
        changes = edit.changes()
        for field in changes.keys() & {"occurred_at", "expires_at"}:
            changes[field] = write.in_utc(changes[field])
        write.load("key", (old.id for old in edit.supersedes))
        replaced = write.expect_replaceable(edit.supersedes)
        if replaced and (card in replaced or card.state != State.ACTIVE):
            raise InvalidInput.of_field("supersedes", "only an active card can replace other ones")
        if any(old.pinned for old in replaced):
            changes.setdefault("pinned", True)
        changed = write.revise(card, "edit", **changes)
        for old in replaced:
            write.supersede(old, by=card)
        return card, "updated" if changed or replaced else "unchanged"

    request = idempotent_request(grant, idempotency_key, "edit", key, edit)
    return _change(grant, key, request, apply, redactions)


def _previous_title_and_text(grant: Grant, key: str, edit: CardEdit) -> Mapping[str, Any] | None:
    """Return the title and text that an edit starts from, if it sets only one of them.

    They are those of the expected version, so that a retry is masked as the first attempt was.
    """
    if (edit.title is UNSET) == (edit.text is UNSET):
        return None
    revisions = Revision.objects.filter(
        card__store_id=read_store(grant).pk, card__key=key, version=edit.expected_version
    )
    return revisions.values("title", "text").first()


def archive_card(
    grant: Grant,
    key: str,
    *,
    expected_version: int | None = None,
    idempotency_key: str | None = None,
) -> WriteResult:
    def apply(write: Write) -> tuple[Card, str]:
        card = write.expect(key, expected_version)
        write.refuse_if_superseded(card)
        changed = write.revise(card, "archive", state=State.ARCHIVED.value)
        return card, "archived" if changed else "unchanged"

    request = idempotent_request(grant, idempotency_key, "archive", key, expected_version)
    return _change(grant, key, request, apply, [])


def restore_card(
    grant: Grant,
    key: str,
    *,
    expected_version: int | None = None,
    idempotency_key: str | None = None,
) -> WriteResult:
    """Bring back a card that was archived, superseded or merged, or has expired."""

    def apply(write: Write) -> tuple[Card, str]:
        card = write.expect(key, expected_version)
        return card, "restored" if merging.reactivate(write, card) else "unchanged"

    request = idempotent_request(grant, idempotency_key, "restore", key, expected_version)
    return _change(grant, key, request, apply, [])


def forget_card(
    grant: Grant,
    key: str,
    *,
    expected_version: int,
    idempotency_key: str | IdempotentRequest | None = None,
) -> WriteResult:
    """Erase a card's text for good, and leave a tombstone that keeps its id from reuse."""

    def apply(write: Write) -> tuple[Card, str]:
        card = write.cards.get(key)
        if card is None or card.state != State.FORGOTTEN:
            card = write.expect(key, expected_version)
            erase_with_copies(write, card)
        return card, "forgotten"

    request = idempotent_request(grant, idempotency_key, "forget", key, expected_version)
    return _change(grant, key, request, apply, [])


def erase_with_copies(write: Write, card: Card) -> None:
    for each in [card, *merging.copies_merged_into(write, card)]:
        erase(write, each, "forget")


def erase(write: Write, card: Card, action: str) -> None:
    erasure.overwrite_revisions(card)
    Receipt.objects.filter(card=card).update(fingerprint="")
    write.revise(card, action, state=State.FORGOTTEN.value, pinned=False, **EMPTY_TEXT_FIELDS)
    transaction.on_commit(erasure.purge_wal)


@retry_on_deadlock
def _change(
    grant: Grant,
    key: str,
    request: IdempotentRequest | None,
    apply: Callable[[Write], tuple[Card, str]],
    redactions: list[Redaction],
) -> WriteResult:
    with writing(grant) as write:
        receipts = Receipts(write, [request])
        if replayed := receipts.replay(request, redactions):
            return replayed
        write.load("key", [key])
        card, outcome = apply(write)
        return receipts.record(request, card, outcome, redactions)
