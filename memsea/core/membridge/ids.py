"""Maps card ids to UUIDs and back, without a lookup table."""

import re
from uuid import UUID

from memsea.core.names import derived_id

# What MemBridge's clients accept: a known version and variant, or the nil or max UUID.
UUID_PATTERN = (
    "(?:[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[1-8][0-9a-fA-F]{3}-[89abAB][0-9a-fA-F]{3}-[0-9a-fA-F]{12}"
    "|0{8}(?:-0{4}){3}-0{12}|f{8}(?:-f{4}){3}-f{12})"
)
_CARD_ID = re.compile(f"({UUID_PATTERN})(?:_([0-9a-f]+))?")
# Clients remember synthetic UUIDs, so never change these. A UUID has room for 22 such digits.
_GAP = "~"
_DIGITS = f" -0123456789_abcdefghijklmnopqrstuvwxyz{_GAP}"
_ENCODED_CHARS = 22


def card_id_of(uuid: str) -> str:
    """Return a UUID's card id. MemBridge tells case apart, so a suffix marks the capitals."""
    capitals = sum(1 << index for index, letter in enumerate(uuid) if letter.isupper())
    return f"{uuid.lower()}_{capitals:x}" if capitals else uuid


def uuid_of(card_id: str) -> str:
    """Return the UUID that a card id came from, or else a synthetic one that encodes the id.

    Of a long id, only its two ends and its hash are encoded.
    """
    if match := _CARD_ID.fullmatch(card_id):
        capitals = int(match[2] or "0", 16)
        uuid = "".join(
            letter.upper() if capitals >> index & 1 else letter
            for index, letter in enumerate(match[1])
        )
        if card_id_of(uuid) == card_id and re.fullmatch(UUID_PATTERN, uuid):
            return uuid
    if len(card_id) > _ENCODED_CHARS:
        card_id = f"{card_id[:9]}{_GAP}{derived_id(card_id)[:9]}{card_id[-3:]}"
    number = 0
    for letter in card_id.ljust(_ENCODED_CHARS):
        number = number * len(_DIGITS) + _DIGITS.index(letter)
    digits = f"{number:030x}"
    # Version 8 leaves the layout to its maker.
    return str(UUID(f"{digits[:12]}8{digits[12:15]}8{digits[15:]}"))


def decode_synthetic_uuid(uuid: str) -> tuple[str, str] | None:
    """Return the encoded id and "", or the two ends of a long id. None for other UUIDs."""
    digits = UUID(uuid).hex
    if digits[12] != "8" or digits[16] != "8":
        return None
    number, letters = int(digits[:12] + digits[13:16] + digits[17:], 16), ""
    for _ in range(_ENCODED_CHARS):
        number, index = divmod(number, len(_DIGITS))
        letters = _DIGITS[index] + letters
    start, _, rest = letters.rstrip().partition(_GAP)
    return start, rest[-3:]
