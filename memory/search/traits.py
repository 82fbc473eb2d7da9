"""Marks of a card's wording that do not depend on the query."""

import re
from enum import IntFlag

from memsea.core.terms import CJK_CHARACTERS

_EXAMINED_CHARACTERS = 2_000
_CJK_RUN = re.compile(f"[{CJK_CHARACTERS}]+")
_LATIN_WORD = re.compile("[A-Za-z]+")


class Trait(IntFlag):
    CJK = 1
    ASKS = 2


def traits_of(text: str) -> int:
    text = text[:_EXAMINED_CHARACTERS]
    asks = "?" in text or "？" in text
    return is_mostly_cjk(text) | asks << 1


def is_mostly_cjk(text: str) -> bool:
    """Chinese that quotes English identifiers is still Chinese, so a character counts as a word."""
    if text.isascii():
        return False
    return sum(map(len, _CJK_RUN.findall(text))) > 0.7 * len(_LATIN_WORD.findall(text))
