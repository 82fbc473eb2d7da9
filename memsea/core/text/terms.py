"""Turns English, Chinese and code into search terms, without a dictionary.

Words become stems. An identifier gives its parts and then itself, so an exact match outscores a
near one. A run of CJK text gives each character and each adjacent pair.
"""

import re
import threading
import unicodedata
from functools import cache, lru_cache

import Stemmer

from memsea.core.text import word_lists

CJK_CHARACTERS = (
    "\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)
_WORD = rf"[^\W_{CJK_CHARACTERS}]"
_MAX_CACHED_PIECE_CHARS = 40
_MAX_SMALL_TALK_CHARS = 80

_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_JOINERS = re.compile(r"[-_./:@\\]+")
_CLITIC = re.compile(r"'(?:s|re|ve|ll|d|m)$", re.IGNORECASE)
_STEMMER = Stemmer.Stemmer("english", 0)
_STEMMER_LOCK = threading.Lock()  # A stemmer keeps state between calls.


def terms(text: str) -> list[str]:
    """Every term of the text in order, stop words included."""
    return [term for piece in pieces(text) for term in piece_terms(piece)]


def content_terms(text: str) -> list[str]:
    """The terms worth searching for: all but stop words, unless there is nothing else."""
    found = terms(text)
    return [term for term in found if not is_stop_term(term)] or found


def pieces(text: str) -> list[str]:
    """The words, identifiers and CJK runs of the text, with widths and accents folded."""
    return _piece_pattern().findall(fold(text))


def piece_terms(piece: str) -> tuple[str, ...]:
    if is_cjk(piece):
        found = [piece[0]]
        for position in range(1, len(piece)):
            found += piece[position - 1 : position + 1], piece[position]
        return tuple(found)
    if len(piece) > _MAX_CACHED_PIECE_CHARS:
        return _word_terms.__wrapped__(piece)
    return _word_terms(piece)


def fold(text: str) -> str:
    """Replace full-width forms and drop accents. Case stays, because camelCase needs it."""
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).replace("’", "'")


def is_cjk(term: str) -> bool:
    return term >= "\u3041" and _cjk_pattern().match(term) is not None


def is_stop_term(term: str) -> bool:
    return term in _stop_stems() or word_lists.CHINESE_STOP_CHARACTERS.issuperset(term)


def match_positions(text: str, query: str) -> list[tuple[int, int]]:
    """The spans of `text` that match the query's content terms, in order and not overlapping."""
    wanted = set(content_terms(query))
    spans: list[tuple[int, int]] = []
    folded, origins = _fold_with_origins(text)
    for match in _piece_pattern().finditer(folded):
        for start, end in _matches_in_piece(match, wanted):
            start, end = origins[start], max(origins[end], origins[end - 1] + 1)
            if spans and start < spans[-1][1]:
                start = spans.pop()[0]
            spans.append((start, end))
    return spans


def is_small_talk(prompt: str) -> bool:
    """Whether the prompt only greets, thanks or says to go on, so there is nothing to look up."""
    found = pieces(prompt[: _MAX_SMALL_TALK_CHARS + 1])
    if len(prompt) > _MAX_SMALL_TALK_CHARS:
        return _piece_pattern().search(prompt) is None
    return all(map(_is_small_talk_piece, found))


def _is_small_talk_piece(piece: str) -> bool:
    if not is_cjk(piece):
        return piece.lower() in word_lists.ENGLISH_SMALL_TALK
    reachable = {0}
    for end in range(1, len(piece) + 1):
        if any(piece[start:end] in word_lists.CHINESE_SMALL_TALK for start in reachable):
            reachable.add(end)
    return len(piece) in reachable


@lru_cache(maxsize=4_096)
def _word_terms(piece: str) -> tuple[str, ...]:
    if piece.isdigit() or (piece.isalpha() and piece[1:].islower()):
        return (stem(piece),)
    piece = _CLITIC.sub("", piece)
    found: list[str] = []
    words = _JOINERS.split(piece)
    for word in words:
        parts = _WORD_PARTS.findall(word) if word.isascii() and word.isalnum() else []
        # Hashes and other random strings would shatter into meaningless parts.
        if len(parts) > 1 and sum(part.isdigit() for part in parts) <= 1:
            found += map(stem, parts)
        found.append(stem(word))
    if len(words) > 1:
        found.append(piece.casefold())
    return tuple(found)


def stem(word: str) -> str:
    word = word.casefold()
    with _STEMMER_LOCK:
        return _STEMMER.stemWord(word_lists.IRREGULAR_FORMS.get(word, word))


def _matches_in_piece(match: re.Match[str], wanted: set[str]) -> list[tuple[int, int]]:
    piece = match.group()
    if not is_cjk(piece):
        return [] if wanted.isdisjoint(piece_terms(piece)) else [match.span()]
    return [
        (match.start() + position // 2, match.start() + position // 2 + len(term))
        for position, term in enumerate(piece_terms(piece))
        if term in wanted
    ]


def _fold_with_origins(text: str) -> tuple[str, range | list[int]]:
    """The folded text, and where in `text` each of its characters, and its end, came from."""
    if text.isascii():
        return text, range(len(text) + 1)
    folded_forms = {character: fold(character) for character in set(text)}
    forms = [folded_forms[character] for character in text]
    origins = [position for position, form in enumerate(forms) for _ in form]
    return "".join(forms), [*origins, len(text)]


# These are built on first use, because every client command pays for this module's import.
@cache
def _piece_pattern() -> re.Pattern[str]:
    word = rf"{_WORD}+(?:'[a-zA-Z]{{1,2}}\b|(?<=[a-zA-Z])(?:\+\+|#)(?![a-zA-Z]))?"
    return re.compile(rf"{word}(?:(?:[-./:@\\]|_+|::){word})*|[{CJK_CHARACTERS}]+")


@cache
def _cjk_pattern() -> re.Pattern[str]:
    return re.compile(f"[{CJK_CHARACTERS}]")


@cache
def _stop_stems() -> frozenset[str]:
    return frozenset(map(stem, word_lists.ENGLISH_STOP_WORDS))
