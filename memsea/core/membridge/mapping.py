"""Converts between cards and MemBridge's records."""

import re
from collections.abc import Mapping
from datetime import tzinfo
from typing import Any

from msgspec import UNSET, structs

from memsea.core.cards import TEXT_LIMITS, Card, title_context
from memsea.core.errors import InvalidInput
from memsea.core.membridge.ids import uuid_of
from memsea.core.membridge.requests import Draft, Kind, parse_time
from memsea.core.membridge.text import LIMITS, shorten, trim, truncate
from memsea.core.parsing import in_utc
from memsea.core.redaction import redact
from memsea.core.text.clipping import utf16_length

SHOWN_KINDS: dict[str, Kind] = {"fact": "discovery", "pitfall": "bugfix", "message": "summary"}
TAIL_MARK = "[The text goes on in Memsea. Keep this line when you edit.]"
DEFAULT_TITLE_UNITS = 120

_GAP = "\n\n"


def draft_of(card: Card, zone: tzinfo) -> Draft:
    """Return a card as a MemBridge record, with defaults for required fields that it lacks."""
    head, tail = _split(card.text)
    first_line = trim(head.partition("\n")[0])
    return Draft(
        id=uuid_of(card.id),
        project=card.project,
        title=shorten(trim(card.title), LIMITS["title"])
        or shorten(first_line, DEFAULT_TITLE_UNITS),
        body=f"{head}{_GAP}{TAIL_MARK}" if tail else head,
        kind=SHOWN_KINDS.get(card.kind, card.kind),  # type: ignore[arg-type]
        sources=list(filter(None, map(_shown_source, card.sources))) or [f"memsea:{card.id}"],
        evidence_date=card.occurred_at.astimezone(zone).date().isoformat(),
        expires_at=card.expires_at.isoformat().replace("+00:00", "Z") if card.expires_at else UNSET,
    )


def agent_of(author: str) -> str:
    """Return an author's name with only the characters that MemBridge allows an agent."""
    return re.sub("[^A-Za-z0-9._-]+", "-", author).lstrip("._-")[:80] or "user"


def content_of(draft: Draft, zone: tzinfo) -> dict[str, Any]:
    """Return the fields of a new card, not yet masked."""
    content: dict[str, Any] = {
        "title": draft.title,
        "text": draft.body,
        "kind": draft.kind,
        "sources": draft.sources,
        "expires_at": in_utc(parse_time(draft.expires_at), zone) if draft.expires_at else None,
    }
    if draft.evidence_date:
        content["occurred_at"] = in_utc(parse_time(draft.evidence_date), zone)
    return content


def changes_to(card: Card, draft: Draft, zone: tzinfo) -> dict[str, Any]:
    """Return the fields that a put changes.

    A field that comes back as it was shown is unchanged, even if it was a default or was clipped.
    """
    shown = content_of(draft_of(card, zone), zone)
    sent = content_of(draft, zone)
    changes = {
        name: value
        for name, value in sent.items()
        if value not in (shown[name], getattr(card, name))
    }
    if "text" in changes and (tail := _split(card.text)[1]):
        head, mark, addition = draft.body.rpartition(TAIL_MARK)
        if not mark:
            cause = "was shown clipped, and lacks the line that stands for the rest"
            raise InvalidInput.of_field("body", cause)
        changes["text"] = head.removesuffix(_GAP) + tail + addition
    if "sources" in changes:
        originals = {_shown_source(source): source for source in card.sources}
        changes["sources"] = [originals.get(source, source) for source in draft.sources]
    if "occurred_at" in changes and draft.evidence_date:
        time_of_day = card.occurred_at.astimezone(zone).time()
        day = parse_time(draft.evidence_date)
        changes["occurred_at"] = in_utc(day.combine(day, time_of_day), zone)
    return changes


def mask_content(
    content: dict[str, Any], current: Mapping[str, Any] | None = None
) -> tuple[dict[str, Any], list[str]]:
    """Mask secrets, and name the fields that held any. Unlike `mask_secrets`, keeps repeats."""
    title, exposed = title_context(content, current)
    content = content | exposed
    safe = dict(content)
    for name in content.keys() & TEXT_LIMITS.keys():
        if isinstance(value := content[name], list):
            safe[name] = [redact(each).text for each in value]
        else:
            safe[name] = redact(value, title=title if name == "text" else "").text
    return safe, [name for name in content if safe[name] != content[name]]


def with_text_fields(draft: Draft, content: dict[str, Any]) -> Draft:
    words = {"title": content["title"], "body": content["text"], "sources": content["sources"]}
    return structs.replace(draft, **words)


def _split(text: str) -> tuple[str, str]:
    """The part of a text that fits a body, and the rest."""
    text = trim(text) or "(blank)"
    if utf16_length(text) <= LIMITS["body"]:
        return text, ""
    head = truncate(text, LIMITS["body"] - len(_GAP + TAIL_MARK))
    return head, text[len(head) :]


def _shown_source(source: str) -> str:
    return shorten(trim(source), LIMITS["source"])
