"""Tells a routine instruction, which any store about code seems to match, from a real lookup."""

import re
from collections.abc import Sequence

import numpy as np

from memory.search.query import routine_words
from memsea.core.text import word_lists
from memsea.core.text.terms import is_cjk, piece_terms, pieces, stem

_MOST_KEYWORDS = 2
_ROUTINE_TERMS = {
    *map(stem, [*word_lists.ENGLISH_GENERAL_WORDS, *routine_words.ENGLISH_TERMS.split()]),
    *word_lists.CHINESE_GENERAL_WORDS,
    *word_lists.CHINESE_STOP_CHARACTERS,
    *routine_words.CHINESE_TERMS.split(),
}
_NOT_VERBS = word_lists.ENGLISH_STOP_WORDS | {"after", "before", "since", "until", "without"}
_ORDER = re.compile(
    rf"(?:^|, |\b(?:please|you|and|then|now) )(?:{'|'.join(routine_words.ENGLISH_ORDERS.split())}) "
    rf"|(?:^|[,请再])(?:{'|'.join(routine_words.CHINESE_ORDERS.split())})|把|帮我|一下|[改调换转做拆]成"
)
# Any verb gives an order if it opens the sentence and takes an object, as in "batch the inserts".
_OPENING_VERB = re.compile(r"([a-z-]+) (?:up |out |down )?(?:the|an?|this|these|it|all|my) ")
_TEXTBOOK = re.compile(
    r"\bwhat(?:'s| is) an? |difference between|how (?:do|can) i (?:\w+ ){1,2}an? |区别|什么是|原理"
)
# "This" points at the screen, unless it names the project or a time.
_POINTING = re.compile(
    r"\b(?:this|these|here)\b(?! (?:repo|project|app|service|week|month|year|morning))"
    r"|这(?!个?(?:仓库|项目|服务|周|月|星期))"
)
_LOOKUP = re.compile(r"\b(?:how|what|where|which|when|who)\b|怎么|如何|什么|哪|多少|多久|几|谁")


def specific_terms(text: str) -> set[str]:
    """The terms that could single out a card: those outside the routine vocabulary."""
    specific: set[str] = set()
    for piece in pieces(text):
        found = piece_terms(piece)
        specific.update(_specific_cjk(found) if is_cjk(piece) else set(found) - _ROUTINE_TERMS)
    return specific


def instruction_share(sentences: Sequence[str], weights: Sequence[float]) -> float:
    """From 0 if the folded sentences ask for a fact, to 1 if they order work on what is at hand."""
    shares = [_instruction_share(sentence.lower()) for sentence in sentences]
    return float(np.average(shares, weights=weights)) if any(weights) else 0.5


def _instruction_share(sentence: str) -> float:
    if _ORDER.search(sentence) or _POINTING.search(sentence):
        return 1.0
    if (opening := _OPENING_VERB.match(sentence)) and opening[1] not in _NOT_VERBS:
        return 1.0
    if _is_keywords(pieces(sentence)):
        return 0.0
    return 0.0 if _LOOKUP.search(sentence) and not _TEXTBOOK.search(sentence) else 0.5


def _is_keywords(words: Sequence[str]) -> bool:
    """As typed into a search box: "test command", "备份"."""
    length = sum(len(word) / 2 if is_cjk(word) else 1 for word in words)
    return length <= _MOST_KEYWORDS and word_lists.ENGLISH_STOP_WORDS.isdisjoint(words)


def _specific_cjk(found: Sequence[str]) -> list[str]:
    """`found` alternates characters and pairs. A pair that straddles routine words is routine."""
    routine = [term in _ROUTINE_TERMS for term in found]
    pairs = range(1, len(found), 2)
    for position in pairs:
        if routine[position]:
            routine[position - 1] = routine[position + 1] = True
    for position in pairs:
        routine[position] = routine[position - 1] and routine[position + 1]
    return [term for term, is_routine in zip(found, routine, strict=True) if not is_routine]
