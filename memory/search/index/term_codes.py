"""Terms as 32-bit hashes, so that an index needs no vocabulary."""

from collections.abc import Iterable
from struct import pack
from zlib import crc32

import numpy as np

from memsea.core.text.terms import piece_terms, pieces

_LONGEST_CACHED_WORD = 24
_CACHED_WORDS = 50_000
_BYTES_PER_WORD = 150


class _CodesByWord(dict[str, bytes]):
    """No term spans a space, so most of a text is coded by looking up what lies between spaces."""

    def __missing__(self, word: str) -> bytes:
        found = [word] if word.isascii() and word.isalnum() else pieces(word)
        if found == [word]:
            codes = _pack(piece_terms(word))
        else:  # "stop," and "(stop)" share the work of "stop".
            codes = b"".join([self[piece] for piece in found])
        if len(word) <= _LONGEST_CACHED_WORD:
            if len(self) >= _CACHED_WORDS:
                self.clear()
            self[word] = codes
        return codes


_codes_by_word = _CodesByWord()


def cache_bytes() -> int:
    return len(_codes_by_word) * _BYTES_PER_WORD


def code_terms(terms: Iterable[str]) -> np.ndarray:
    return np.frombuffer(_pack(terms), "<u4")


def code_texts(texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """The codes of all the texts' terms end to end, and how many each text has."""
    packed = [b"".join(map(_codes_by_word.__getitem__, text.split())) for text in texts]
    counts = np.array([len(codes) // 4 for codes in packed], np.int64)
    return np.frombuffer(b"".join(packed), "<u4"), counts


def _pack(terms: Iterable[str]) -> bytes:
    codes = [crc32(term.encode()) for term in terms]
    return pack(f"<{len(codes)}I", *codes)


def code_pairs(codes: np.ndarray) -> np.ndarray:
    """A hash of each code with the one after it."""
    return codes[:-1] * np.uint32(0x9E3779B1) + codes[1:]
