import random

from memory.search.index import term_hashes
from memsea.core.text.terms import terms

FRAGMENTS = [*"aabSX01 \n'’_-./:@+#éｆ１½中文が한\u0301\u3099\xa0\u3000ß´İ", "'s", "++", "x" * 30]


def test_texts_are_hashed_as_their_terms_are(monkeypatch):
    monkeypatch.setattr(term_hashes, "MAX_CACHED_WORDS", 100)
    chance = random.Random(0)
    texts = ["".join(chance.choices(FRAGMENTS, k=chance.randrange(14))) for _ in range(3000)]
    hashes, counts = term_hashes.hash_texts(texts)
    expected = [term_hashes.hash_terms(terms(text)).tolist() for text in texts]
    assert hashes.tolist() == [code for each in expected for code in each]
    assert counts.tolist() == list(map(len, expected))
    assert term_hashes.cache_bytes() <= 100 * term_hashes.BYTES_PER_WORD
