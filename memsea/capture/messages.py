"""A chat message, the conversation that it is in, and the cards that it becomes."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any, NamedTuple

from msgspec import Struct

from memsea.core.errors import InvalidInput
from memsea.core.names import derived_id
from memsea.core.parsing import in_utc, parse_iso_datetime
from memsea.core.redaction import Redacted
from memsea.core.redaction.spans import has_mask
from memsea.core.types import Json

# Both are below a card's limits, since a mask can be longer than the secret.
PIECE_CHARS = 30_000
LABEL_CHARS = 500


class Conversation(Struct, omit_defaults=True):
    """The client, session and workspace seen so far. It is saved with the position."""

    client: str = ""
    session: str = ""
    workspace: str = ""


class Message(NamedTuple):
    key: str  # the same in every copy of the message
    role: str  # user or assistant
    content: Redacted
    timestamp: Any


def cards_of(message: Message, conversation: Conversation, origin: str) -> Iterator[Json]:
    sources = [source[-LABEL_CHARS:] for source in (origin, conversation.workspace) if source]
    shared = {
        "kind": "message",
        "title": message.role.capitalize(),
        "tags": [conversation.client, message.role],
        "thread": f"{conversation.client}/{conversation.session}"[:LABEL_CHARS],
        "sources": sources,
    } | _occurred_at(message.timestamp)
    for number, text in enumerate(_split_long_text(message.content.text)):
        card = {"id": derived_id(conversation.client, message.key, str(number)), "text": text}
        is_masked = message.content.kinds and has_mask(text)
        yield card | shared | ({"masked": ["text"]} if is_masked else {})


def _occurred_at(timestamp: Any) -> Json:
    try:
        moment = in_utc(parse_iso_datetime(str(timestamp), "timestamp"), UTC)
        return {"occurred_at": moment.isoformat()}
    except InvalidInput:
        return {}


def _split_long_text(text: str) -> Iterator[str]:
    """Yield card-sized pieces, cut after a paragraph, line, sentence or word where possible."""
    start = 0
    while start < len(text):
        end = start + PIECE_CHARS
        for gap in ("\n\n", "\n", "。", " ") if end < len(text) else ():
            if (found := text.rfind(gap, end - PIECE_CHARS // 2, end)) >= 0:
                end = found + len(gap)
                break
        if not (piece := text[start:end]).isspace():
            yield piece
        start = end
