"""Bit flags that describe a card's text, and the flags that a question expects of its answer."""

import re
from collections.abc import Sequence

import numpy as np

from memory.search.arrays import distinct, locate
from memory.search.index.term_hashes import hash_terms
from memsea.core.text import word_lists
from memsea.core.text.terms import CJK_CHARACTERS, stem

CJK = 1
HAS_QUESTION = 2
ENDS_WITH_QUESTION = 4
TIME = 8
NUMBER = 16
NAME = 32

_EXAMINED_CHARACTERS = 2_000
_CJK_RUN = re.compile(f"[{CJK_CHARACTERS}]+")
_LATIN_WORD = re.compile("[A-Za-z]+")
_DIGIT = re.compile("[0-9]")
_NAME = re.compile(r"""[A-Z](?<=[a-z,] [A-Z])[a-z]|["“《]""")

_HASHES_BY_FLAG = {
    flag: distinct(hash_terms(map(stem, words)))
    for flag, words in {
        TIME: [*word_lists.TIME_WORDS, *map(str, range(1900, 2100))],
        NUMBER: word_lists.NUMBER_WORDS,
    }.items()
}
_QUESTION_FORMS = {
    TIME: re.compile(
        r"\bwhen\b|how long|(?:what|which) (?:year|month|day|date|time)"
        r"|什么时[候间]|何时|哪一?[年天]|几[点号月]|多久"
    ),
    NUMBER: re.compile(r"how (?:many|much|old)|多少|几|多[大高长]"),
    NAME: re.compile(r"\b(?:who|where|which|name|called)\b"),
}


def card_flags(texts: Sequence[str], hashes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each card's flags, from its text and its term hashes."""
    examined = (text[:_EXAMINED_CHARACTERS] for text in texts)
    flags = np.fromiter(map(_text_flags, examined), np.uint8)
    ends = lengths.cumsum()
    for flag, flagging in _HASHES_BY_FLAG.items():
        flags[ends.searchsorted(locate(hashes, flagging)[0], "right")] |= flag
    return flags


def expected_flags(question: str) -> int:
    """What an answer should hold: a time for "when", a number for "how many", and so on."""
    question = question.lower()
    return sum(flag for flag, form in _QUESTION_FORMS.items() if form.search(question))


def is_mostly_cjk(text: str) -> bool:
    """Whether CJK outweighs Latin. A character counts as a word, as Chinese quotes identifiers."""
    if text.isascii():
        return False
    return sum(map(len, _CJK_RUN.findall(text))) > 0.7 * len(_LATIN_WORD.findall(text))


def _text_flags(text: str) -> int:
    return (
        CJK * is_mostly_cjk(text)
        | HAS_QUESTION * ("?" in text or "？" in text)
        | ENDS_WITH_QUESTION * text.endswith(("?", "？"))
        | NUMBER * bool(_DIGIT.search(text))
        | NAME * bool(_NAME.search(text))
    )
