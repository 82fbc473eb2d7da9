"""Spans, masks and the pattern cache, which all finders share.

Patterns are plain strings, compiled on first use with `re.ASCII`, so a Chinese character is a
word boundary. To keep time linear, a repeat is bounded unless a match consumes what it scanned.
"""

import re
from collections.abc import Iterable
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


def holds_any(text: str, words: Iterable[str]) -> bool:
    """Return whether the text holds one of the words: a cheap test before a costly pattern."""
    for word in words:  # noqa: SIM110 (twice as fast as any)
        if word in text:
            return True
    return False


@cache
def regex(pattern: str) -> re.Pattern[str]:
    """Compile a pattern on first use, so that importing the package compiles none."""
    return re.compile(pattern, re.ASCII)
