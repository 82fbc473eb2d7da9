"""Gives every card a UUID, and every UUID a card id, with no table between them."""

import hashlib
import re
from uuid import UUID

# What MemBridge's clients accept: a known version and variant, or the nil or max UUID.
UUID_PATTERN = (
    "(?:[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[1-8][0-9a-fA-F]{3}-[89abAB][0-9a-fA-F]{3}-[0-9a-fA-F]{12}"
    "|0{8}(?:-0{4}){3}-0{12}|f{8}(?:-f{4}){3}-f{12})"
)
_CARD_ID = re.compile(f"({UUID_PATTERN})(?:_([0-9a-f]+))?")
_HEAD, _TAIL = 6, 3


def card_id_of(uuid: str) -> str:
    """MemBridge tells upper from lower case, so a suffix marks where the capitals were."""
    capitals = sum(1 << place for place, letter in enumerate(uuid) if letter.isupper())
    return f"{uuid.lower()}_{capitals:x}" if capitals else uuid


def uuid_of(card_id: str) -> str:
    """An id that no UUID leads to gets a stand-in, made of its two ends and its hash."""
    if spelt := _CARD_ID.fullmatch(card_id):
        capitals = int(spelt[2] or "0", 16)
        uuid = "".join(
            letter.upper() if capitals >> place & 1 else letter
            for place, letter in enumerate(spelt[1])
        )
        if card_id_of(uuid) == card_id and re.fullmatch(UUID_PATTERN, uuid):
            return uuid
    name = card_id.encode()
    middle = bytearray(hashlib.sha256(name).digest()[: 16 - _HEAD - _TAIL])
    middle[0] = 0x80 | middle[0] & 0x0F  # version 8, whose layout is the maker's own
    middle[2] = 0x80 | middle[2] & 0x3F
    head, tail = name[:_HEAD].ljust(_HEAD, b"\0"), name[-_TAIL:].ljust(_TAIL, b"\0")
    return str(UUID(bytes=head + middle + tail))


def ends_of_card_id(uuid: str) -> tuple[str, str] | None:
    """How the id behind a stand-in starts and ends. None if this cannot be a stand-in."""
    raw = UUID(uuid).bytes
    head, tail = (end.rstrip(b"\0") for end in (raw[:_HEAD], raw[-_TAIL:]))
    if raw[_HEAD] >> 4 == 8 and re.fullmatch(rb"[a-z0-9_-]+", head + tail):
        return head.decode(), tail.decode()
    return None
