"""Idempotency: a repeated request gets its first result, and changes nothing."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from accounts.access import Grant
from memory.digests import digest
from memory.errors import forgotten
from memory.models import Card, Receipt, State
from memory.services.card_rows import load_receipts
from memory.services.transaction import Write
from memsea.core import cards
from memsea.core.cards import MAX_KEY_CHARS
from memsea.core.errors import Conflict, InvalidInput
from memsea.core.parsing import check_storable


class Written(NamedTuple):
    card: cards.Card | cards.Tombstone
    outcome: str
    redactions: list[cards.Redaction]


class Claim(NamedTuple):
    """An idempotency key, and what was asked under it."""

    key: str
    fingerprint: str


def claim(grant: Grant, key: Any, *request: Any, position: int = 0) -> Claim | None:
    """`request` must be redacted already, or its fingerprint would let a secret be guessed.

    `key` may be a claim that the caller has made for a request of its own.
    """
    if key is None or isinstance(key, Claim):
        return key
    if not isinstance(key, str) or not 0 < len(key) <= MAX_KEY_CHARS:
        cause = f"expected a string of 1 to {MAX_KEY_CHARS} characters"
        raise InvalidInput.of_field("idempotency_key", cause)
    check_storable(key, "idempotency_key")
    return Claim(digest(grant.actor.key, key, position), digest(*request))


class Receipts:
    def __init__(self, write: Write, claims: Iterable[Claim | None]):
        self._write = write
        self._by_key: dict[str, Receipt] = {}
        if keys := [claim.key for claim in claims if claim]:
            stored = load_receipts(write.store, keys)
            loaded = write.load("pk", (receipt.card_id for receipt in stored))
            card_by_pk = {card.pk: card for card in loaded}
            for receipt in stored:
                receipt.card = card_by_pk[receipt.card_id]
                self._by_key[receipt.key] = receipt

    def check(self, claim: Claim | None) -> Receipt | None:
        receipt = self._by_key.get(claim.key) if claim else None
        # A forget erases fingerprints, since they derive from the text.
        if claim and receipt and receipt.fingerprint not in (claim.fingerprint, ""):
            raise Conflict(
                "This idempotency key was used for a different request.",
                code="idempotency_conflict",
            )
        return receipt

    def replay(self, claim: Claim | None, redactions: list[cards.Redaction]) -> Written | None:
        if (receipt := self.check(claim)) is None:
            return None
        card, project = receipt.card, self._write.grant.project
        if card.state == State.FORGOTTEN:
            if receipt.outcome != "forgotten":
                raise forgotten(card, project)
            return Written(card.as_tombstone(project), receipt.outcome, [])
        revision = self._write.revision_of(card, receipt.version)
        return Written(card.as_data(project, revision), receipt.outcome, redactions)

    def record(
        self, claim: Claim | None, card: Card, outcome: str, redactions: list[cards.Redaction]
    ) -> Written:
        if claim:
            receipt = self._by_key[claim.key] = Receipt(
                store=self._write.store,
                key=claim.key,
                fingerprint=claim.fingerprint,
                card=card,
                version=card.version,
                outcome=outcome,
            )
            self._write.new_receipts.append(receipt)
        return Written(card.as_data_or_tombstone(self._write.grant.project), outcome, redactions)
