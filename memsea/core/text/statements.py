"""Normalises texts into keys that are equal for duplicates. In doubt, the keys differ."""

import re
import unicodedata
from functools import cache

from memsea.core.text.word_lists import word_set

DEFAULT_THRESHOLD = 0.9
"""The score from which a pair of cards is proposed for review."""

_MAX_LOOSE_KEY_CHARS = 1_000
# Korean is left out, because its spaces separate words.
_UNSPACED = "\u3001\u3002\u3008-\u3011\u3041-\u30ff\u3400-\u9fff"
_NARROW = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {
    **{ord(wide): f"{narrow} " for wide, narrow in zip("，；。！？", ",;.!?", strict=True)},
    ord("’"): "'",
}
_QUOTED = r"""(`+[^`]*`*|"[^"]*"?|“[^”]*”?|‘[^’]*’?|「[^」]*」?|(?<![A-Za-z0-9])'[^']*'?)"""
_CODE = r"[=#{}$|\\/<>;`\t]"
_CODE_OR_LIST = rf"{_CODE}|\n[^\w\n]|\n\d"
_TRAILING_PUNCTUATION = r"(?<=[^\W\d_]{2})(?:!!+|\.{3}|…+|[;,])$"

_SHORT_WORDS = word_set("""
    a i am an as at be by do go he hi if in is it me my no of on or so to up we
    de du el en er es il je la le un
""")
# In Ruby and Rust, the mark is part of these names.
_BANG_NAMES = word_set("""
    save create update destroy reload validate merge map sort reject select compact uniq gsub sub
    strip chomp flatten reverse slice print println eprintln format panic assert vec todo try
""")
_FILLERS = word_set("a an the please really very actually basically simply")
_FILLER_CHANGES_SENSE_BEFORE = word_set("few little")
_FILLER_CHANGES_SENSE_AFTER = word_set("no not never")
_LEAD_IN = (
    r"(?:(?i:note|remember|reminder|fyi|important|btw)(?: that|[:,]) "
    r"|请?(?:注意|记住|提醒|备注)[:,] ?|请(?!求|假))"
)


def statement_key(text: str) -> str:
    """Return a key that ignores spacing, widths, a final stop and the first capital.

    Code and quoted text must match exactly, and a list must keep its lines and indents.
    """
    if "\n" in text or "\r" in text:
        text = text.replace("\r\n", "\n").rstrip().lstrip("\n")
        if "\n" in text and not _is_wrapped_prose(text):
            if _pattern(_CODE).search(text) or '"' in text:
                return text
            return _normalize_ends("\n".join(line.rstrip() for line in text.split("\n")))
    parts = _pattern(_QUOTED).split(text.strip())
    parts[::2] = map(_normalize_spacing, parts[::2])
    return _normalize_ends("".join(parts).strip())


def loose_key(text: str) -> str:
    """Return a key that also ignores articles, commas and lead-ins. It is too loose for a merge."""
    if len(text) > _MAX_LOOSE_KEY_CHARS:
        return _normalize_ends(text.strip())
    key = statement_key(text)
    if "\n" in key:
        return key
    if lead_in := _pattern(_LEAD_IN).match(key):
        key = _without_first_capital(key[lead_in.end() :])
    parts = _pattern(_QUOTED).split(_pattern(_TRAILING_PUNCTUATION).sub("", key))
    parts[::2] = map(_without_fillers, parts[::2])
    return _without_first_capital("".join(parts))


def _without_fillers(prose: str) -> str:
    words = prose.split(" ")
    kept = []
    for before, word, after in zip(["", *words], words, [*words[1:], "."], strict=False):
        if word in _FILLERS and after != "." and after not in _FILLER_CHANGES_SENSE_BEFORE:
            if before not in _FILLER_CHANGES_SENSE_AFTER and not before.endswith("n't"):
                continue
        elif word[-1:] == "," and word[:-1].isalpha() and word[:-1] not in ("no", "not"):
            word = word[:-1]
        kept.append(word)
    return " ".join(kept)


def _is_wrapped_prose(text: str) -> bool:
    is_sentence = text[0].isupper() or text[-1] in ".!。！"
    return is_sentence and not _pattern(_CODE_OR_LIST).search(text)


def _normalize_spacing(prose: str) -> str:
    if prose.isascii() and prose.isprintable() and "  " not in prose and " ," not in prose:
        return prose
    if not prose.isascii():
        prose = _pattern("[\uff01-\uff5e。’]").sub(
            lambda wide: _NARROW[ord(wide[0])], unicodedata.normalize("NFC", prose)
        )
    # The brackets keep a space that borders on a quotation.
    prose = " ".join(f"[{prose}]".split())[1:-1].replace(" , ", ", ")
    if prose.isascii():
        return prose
    return _pattern(
        rf" (?:(?<=[{_UNSPACED}]: )|(?<=[{_UNSPACED}] )(?![^\w,;:!?()、])"
        rf"|(?<![^\w,;:.!?()、] )(?=[{_UNSPACED}]))"
    ).sub("", prose)


def _normalize_ends(text: str) -> str:
    return _without_first_capital(_without_final_stop(text))


def _without_final_stop(text: str) -> str:
    body, last = text[:-1], text[-2:-1]
    if text.endswith((".", "。")):
        # After a space, a stop or a slash, it is a path: `git add .`, `cd ..`.
        return body if last.isalnum() or (last and last in ")]%\"'`”’」》") else text
    if text.endswith("!"):
        word = body.rpartition(" ")[2]
        is_plain = word.isalpha() and len(word) > 1 and word not in _BANG_NAMES
        return body if is_plain or (last.isalpha() and not last.isascii()) else text
    return text


def _without_first_capital(text: str) -> str:
    if not text[:1].isupper():
        return text
    first, _, rest = text[:80].partition(" ")
    word = first.rstrip(",:").replace("'", "").replace("-", "")
    lowered = word.lower()
    is_plain = word.isalpha() and word[1:] == lowered[1:] and not rest.startswith(("=", ":="))
    # Short words and those with no vowel are variables and units: `X`, `Mb`, `Mbps`.
    is_word = lowered in _SHORT_WORDS or (len(word) > 2 and lowered.strip("bcdfghjklmnpqrstvwxz"))
    is_file = lowered.endswith("file") and lowered not in ("file", "profile")
    return text[0].lower() + text[1:] if is_plain and is_word and not is_file else text


# Compiled on first use, because the hook pays for this module's import.
_pattern = cache(re.compile)
