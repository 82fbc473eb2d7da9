"""What a card will look like once a queued write has landed."""

from datetime import UTC, datetime

from memsea.client.store.outbox import Operation, Touch
from memsea.core.types import Json

BLANK_CARD: Json = {
    "text": "",
    "title": "",
    "kind": "fact",
    "tags": [],
    "sources": [],
    "pinned": False,
    "thread": "",
    "occurred_at": None,
    "expires_at": None,
}
CONTENT_FIELDS = tuple(BLANK_CARD)


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def epoch_seconds(moment: str | None) -> float | None:
    if moment is None:
        return None
    parsed = datetime.fromisoformat(moment)
    return parsed.replace(tzinfo=parsed.tzinfo or datetime.now().astimezone().tzinfo).timestamp()


def is_tombstone(card: Json | None) -> bool:
    return card is not None and card["state"] == "forgotten"


def content_of(card: Json) -> Json:
    return {name: card[name] for name in CONTENT_FIELDS if name in card}


def changes_of(operation: Operation, card_id: str, card: Json | None) -> Json:
    if card_id != operation.card_id:
        return {"state": "superseded", "superseded_by": operation.card_id}
    match operation.kind:
        case "archive":
            return {"state": "archived"}
        case "restore":
            expiry = epoch_seconds(card["expires_at"]) if card else None
            revived = {"expires_at": None} if expiry and expiry <= operation.queued_at else {}
            return {"state": "active", "superseded_by": None} | revived
        case "forget":
            return {"state": "forgotten"}
    return content_of(operation.fields)


def apply(operation: Operation, touch: Touch, card: Json | None, author: str) -> Json:
    """Fields that are unknown, because the replica lacks the card, come out blank."""
    from memsea.core.cards import (
        same_text_and_title,  # slow to import, and most hooks do without it
    )

    when = iso_time(operation.queued_at)
    names = {"id": touch.card_id, "project": operation.project, "version": touch.shown}
    stamp = {"author": author, "updated_at": when}
    if card and (is_tombstone(card) or operation.is_optional):
        return card
    if operation.kind == "forget":
        return names | stamp | {"state": "forgotten"}
    before = card or BLANK_CARD | {
        "state": "active",
        "superseded_by": None,
        "occurred_at": when,
        "created_at": when,
    }
    after = before | changes_of(operation, touch.card_id, card)
    if card and same_text_and_title(card, after):
        stamp["author"] = card["author"]
    return after | names | stamp | {"via": operation.via}
