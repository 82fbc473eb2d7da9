"""Marks of a card's wording, and which of them a question calls for."""

import re
from collections.abc import Sequence

import numpy as np

from memory.search.arrays import distinct, locate
from memory.search.index.term_codes import code_terms
from memsea.core.text import word_lists
from memsea.core.text.terms import CJK_CHARACTERS, stem

CJK = 1
ASKS = 2
ENDS_ASKING = 4
TIME = 8
NUMBER = 16
NAME = 32

_EXAMINED_CHARACTERS = 2_000
_CJK_RUN = re.compile(f"[{CJK_CHARACTERS}]+")
_LATIN_WORD = re.compile("[A-Za-z]+")
_DIGIT = re.compile("[0-9]")
_NAME = re.compile(r"""[A-Z](?<=[a-z,] [A-Z])[a-z]|["“《]""")

_MARKING_CODES = {
    trait: distinct(code_terms(map(stem, words)))
    for trait, words in {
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


def card_traits(texts: Sequence[str], codes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each card's traits, from its text and its run of term codes."""
    examined = (text[:_EXAMINED_CHARACTERS] for text in texts)
    traits = np.fromiter(map(_text_traits, examined), np.uint8)
    ends = lengths.cumsum()
    for trait, marking in _MARKING_CODES.items():
        traits[ends.searchsorted(locate(codes, marking)[0], "right")] |= trait
    return traits


def wanted_traits(question: str) -> int:
    """What an answer should hold: a time for "when", a number for "how many", and so on."""
    question = question.lower()
    return sum(trait for trait, form in _QUESTION_FORMS.items() if form.search(question))


def is_mostly_cjk(text: str) -> bool:
    """Chinese that quotes English identifiers is still Chinese, so a character counts as a word."""
    if text.isascii():
        return False
    return sum(map(len, _CJK_RUN.findall(text))) > 0.7 * len(_LATIN_WORD.findall(text))


def _text_traits(text: str) -> int:
    return (
        CJK * is_mostly_cjk(text)
        | ASKS * ("?" in text or "？" in text)
        | ENDS_ASKING * text.endswith(("?", "？"))
        | NUMBER * bool(_DIGIT.search(text))
        | NAME * bool(_NAME.search(text))
    )
