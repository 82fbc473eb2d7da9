"""Splits a paragraph, in Chinese or English, into pieces that each make sense alone.

To keep time linear, a pattern's repeat is bounded or stops where the next match would start.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from memsea.core.text.terms import CJK_CHARACTERS

# Widths, in which a Chinese character counts twice.
SHORT_WIDTH = 16
MAX_JOINED_WIDTH = 480
WRAPPED_LINE_WIDTH = 60
# Characters. A sentence that runs on past this is cut between clauses or words.
MAX_SENTENCE_CHARS = 1000

_WIDE = rf"[{CJK_CHARACTERS}\u3000-\u303f\uff00-\uffef]"
_WIDE_CHARACTER = re.compile(_WIDE)
_CODE_OR_URL = re.compile(r"``.{1,400}?``|`[^`]{1,400}`|://[^\s，。；！？)\]>]*[\w/]")
_ENCLOSURES = [
    *(rf"\{a}[^\{a}\{b}]{{1,400}}\{b}" for a, b in ("()", "[]", "{}")),
    *(f"{a}[^{a}{b}]{{1,400}}{b}" for a, b in ("（）", "“”", "「」", "『』", "《》", "【】")),
    r'(?<![0-9])"[^"]{1,400}"',
    r"(?<![A-Za-z0-9])['‘][^'‘’]{1,400}['’](?![A-Za-z])",
]
_ENCLOSED = re.compile("|".join(_ENCLOSURES))
_NESTING = 3
_END = re.compile(
    rf"[。！？；][。！？；*_]*+|[.!?][\"'”’)*_]{{0,4}}\s++|[!?;](?={_WIDE})|(?<={_WIDE})\.(?={_WIDE})"
)
_LAST_WORD = re.compile(r"[A-Za-z0-9.]*\Z")
_ABBREVIATION = re.compile(
    r"(?i:(?:[a-z]{1,2}\.)*[a-z]|ph\.d|mrs?|ms|dr|prof|st|jr|sr|vs|cf|fig|approx|incl|excl|dept|inc"
    r"|ltd|corp|co|al|vol|pp|ver|eq|est|resp|esp|viz|ca|ave|mt|jan|feb|apr|aug|sept?|oct|nov|dec)"
)
# How a sentence starts that needs the one before it.
_DEPENDENT_START = re.compile(
    r"(?:(?i:it|its|they|their|he|she|his|her|this|that|these|those|both|such|but|and|or|so|then"
    r"|otherwise|however|instead|therefore|because|hence|thus|if (?:so|not|it)|the (?:fix|cause"
    r"|reason|former|latter))\b|它|他|她|这|那|其中|该|但|不过|可是|然而|而|所以|因此|因为|于是|否则"
    r"|不然|然后|原因|结果|解决|后来)"
)
_OWN_LINE = re.compile(
    r"\d{1,2}[:：]\d\d|\d{4}[-/年]\d|[•·●◦▪※①-⑳]|[(（]?[\d一二三四五六七八九十]{1,2}[、)）]"
    r"|\[[^\]]{1,200}\]:|\*\*[^*]{1,40}(?:[:：]\*\*|\*\*[:：])"
)
_PAUSE = re.compile(r".*[，、；：,;\s]", re.DOTALL)


def width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(_WIDE_CHARACTER.findall(text))


def ends_with_colon(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


def join_text(first: str, second: str) -> str:
    return first + _separator(first, second) + second


def unwrap(paragraph: str, *, in_list: bool = False) -> list[str]:
    """Join hard-wrapped lines, but leave apart lines that were each written as a note."""
    lines = [line.strip() for line in paragraph.split("\n") if line.strip()]
    last_stop = max((at for at, line in enumerate(lines) if _END.search(f"{line} ")), default=-1)
    parts = lines[:1]
    for at, (before, line) in enumerate(pairwise(lines), 1):
        is_cut = before[-1] in ",，、" or width(before) >= WRAPPED_LINE_WIDTH
        is_wrap = (in_list or is_cut or at <= last_stop) and not _OWN_LINE.match(line)
        is_wrap = is_wrap and not before.startswith("[!")  # a callout's title
        parts += _separator(before, line) if is_wrap else "\n", line
    return "".join(parts).split("\n") if lines else []


def split_sentences(text: str) -> list[str]:
    """Split a text into sentences, joining short or dependent ones to the one before.

    Every character but the spaces between sentences is in exactly one piece.
    """
    spans: list[tuple[int, int]] = []
    start = last_width = 0
    for end in [*_sentence_ends(text), len(text)]:
        own = width(sentence := text[start:end].strip())
        is_short = own < SHORT_WIDTH and not ends_with_colon(sentence)
        is_dependent = is_short or last_width < SHORT_WIDTH or _DEPENDENT_START.match(sentence)
        fits = last_width + own <= (MAX_SENTENCE_CHARS if is_short else MAX_JOINED_WIDTH)
        if spans and is_dependent and fits:
            spans[-1], last_width = (spans[-1][0], end), last_width + own
        else:
            spans.append((start, end))
            last_width = own
        start = end
    joined = (text[start:end] for start, end in spans)
    pieces = (part for each in joined for part in split_at_limit(each, MAX_SENTENCE_CHARS, _PAUSE))
    return [piece.strip() for piece in pieces if piece.strip()]


def split_at_limit(text: str, limit: int, up_to_pause: re.Pattern[str]) -> Iterator[str]:
    """Yield pieces of at most `limit` characters, each ending at its last pause if it has one."""
    start = 0
    while len(text) - start > limit:
        found = up_to_pause.match(text, start, start + limit)
        end = found.end() if found else start + limit
        yield text[start:end]
        start = end
    yield text[start:]


def _separator(first: str, second: str) -> str:
    """Return the space to put between two texts, or none between Chinese ones."""
    is_wide = _WIDE_CHARACTER.match(first[-1:]) and _WIDE_CHARACTER.match(second)
    return "" if is_wide or first[-1:] in "：。；，" else " "


def _sentence_ends(text: str) -> Iterator[int]:
    plain = _CODE_OR_URL.sub(lambda found: "#" * len(found[0]), text)
    for _ in range(_NESTING):
        plain = _ENCLOSED.sub(_blanked, plain)
    for stop in _END.finditer(plain):
        if stop.end() < len(plain) and _is_end(plain, stop):
            yield stop.end()


def _blanked(enclosed: re.Match[str]) -> str:
    """Mask quoted or bracketed text, but keep its final stop if a capital follows."""
    after = enclosed.string[enclosed.end() : enclosed.end() + 2]
    if enclosed[0][-2] in ".!?" and after[:1] == " " and after[1:].isupper():
        return "#" * (len(enclosed[0]) - 2) + ".*"
    return "#" * len(enclosed[0])


def _is_end(plain: str, stop: re.Match[str]) -> bool:
    if not stop[0][-1].isspace():
        return True
    following = plain[stop.end()]
    if stop[0][0] != ".":
        return not following.islower()
    found = _LAST_WORD.search(plain[max(0, stop.start() - 12) : stop.start()])
    word = found[0] if found else ""
    start = stop.start() - len(word)
    is_step_number = word.isdigit() and (start == 0 or plain.endswith((": ", "："), 0, start))
    if word.endswith(".") or is_step_number or _ABBREVIATION.fullmatch(word):
        return False
    # An abbreviation that is not listed is short, and no capital follows it.
    return not (word.isalpha() and len(word) <= 4 and (following.islower() or following.isdigit()))
