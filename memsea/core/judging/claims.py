"""Reads a card's text into the parts that a comparison needs."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from memsea.core import word_lists
from memsea.core.judging import vocabulary
from memsea.core.terms import CJK_CHARACTERS, fold, is_cjk, stem

_LONGEST_LABEL = 40
_DENIED_WORDS = 3
_CHARACTER_WEIGHT = 0.55  # A CJK word has about two characters.
_GENERAL_WEIGHT = 0.6
_BREAK, _FILLER, _NEGATION, _CHANGE, _NEGATED_CHANGE, _VALUE, _NAME, _CAPITAL, _WORD = range(9)


class Claim(NamedTuple):
    label: str
    """A title, or a lead such as "Billing:", that says what the card is about."""
    tokens: list[str]
    """Everything, in lower case."""
    words: list[str]
    """The stems, CJK characters and values that carry the meaning, in order."""
    weights: dict[str, float]
    label_length: int
    values: set[str]
    names: set[str]
    denied: set[str]
    """The first words that each negation governs."""
    affirmed: set[str]
    """The words of clauses with no negation."""
    change_at: int | None
    """How many words come before the first that announces a change."""


def read_claim(text: str, title: str = "") -> Claim:
    if not title and (lead := _label_pattern().match(text)):
        title, text = lead[1], text[lead.end() :]
    label = _token_pattern().findall(fold(title))
    tokens = [*label, "\n", *_token_pattern().findall(fold(text)), "\n"]
    words: list[str] = []
    weights: dict[str, float] = {}
    values, names, denied, affirmed = (set[str]() for _ in range(4))
    negations: list[int] = []
    change_at, clause, label_length, previous = None, 0, 0, _BREAK
    for position, token in enumerate(tokens):
        role, forms, weight = _read_token(token)
        if previous == _VALUE and (unit := vocabulary.UNITS.get(token.lower())):
            role, forms, weight = _VALUE, (unit,), _GENERAL_WEIGHT
        if role >= _VALUE:
            words += forms
            for form in forms:
                weights[form] = weight
            if role == _VALUE:
                values.update(forms)
            elif role == _NAME or (role == _CAPITAL and previous != _BREAK):
                names.update(forms)
        elif role == _BREAK:
            for start in negations:
                # "Deploys are forbidden" denies what came before.
                denied.update(words[start : start + _DENIED_WORDS] or words[clause:start])
            if not negations:
                affirmed.update(words[clause:])
            clause, negations = len(words), []
            if position == len(label):
                label_length = clause
        elif role != _FILLER:
            if role != _CHANGE:
                negations.append(len(words))
            if role != _NEGATION and change_at is None:
                change_at = len(words)
        previous = role
    lowered = " ".join(tokens).lower().split()
    return Claim(
        " ".join(label).lower(),
        *(lowered, words, weights, label_length, values, names, denied, affirmed, change_at),
    )


@lru_cache(maxsize=30_000)
def _read_token(token: str) -> tuple[int, tuple[str, ...], float]:
    """The token's role, the words that it adds, and the weight of each."""
    lowered = token.lower()
    if token in ",;.!?。\n" or lowered in ("but", "because", "so", "但"):
        return _BREAK, (), 0
    denies = lowered in vocabulary.NEGATIONS or lowered.endswith("n't")
    if lowered in vocabulary.CHANGES or lowered == "no longer":
        return _NEGATED_CHANGE if lowered in ("no longer", "不再") else _CHANGE, (), 0
    if denies:
        return _NEGATION, (), 0
    if lowered in vocabulary.VALUES:
        return _VALUE, (vocabulary.VALUES[lowered],), 1
    if is_cjk(token):
        characters = tuple(each for each in token if each not in vocabulary.FILLERS)
        return _WORD if characters else _FILLER, characters, _CHARACTER_WEIGHT
    if token[0].isdigit() or not token[0].isalpha():
        return _VALUE, (_plain_number(lowered),), 1
    lowered = lowered.partition("'")[0]
    is_acronym = token.isupper() and token not in ("A", "I")
    is_stop_word = lowered in word_lists.ENGLISH_STOP_WORDS or lowered in vocabulary.FILLERS
    if is_stop_word and not is_acronym:
        return _FILLER, (), 0
    if "-" in lowered and lowered.replace("-", "").isalpha():
        return _WORD, tuple(map(stem, lowered.split("-"))), _GENERAL_WEIGHT
    if not lowered.isalpha():
        return _NAME, (lowered,), 1
    role = _WORD if token.islower() else _CAPITAL if token[1:].islower() else _NAME
    word = stem(lowered)
    return role, (word,), _GENERAL_WEIGHT if word in _general_stems() else 1


def _plain_number(number: str) -> str:
    """So that 09:00 is 9, and 1,000 is 1000."""
    number = number.removesuffix(":00").replace(",", "")
    return number[1:] if number[0] == "0" and number[1:2].isdigit() else number


@cache
def _general_stems() -> frozenset[str]:
    return frozenset(map(stem, word_lists.ENGLISH_GENERAL_WORDS))


@cache
def _label_pattern() -> re.Pattern[str]:
    return re.compile(rf"([^:：,，.。\n]{{1,{_LONGEST_LABEL}}})(?:: |：)")


@cache
def _token_pattern() -> re.Pattern[str]:
    listed = {
        *(*vocabulary.NEGATIONS, *vocabulary.CHANGES, *vocabulary.CHINESE_FALSE_FRIENDS),
        *(*vocabulary.VALUES, *vocabulary.UNITS),
    }
    phrases = sorted((each for each in listed if is_cjk(each) and each[1:]), key=len, reverse=True)
    initials = "".join({phrase[0] for phrase in phrases})
    letter = rf"[^\W{CJK_CHARACTERS}]"
    return re.compile(
        rf"[Nn]o longer|(?:(?<![\w-])-)?\d+(?:,\d{{3}}\b|[-.:/]\d+)*"
        rf"|{letter}+(?:[-./@']{letter}+)*(?:\+\+|#)?"
        rf"|[<>!=]=|[<>%$€£¥,;.!?。\n]"
        rf"|(?=[{initials}])(?:{'|'.join(phrases)})|[{CJK_CHARACTERS}]"
    )
