"""Saves new cards, one or many in a transaction."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from django.utils import timezone
from msgspec import structs

from accounts.access import Grant
from infra.db.deadlocks import retry_on_deadlock
from infra.yielding import yield_to_requests
from memory.digests import content_digest
from memory.models import Card
from memory.services.receipts import IdempotentRequest, Receipts, WriteResult, idempotent_request
from memory.services.transaction import Write, writing
from memsea.core.card_content import CONTENT_FIELDS
from memsea.core.cards import BulkCard, NewCard, Redaction, mask_secrets, merge_metadata, parse_card
from memsea.core.errors import MemseaError
from memsea.core.names import new_card_id
from memsea.core.parsing import in_utc

# Below this, a difference between two clocks may be only the request's time on the way.
CLOCK_TOLERANCE = timedelta(minutes=1)
# A longer wait means that the client's clock was set meanwhile.
MAX_QUEUED_AGE = timedelta(days=3650)


class _Draft(NamedTuple):
    card: NewCard
    redactions: list[Redaction]
    request: IdempotentRequest | None
    has_batch_key: bool = False
    id_if_new: bool = False


@retry_on_deadlock
def create_card(
    grant: Grant, data: Any, *, idempotency_key: str | IdempotentRequest | None = None
) -> WriteResult:
    grant.require_write()
    card, redactions = mask_secrets(parse_card(data, NewCard))
    request = idempotent_request(grant, idempotency_key, "create", card.for_idempotency())
    draft = _Draft(card, redactions, request)
    with writing(grant, may_create_project=True) as write:
        return _CardCreator(write, [draft]).save(draft)


@retry_on_deadlock
def create_cards(
    grant: Grant,
    items: Sequence[Any],
    *,
    idempotency_key: str | None = None,
    sent_at: datetime | None = None,
) -> list[WriteResult | MemseaError]:
    """Save each card that is valid. `sent_at` is the time by the clock that gave `queued_at`."""
    grant.require_write()
    clock_skew = in_utc(sent_at, UTC) - timezone.now() if sent_at else timedelta()

    def prepare(position: int, item: Any) -> _Draft | MemseaError:
        try:
            card, redactions = mask_secrets(parse_card(item, BulkCard))
            asked = "create", card.for_idempotency()
            request = idempotent_request(grant, card.idempotency_key, *asked) or idempotent_request(
                grant, idempotency_key, *asked, len(items), position=position
            )
            if card.queued_at and not card.occurred_at:
                card.occurred_at = _correct_clock_skew(card.queued_at, clock_skew)
            return _Draft(card, redactions, request, not card.idempotency_key, card.id_if_new)
        except MemseaError as error:
            return error

    prepared = [prepare(position, item) for position, item in enumerate(yield_to_requests(items))]
    drafts = [draft for draft in prepared if isinstance(draft, _Draft)]
    if not drafts:
        return [error for error in prepared if isinstance(error, MemseaError)]
    with writing(grant, may_create_project=True) as write:
        creator = _CardCreator(write, drafts)
        return [creator.save_or_error(item) for item in yield_to_requests(prepared)]


def _correct_clock_skew(queued_at: datetime, clock_skew: timedelta) -> datetime:
    """Correct a client's time by its clock's error."""
    now = timezone.now()
    age = now - in_utc(queued_at, UTC)
    if abs(clock_skew) > CLOCK_TOLERANCE:
        age += clock_skew
    return now - age if -CLOCK_TOLERANCE < age < MAX_QUEUED_AGE else now


class _CardCreator:
    def __init__(self, write: Write, drafts: Sequence[_Draft]):
        self.write = write
        self.receipts = Receipts(write, (draft.request for draft in drafts))
        for draft in drafts:
            if draft.has_batch_key:
                self.receipts.check(draft.request)
        new_cards = [draft.card for draft in drafts]
        superseded = [old.id for card in new_cards for old in card.supersedes]
        write.load("key", [*(card.id for card in new_cards if card.id), *superseded])
        self.by_content: dict[str, list[Card]] = {}
        digests = filter(None, map(self._duplicate_digest, drafts))
        for card in sorted(write.load("content_digest", digests), key=lambda card: card.pk):
            self.by_content.setdefault(card.content_digest, []).append(card)

    def save_or_error(self, draft: _Draft | MemseaError) -> WriteResult | MemseaError:
        try:
            return self.save(draft) if isinstance(draft, _Draft) else draft
        except MemseaError as error:
            return error

    def save(self, draft: _Draft) -> WriteResult:
        """Save one card. All checks precede the first change, so a refusal leaves nothing."""
        if replayed := self.receipts.replay(draft.request, draft.redactions):
            return replayed
        if draft.card.if_absent and draft.card.id in self.write.cards:
            existing = self.write.expect(draft.card.id, None)
            return self.receipts.record(draft.request, existing, "unchanged", [])
        self.write.enforce_secret_policy(draft.card.masked)
        duplicates = self.by_content.get(self._duplicate_digest(draft), [])
        if original := next((card for card in duplicates if card.is_live(self.write.now)), None):
            enriched = merge_metadata(original.current.content(), structs.asdict(draft.card))
            self.write.revise(original, "duplicate", **enriched)
            return self.receipts.record(draft.request, original, "duplicate", draft.redactions)
        card = self._insert(draft.card)
        self.by_content.setdefault(card.content_digest, []).append(card)
        return self.receipts.record(draft.request, card, "created", draft.redactions)

    def _duplicate_digest(self, draft: _Draft) -> str:
        new = draft.card
        if (new.id and not draft.id_if_new) or new.thread or new.supersedes:
            return ""
        return content_digest(new.text, new.title, new.kind, self.write.in_utc(new.expires_at))

    def _insert(self, new: NewCard) -> Card:
        write = self.write
        key = new.id or new_card_id()
        if key in write.cards:
            taken = write.expect(key, None)
            raise write.conflict(taken, f"The card '{key}' exists already.", code="id_taken")
        replaced = write.expect_replaceable(new.supersedes)

        content = {name: getattr(new, name) for name in CONTENT_FIELDS}
        if new.pinned is None:
            content["pinned"] = any(old.pinned for old in replaced)
        content["occurred_at"] = write.in_utc(new.occurred_at) or write.now
        content["expires_at"] = write.in_utc(new.expires_at)
        card = write.create(key, **content)
        for old in replaced:
            write.supersede(old, by=card)
        return card
