"""Terms as 32-bit hashes, so that an index needs no vocabulary."""

from collections.abc import Iterable
from functools import lru_cache
from struct import pack
from zlib import crc32

import numpy as np

from memsea.core.terms import piece_terms, pieces

_LONGEST_CACHED_PIECE = 24


def code_terms(terms: Iterable[str]) -> np.ndarray:
    return np.frombuffer(_pack(terms), "<u4")


def code_texts(texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    """The codes of all the texts' terms end to end, and how many each text has."""
    packed = [
        b"".join(
            [
                _pack_piece(piece)
                if len(piece) <= _LONGEST_CACHED_PIECE
                else _pack(piece_terms(piece))
                for piece in pieces(text)
            ]
        )
        for text in texts
    ]
    counts = np.array([len(codes) // 4 for codes in packed], np.int64)
    return np.frombuffer(b"".join(packed), "<u4"), counts


@lru_cache(maxsize=30_000)
def _pack_piece(piece: str) -> bytes:
    return _pack(piece_terms(piece))


def _pack(terms: Iterable[str]) -> bytes:
    codes = [crc32(term.encode()) for term in terms]
    return pack(f"<{len(codes)}I", *codes)


def code_pairs(codes: np.ndarray) -> np.ndarray:
    """A hash of each code with the one after it."""
    return codes[:-1] * np.uint32(0x9E3779B1) + codes[1:]
