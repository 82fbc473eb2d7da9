"""What the finders share.

Patterns are plain strings, compiled on first use with `re.ASCII`, so a Chinese character is a
word boundary. To keep time linear, a repeat is bounded unless a match consumes what it scanned.
"""

import re
from functools import cache
from typing import NamedTuple

SECRET_MASK = "[redacted]"
PRIVATE_MASK = "[private_omitted]"


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def has_mask(text: str) -> bool:
    return SECRET_MASK in text or PRIVATE_MASK in text


@cache
def regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)
