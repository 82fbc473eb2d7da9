"""Idempotency: a repeated request gets its first result, and changes nothing."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from accounts.access import Grant
from memory.digests import digest
from memory.models import Card, Receipt, State
from memory.queries.lookups import forgotten
from memory.services.card_rows import load_receipts
from memory.services.transaction import Write
from memsea.core import cards
from memsea.core.cards import MAX_KEY_CHARS
from memsea.core.errors import Conflict, InvalidInput
from memsea.core.parsing import check_storable


class WriteResult(NamedTuple):
    card: cards.Card | cards.Tombstone
    outcome: str
    redactions: list[cards.Redaction]


class IdempotentRequest(NamedTuple):
    """Digests of an idempotency key and of the request that was sent with it."""

    key: str
    fingerprint: str


def idempotent_request(
    grant: Grant, key: Any, *request: Any, position: int = 0
) -> IdempotentRequest | None:
    """Pair a key with its request. A `key` that is None or already paired is returned as it is.

    `request` must be redacted already, or its fingerprint would let a secret be guessed.
    """
    if key is None or isinstance(key, IdempotentRequest):
        return key
    if not isinstance(key, str) or not 0 < len(key) <= MAX_KEY_CHARS:
        cause = f"expected a string of 1 to {MAX_KEY_CHARS} characters"
        raise InvalidInput.of_field("idempotency_key", cause)
    check_storable(key, "idempotency_key")
    return IdempotentRequest(digest(grant.actor.key, key, position), digest(*request))


class Receipts:
    """Replays and records the results of one transaction's idempotent requests."""

    def __init__(self, write: Write, requests: Iterable[IdempotentRequest | None]):
        self._write = write
        self._by_key: dict[str, Receipt] = {}
        if keys := [request.key for request in requests if request]:
            stored = load_receipts(write.store, keys)
            loaded = write.load("pk", (receipt.card_id for receipt in stored))
            card_by_pk = {card.pk: card for card in loaded}
            for receipt in stored:
                receipt.card = card_by_pk[receipt.card_id]
                self._by_key[receipt.key] = receipt

    def check(self, request: IdempotentRequest | None) -> Receipt | None:
        receipt = self._by_key.get(request.key) if request else None
        # A forget erases fingerprints, since they derive from the text.
        if request and receipt and receipt.fingerprint not in (request.fingerprint, ""):
            message = "This idempotency key was used for a different request."
            raise Conflict(message, code="idempotency_conflict")
        return receipt

    def replay(
        self, request: IdempotentRequest | None, redactions: list[cards.Redaction]
    ) -> WriteResult | None:
        if (receipt := self.check(request)) is None:
            return None
        card, project = receipt.card, self._write.grant.project
        if card.state == State.FORGOTTEN:
            if receipt.outcome != "forgotten":
                raise forgotten(card, project)
            return WriteResult(card.as_tombstone(project), receipt.outcome, [])
        revision = self._write.revision_of(card, receipt.version)
        return WriteResult(card.as_data(project, revision), receipt.outcome, redactions)

    def record(
        self,
        request: IdempotentRequest | None,
        card: Card,
        outcome: str,
        redactions: list[cards.Redaction],
    ) -> WriteResult:
        if request:
            receipt = self._by_key[request.key] = Receipt(
                store=self._write.store,
                key=request.key,
                fingerprint=request.fingerprint,
                card=card,
                version=card.version,
                outcome=outcome,
            )
            self._write.new_receipts.append(receipt)
        shown = card.as_data_or_tombstone(self._write.grant.project)
        return WriteResult(shown, outcome, redactions)
