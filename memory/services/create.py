"""Saves new cards, one or many in a transaction."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import structs

from accounts.access import Grant
from memory.digests import content_digest
from memory.models import Card
from memory.search.courtesy import giving_way
from memory.services.receipts import Claim, Receipts, Written, claim
from memory.services.transaction import Write, writing
from memsea.core.cards import NewCard, Redaction, mask_secrets, parse_card, united
from memsea.core.errors import InvalidInput, MemseaError
from memsea.core.names import new_card_id
from memsea.core.parsing import as_object


class _Draft(NamedTuple):
    card: NewCard
    redactions: list[Redaction]
    claim: Claim | None
    claimed_by_batch: bool = False
    # Not part of the claim: a client sets it only on a first attempt, before it shows the id.
    id_if_new: bool = False


def create_card(grant: Grant, data: Any, *, idempotency_key: str | Claim | None = None) -> Written:
    grant.require_write()
    card, redactions = mask_secrets(parse_card(data, NewCard))
    draft = _Draft(card, redactions, claim(grant, idempotency_key, "create", card))
    with writing(grant, may_create_project=True) as write:
        return _Creation(write, [draft]).save(draft)


def create_cards(
    grant: Grant, items: Sequence[Any], *, idempotency_key: str | None = None
) -> list[Written | MemseaError]:
    """Each card stands or falls alone, and may carry its own `idempotency_key`."""
    grant.require_write()

    def prepare(position: int, item: Any) -> _Draft | MemseaError:
        try:
            fields = dict(as_object(item))
            own_key = fields.pop("idempotency_key", None)
            if not isinstance(id_if_new := fields.pop("id_if_new", False), bool):
                raise InvalidInput.of_field("id_if_new", "expected bool")
            card, redactions = mask_secrets(parse_card(fields, NewCard))
            asked = claim(grant, own_key, "create", card) or claim(
                grant, idempotency_key, "create", card, len(items), position=position
            )
            return _Draft(card, redactions, asked, own_key is None, id_if_new)
        except MemseaError as error:
            return error

    prepared = [prepare(position, item) for position, item in enumerate(giving_way(items))]
    drafts = [draft for draft in prepared if isinstance(draft, _Draft)]
    if not drafts:
        return [error for error in prepared if isinstance(error, MemseaError)]
    with writing(grant, may_create_project=True) as write:
        creation = _Creation(write, drafts)
        return [
            creation.attempt(item) if isinstance(item, _Draft) else item
            for item in giving_way(prepared)
        ]


class _Creation:
    def __init__(self, write: Write, drafts: Sequence[_Draft]):
        self.write = write
        self.receipts = Receipts(write, (draft.claim for draft in drafts))
        for draft in drafts:
            if draft.claimed_by_batch:
                self.receipts.check(draft.claim)
        new_cards = [draft.card for draft in drafts]
        superseded = [old.id for card in new_cards for old in card.supersedes]
        write.load("key", [*(card.id for card in new_cards if card.id), *superseded])
        self.by_content: dict[str, list[Card]] = {}
        digests = filter(None, map(self._duplicate_digest, drafts))
        for card in sorted(write.load("content_digest", digests), key=lambda card: card.pk):
            self.by_content.setdefault(card.content_digest, []).append(card)

    def attempt(self, draft: _Draft) -> Written | MemseaError:
        try:
            return self.save(draft)
        except MemseaError as error:
            return error

    def save(self, draft: _Draft) -> Written:
        """Every refusal comes before the first change, so a refused card leaves nothing behind."""
        if replayed := self.receipts.replay(draft.claim, draft.redactions):
            return replayed
        if draft.card.if_absent and draft.card.id in self.write.cards:
            return self.receipts.record(
                draft.claim, self.write.expect(draft.card.id, None), "unchanged", []
            )
        self.write.enforce_secret_policy(draft.card.masked)
        equals = self.by_content.get(self._duplicate_digest(draft), [])
        if original := next((card for card in equals if card.in_recall(self.write.now)), None):
            enriched = united(original.current.content(), structs.asdict(draft.card))
            self.write.revise(original, "duplicate", **enriched)
            return self.receipts.record(draft.claim, original, "duplicate", draft.redactions)
        card = self._insert(draft.card)
        self.by_content.setdefault(card.content_digest, []).append(card)
        return self.receipts.record(draft.claim, card, "created", draft.redactions)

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

        card = write.create(
            key,
            text=new.text,
            title=new.title,
            kind=new.kind,
            tags=new.tags,
            sources=new.sources,
            pinned=new.pinned,
            thread=new.thread,
            occurred_at=write.in_utc(new.occurred_at) or write.now,
            expires_at=write.in_utc(new.expires_at),
        )
        for old in replaced:
            write.supersede(old, by=card)
        return card
