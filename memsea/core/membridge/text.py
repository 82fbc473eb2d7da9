"""Measures and trims text as MemBridge's JavaScript does."""

from memsea.core.errors import InvalidInput
from memsea.core.parsing import UNSTORABLE
from memsea.core.text.clipping import utf16_length

LIMITS = {"title": 240, "body": 16_000, "source": 1000, "query": 200}

# Not `str.strip`'s set, which has U+001C to U+001F and U+0085, and lacks U+FEFF.
_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def trim(text: str) -> str:
    return text.strip(_SPACES)


def truncate(text: str, units: int) -> str:
    return text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")


def shorten(text: str, units: int) -> str:
    return text if utf16_length(text) <= units else f"{truncate(text, units - 1)}…"


def sanitize(text: str) -> str:
    """Trim a text, and replace what a card cannot hold, such as half of an emoji."""
    return trim(UNSTORABLE.sub("\ufffd", text))


def check_length(text: str, name: str) -> None:
    if not 0 < utf16_length(text) <= LIMITS[name]:
        raise InvalidInput.of_field(name, f"expected 1 to {LIMITS[name]} characters")
