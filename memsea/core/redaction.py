"""Mask secrets and private blocks in a text."""

import re
from typing import NamedTuple

_SECRET = (
    r"(?P<private_block>(?is:<private>.*?(?:</private>|\Z)))"
    r"|(?P<github_token>gh[pousr]_[A-Za-z0-9]{30,})"
    r"|(?P<memsea_token>msea_[A-Za-z0-9_-]{43,})"
)


class Redacted(NamedTuple):
    text: str
    kinds: list[str]


def redact(text: str) -> Redacted:
    kinds: list[str] = []

    def mask(match: re.Match[str]) -> str:
        kinds.append(str(match.lastgroup))
        return "[private_omitted]" if match.lastgroup == "private_block" else "[redacted]"

    return Redacted(re.sub(_SECRET, mask, text), kinds)
