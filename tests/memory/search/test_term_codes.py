import random

from memory.search.index import term_codes
from memsea.core.text.terms import terms

FRAGMENTS = [*"aabSX01 \n'’_-./:@+#éｆ１½中文が한\u0301\u3099\xa0\u3000ß´İ", "'s", "++", "x" * 30]


def test_texts_are_coded_as_their_terms_are(monkeypatch):
    monkeypatch.setattr(term_codes, "_CACHED_WORDS", 100)
    chance = random.Random(0)
    texts = ["".join(chance.choices(FRAGMENTS, k=chance.randrange(14))) for _ in range(3000)]
    codes, counts = term_codes.code_texts(texts)
    expected = [term_codes.code_terms(terms(text)).tolist() for text in texts]
    assert codes.tolist() == [code for each in expected for code in each]
    assert counts.tolist() == list(map(len, expected))
    assert len(term_codes._codes_by_word) <= 100
