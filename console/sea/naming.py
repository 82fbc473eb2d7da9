"""Names regions after their distinctive words. It needs the `semantic` extra."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import rjieba

from console.sea.sample import PREFIX_CHARS, MapCard
from memsea.core.text import terms, word_lists

WORDS_PER_NAME = 3

_LONGEST_WORD = 24
_HAN = re.compile("[\u3400-\u9fff]")
_ADDRESS = re.compile(r"\w+://\S+")
# Letters, with at most a short number after them: "utf8" and "node.js", but no hash or date.
_WORD = re.compile(r"[^\W\d]{2,}(?:[-.][^\W\d]+)*\d{0,3}")
# Nouns, verbs, abbreviations and set phrases, by the first letter of jieba's tag.
_CHINESE_WORD_CLASSES = "nvjl"
_GENERIC_WORDS = (
    word_lists.ENGLISH_GENERAL_WORDS
    | word_lists.ENGLISH_SMALL_TALK
    | word_lists.CHINESE_GENERAL_WORDS
    | word_lists.TIME_WORDS
    | word_lists.NUMBER_WORDS
)
_GENERIC_STEMS = frozenset(map(terms.stem, _GENERIC_WORDS))
_TAG_WEIGHT = 2
_TITLE_WEIGHT = 1.5
# A word of a single card says little about its region.
_FIRST_USE_SHARE = 0.3


def name_regions(regions: Sequence[Sequence[MapCard]]) -> list[list[str]]:
    """For each region, words that are common in it and rare elsewhere, as cards spell them."""
    stem_of = functools.cache(_distinctive_stem)  # only for this call, since it holds cards' words
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    weights: list[dict[str, float]] = [{} for _ in regions]
    for cards, in_region in zip(regions, weights, strict=True):
        for card in cards:
            in_card = {}
            for word, weight in _weighted_words(card):
                if stem := stem_of(word):
                    in_card[stem] = weight
                    spellings[stem][word] += 1
            for stem, weight in in_card.items():
                share = 1 if stem in in_region else _FIRST_USE_SHARE
                in_region[stem] = in_region.get(stem, 0) + weight * share
    everywhere: Counter[str] = Counter()
    for in_region in weights:
        everywhere.update(in_region)

    taken: set[str] = set()
    return [
        [spellings[stem].most_common(1)[0][0] for stem in _choose(in_region, everywhere, taken)]
        for in_region in weights
    ]


def _choose(in_region: dict[str, float], everywhere: Counter[str], taken: set[str]) -> list[str]:
    def distinctiveness(stem: str) -> tuple[float, int]:
        return in_region[stem] * (in_region[stem] / everywhere[stem]) ** 1.5, len(stem)

    free = [stem for stem in in_region if stem not in taken]
    # A short name is better than one filled up with the chance words of single cards.
    backed = [stem for stem in free if in_region[stem] >= _TAG_WEIGHT * _FIRST_USE_SHARE]
    chosen: list[str] = []
    for stem in sorted(backed or free, key=distinctiveness, reverse=True):
        if not any(stem in other or other in stem for other in chosen):
            chosen.append(stem)
            if len(chosen) == WORDS_PER_NAME:
                break
    taken.update(chosen)
    return chosen


def _weighted_words(card: MapCard) -> Iterator[tuple[str, float]]:
    """A card's words with their weights, lightest first, so that a word keeps its heaviest."""
    words = list(_words(card.opening))
    is_cut = len(card.opening) == PREFIX_CHARS
    yield from ((word, 1) for word in (words[:-1] if is_cut else words))
    yield from ((word, _TITLE_WEIGHT) for word in _words(card.title))
    yield from ((tag, _TAG_WEIGHT) for tag in card.tags)


def _words(text: str) -> Iterator[str]:
    for piece in terms.pieces(_ADDRESS.sub(" ", text)):
        if not _HAN.search(piece):
            if len(piece) > 2 and _WORD.fullmatch(piece):
                yield piece
            continue
        for word, word_class in rjieba.tag(piece, hmm=False):
            # A person's name of two characters is often just the start of a longer one.
            shortest = 3 if word_class.startswith("nr") else 2
            if len(word) >= shortest and word_class[0] in _CHINESE_WORD_CLASSES:
                yield word


def _distinctive_stem(word: str) -> str:
    """A word's stem, or nothing if it is too general to name a region."""
    stem = terms.stem(word)
    is_generic = len(word) > _LONGEST_WORD or stem in _GENERIC_STEMS or terms.is_stop_term(stem)
    return "" if is_generic else stem
