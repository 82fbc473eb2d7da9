"""The spelling of names, kinds and card ids."""

import os
import re
from typing import Literal, get_args

from memsea.core.errors import InvalidInput

PERSONAL = "personal"

Kind = Literal[
    "fact", "preference", "decision", "pitfall", "discovery", "bugfix", "summary", "message"
]
KINDS: tuple[Kind, ...] = get_args(Kind)

NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._-]{0,79}"
NAME_RULE = "use up to 80 ASCII letters, digits, '.', '_' or '-', starting with a letter or digit"
CARD_ID_PATTERN = "[a-z0-9][a-z0-9_-]{0,63}"
CARD_ID_RULE = "use up to 64 of a-z, 0-9, '_' or '-', starting with a letter or digit"

MAX_SENT_CARDS = 10_000

# No i, l, o or u, which people and models misread.
_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def check_name(name: str, field: str) -> str:
    """Namespaces, projects, agents and clients share one spelling."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidInput.of_field(field, NAME_RULE)
    return name


def new_card_id() -> str:
    return _spell(os.urandom(12))


def derived_id(*parts: str) -> str:
    """The same for the same input, so that importing again revives nothing. Never change it."""
    import hashlib  # slow to import, and the hook does without it

    spelt = "".join(f"{len(part)}:{part}" for part in parts)
    return _spell(hashlib.sha256(spelt.encode("utf-8", "surrogatepass")).digest()[:16])


def _spell(entropy: bytes) -> str:
    return "".join(_ID_ALPHABET[byte % 32] for byte in entropy)


def version_stamp(project: str, card_id: str, version: int) -> str:
    """How a session's record names a card that it was sent."""
    return f"{project}/{card_id}@{version}"
