"""Reads a query once, for any number of projects."""

from dataclasses import dataclass

import numpy as np

from memory.embedding.encoder import Encoder
from memory.search.dates import Period, find_periods
from memory.search.term_codes import code_terms
from memory.search.traits import is_mostly_cjk
from memsea.core.terms import fold, is_cjk, is_stop_term, terms


@dataclass(frozen=True, eq=False)
class Query:
    now: float
    sequence: np.ndarray
    codes: np.ndarray
    importance: np.ndarray
    periods: list[Period]
    is_cjk: bool
    vector: np.ndarray | None


def parse_query(text: str, *, encoder: Encoder | None, now: float, time_zone: str) -> Query:
    text = text if len(text) < 2000 else text[:1000] + "\n" + text[-1000:]
    found = terms(text)
    content = list(dict.fromkeys([term for term in found if not is_stop_term(term)] or found))
    return Query(
        now=now,
        sequence=code_terms(found),
        codes=code_terms(content),
        importance=np.array([0.4 if is_cjk(term) else 1.0 for term in content]),
        periods=find_periods(fold(text), now=now, time_zone=time_zone),
        is_cjk=is_mostly_cjk(text),
        vector=encoder.encode_query(text) if encoder and found else None,
    )
