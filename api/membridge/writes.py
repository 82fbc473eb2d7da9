"""MemBridge's writes. Its clients count on each one adding exactly one to the version."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from typing import Any

from django.db.models import Q

from accounts.access import Actor, Grant, authorize
from api.membridge.models import Spelling
from api.membridge.reads import card_ids
from api.membridge.records import Record, record, spelling_of
from infra.db.deadlocks import retry_on_deadlock
from memory.digests import digest
from memory.models import Card, Receipt, State
from memory.queries.lookups import forgotten
from memory.services.receipts import IdempotentRequest, Receipts
from memory.services.transaction import Write, writing
from memory.services.update import erase_with_copies
from memsea.core.cards import CardEdit, parse_card
from memsea.core.errors import Conflict, NotFound
from memsea.core.membridge.mapping import changes_to, content_of, mask_content, with_text_fields
from memsea.core.membridge.requests import Draft, Forget, Put

BLANK_FIELDS: dict[str, Any] = {"tags": [], "thread": "", "pinned": False}


@retry_on_deadlock
def put(actor: Actor, request: Put) -> Record:
    draft, expected = request.memory, request.expected_version
    draft.check_lengths()
    grant = authorize(actor, draft.project)
    safe = with_text_fields(draft, mask_content(content_of(draft, UTC))[0])
    key = operation_key(actor.name, request.operation_id)
    operation = IdempotentRequest(key, fingerprint(safe, expected))
    with _writing(grant, operation, expected) as write:
        card = _find_card(write, draft.id)
        if card and (version := _replayed_version(write, operation, card)):
            if card.state == State.FORGOTTEN:
                raise forgotten(card, draft.project)
            revision = write.revision_of(card, version)
            spelling = Spelling.objects.filter(card=card, version=version).first()
            return record(card, revision, spelling, draft.project, write.store.zone)
        _refuse_used_operation(actor, operation)
        card = _save(write, card, draft, expected)
        Receipts(write, []).record(operation, card, "updated" if expected else "created", [])
        write.flush()  # a new card has no row to refer to until then
        (spelling := spelling_of(card.current, draft)).save()
        return record(card, card.current, spelling, draft.project, write.store.zone)


@retry_on_deadlock
def forget(actor: Actor, request: Forget) -> Record:
    grant, expected = authorize(actor, request.project), request.expected_version
    key = operation_key(actor.name, request.operation_id)
    operation = IdempotentRequest(key, fingerprint(None, expected))
    with _writing(grant, operation, expected) as write:
        card = _find_card(write, request.id)
        is_gone = card and (card.state, card.version) == (State.FORGOTTEN, expected + 1)
        if not (card and is_gone and _replayed_version(write, operation, card)):
            _refuse_used_operation(actor, operation)
            if card is None or card.state == State.FORGOTTEN or card.version != expected:
                raise _version_conflict()
            erase_with_copies(write, card)
            Receipts(write, []).record(operation, card, "forgotten", [])
    return {"id": request.id, "version": expected + 1, "deleted": True}


def operation_key(agent: str, operation_id: str) -> str:
    """An operation's receipt key. It uses the agent's name, all that an import knows of it."""
    return digest("membridge", agent, operation_id)


def fingerprint(safe: Draft | None, expected_version: int) -> str:
    """A digest of a request. `safe` is the masked draft of a put, or None for a forget."""
    return digest(safe, expected_version)


@contextmanager
def _writing(grant: Grant, operation: IdempotentRequest, expected: int) -> Iterator[Write]:
    try:
        with writing(grant, may_create_project=expected == 0) as write:
            yield write
    except NotFound:  # the project has no cards
        _refuse_used_operation(grant.actor, operation)
        raise _version_conflict() from None


def _find_card(write: Write, uuid: str) -> Card | None:
    return next(iter(write.load("key", card_ids(write.store, [uuid]))), None)


def _replayed_version(write: Write, operation: IdempotentRequest, card: Card) -> int | None:
    receipt = Receipts(write, [operation]).check(operation)
    return receipt.version if receipt and receipt.card_id == card.pk else None


def _refuse_used_operation(actor: Actor, operation: IdempotentRequest) -> None:
    """Refuses an operation id that the agent has used, in any project."""
    if Receipt.objects.filter(
        Q(store__project__owner=None) | Q(store__project__owner=actor.member_id),
        store__project__namespace=actor.namespace_id,
        key=operation.key,
    ).exists():
        raise Conflict("This operation id was used before.", code="idempotency_conflict")


def _save(write: Write, card: Card | None, draft: Draft, expected: int) -> Card:
    if card is None and not expected:
        content = _checked(write, content_of(draft, write.store.zone))
        (key,) = card_ids(write.store, [draft.id])
        return write.create(key, **BLANK_FIELDS | {"occurred_at": write.now} | content)
    # A put to an archived or superseded card could not be read back.
    if card is None or card.state != State.ACTIVE or card.version != expected:
        raise _version_conflict()
    changes = changes_to(card.as_data(draft.project), draft, write.store.zone)
    if not write.revise(card, "edit", **_checked(write, changes, card.current.content())):
        write.record(card, "edit")
    return card


def _checked(write: Write, content: dict[str, Any], current: Record | None = None) -> Record:
    safe, fields_with_secrets = mask_content(content, current)
    write.enforce_secret_policy(fields_with_secrets)
    parse_card(safe | {"expected_version": 0}, CardEdit)
    return safe


def _version_conflict() -> Conflict:
    return Conflict("The card is not at that version.", code="version_conflict")
