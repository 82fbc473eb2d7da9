"""Finds recovery codes, wallet seed phrases and payment card numbers."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile

from memsea.core.redaction.spans import Span, holds_any, regex
from memsea.core.redaction.strength import Strength, is_common_word, strength_of

_RECOVERY_TRIGGERS = ("recovery", "back", "scratch", "emergency", "rescue", "2fa", "mfa")
_SEED_TRIGGERS = ("seed", "mnemonic", "phrase", "words", "wallet", "助", "钱包")
_DIGITS_TO_ZEROS = bytes.maketrans(b"123456789", b"000000000")

# What may stand between a label and its list: " for GitHub:", " are", or a heading's end.
_INTRODUCTION = (
    r"(?:(?:(?: (?:for|of|on|from|to)\b| ?[(（]|, |[^\x00-\x7f是为：])[^\n:：]{0,40}?)?"
    r"""(?:[*"']{0,2} ?(?:[:：=]|(?=\r?\n))| (?:is|are)\b:?|[是为]：?)|(?= ))"""
    r"""(?:[\s"'`*\[=–—-]|(?<=```)[a-z]{1,8}\n){0,40}+"""
)
_ITEM_NUMBER = r"(?:\d{1,2}[.)、] ?)"

# Example: my «backup codes for github: »1234 5678
RECOVERY_LABEL = (
    r"(?:(?:recovery|back-?up|scratch|emergency|rescue|[2m]fa)[ _-]?codes?|recovery[ _-]?keys?"
    rf"|(?:恢复|恢復|备用|備用|备份|救援|应急)(?:验证|安全|代)?[码碼]|恢复密钥){_INTRODUCTION}"
)
# Example: 1. «a1b2c-3d4e5»
RECOVERY_CODE = (
    rf"{_ITEM_NUMBER}?(\d{{4}} \d{{4}}|[a-z\d]{{4,8}}(?:-[a-z\d]{{4,8}}){{1,11}}|[a-z\d]{{8,64}}"
    r"|\d{6,7}|[a-z\d]{5}\.[a-z\d]{5})(?![\w/(-]|\.\w)"
)
# Example: «`, and `»
LIST_SEPARATOR = r"""(?:[\s,;，、；和"'`*|•-]|and\b|\[[ x]\]|\(used\)){1,40}+"""
# Example: «jira-4821»
TICKET_ID = r"[a-z]+-\d+"

_SEED_NAME = (
    r"seed(?:[ _-]?(?:phrase|words))?|mnemonic(?: phrase)?|(?:recovery|backup|secret|wallet)"
    r"[ _-]?(?:phrase|words)|(?:12|24) words"
    r"|wallet(?: backup)?|助记词|助記詞|钱包"
)
_SEED_WORD = rf"{_ITEM_NUMBER}?(?:[a-z]{{3,9}}\b|[\u4e00-\u9fff](?![\u4e00-\u9fff]))"
# A label, then 12 to 25 words or spaced Chinese characters.
# Example: 助记词：«的 一 是 在 不 了 有 和 人 这 中 大»
LABELLED_SEED = (
    rf"(?P<label>{_SEED_NAME}){_INTRODUCTION}"
    rf"(?P<words>{_SEED_WORD}(?:(?:,?[ \t]{{1,8}}|\r?\n){_SEED_WORD}){{11,24}})"
)
# Twelve or more short words that start a line, a quotation or a value.
# Example: \n«oven tribe fossil giant hover puzzle scatter width orbit walnut velvet canyon»
WORD_RUN = r"""[\n:="'`] ?([a-z]{3,8}+(?: (?!the |and |for )[a-z]{3,8}+\b){11,})"""

# Example: paid with «4539 1488 0343 6467».
CARD_NUMBER = (
    r"(?:[3-6]\d|2[2-7])\d\d"
    r"(?:\d{10,15}|([ -])(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3})?|\d{6}\1\d{4,5}))\b"
)
# Example: my «visa» is
CARD_WORD = (
    r"(?<!dis)(?<!wild)card|\b(?:visa|amex|cc|pan|cv[vc]2?|exp(?:iry|ires)?|pa(?:y|id) with)\b"
    r"|karte|tarjeta|carte|卡|银联|カード|카드"
)
# Example: «order» no.
OTHER_NUMBER_WORD = (
    r"(?:\b|_)(?:id|order|invoice|tracking|trace|serial|ref(?:erence)?|transaction|imei|iban"
    r"|timestamp|ticket|parcel|sim|ports?)s?\b|单号|订单|编号|流水|身份证|序列号|时间戳"
)
# Example: Stripe's «test card»
TEST_CARD = r"\b(?:test(?:ing)?|sandbox|dummy|fake)\b(?: \w{1,12})? (?:card|visa|number)|测试卡"


def find_codes(text: str, lowered: str) -> list[Span]:
    spans: list[Span] = []
    if (
        ("code" in lowered and holds_any(lowered, _RECOVERY_TRIGGERS))
        or "recovery" in lowered
        or (not lowered.isascii() and holds_any(lowered, "恢备備援急"))
    ):
        spans += _recovery_codes(text, lowered)
    if lowered.count(" ") + lowered.count("\n") >= 11:
        spans += _seed_phrases(lowered)
    # Several times faster than searching for CARD_NUMBER.
    if lowered.encode("ascii", "replace").translate(_DIGITS_TO_ZEROS, b" -").find(b"0" * 14) >= 0:
        spans += _card_numbers(lowered)
    return spans


def _recovery_codes(text: str, lowered: str) -> Iterator[Span]:
    """Find the codes after a label. The codes of one list have one length."""
    position = 0
    while label := regex(RECOVERY_LABEL).search(lowered, position):
        position = label.end()
        codes: list[re.Match[str]] = []
        while code := regex(RECOVERY_CODE).match(lowered, position):
            if codes and (len(code[1]) != len(codes[0][1]) or is_common_word(code[1])):
                break
            codes.append(code)
            separator = regex(LIST_SEPARATOR).match(lowered, code.end())
            position = (separator or code).end()
        if any(_is_code(text[slice(*code.span(1))], alone=len(codes) == 1) for code in codes):
            yield from (Span(*code.span(1), "recovery_code") for code in codes)


def _is_code(value: str, *, alone: bool) -> bool:
    """Return whether a value is more like a generated code than like a word, name or ticket."""
    actual = strength_of(value, literal=True)
    if value.count("-") >= 2 and len(set(map(len, value.split("-")))) == 1:
        return True  # ABCD-EFGH-IJKL
    if not alone:
        return any(map(str.isdigit, value)) or actual >= Strength.MIXED
    is_capitals = value.isupper() and not regex(TICKET_ID).fullmatch(value.lower())
    return actual >= Strength.MIXED or (actual is Strength.NAME and is_capitals)


def _seed_phrases(lowered: str) -> Iterator[Span]:
    """Find twelve or more BIP-39 words. After a label, some may be from another list."""
    for run in regex(WORD_RUN).finditer("\n" + lowered):
        words = list(takewhile(_seed_words().__contains__, run[1].split(" ")))
        if len(words) >= 12 and len(set(words)) > 8:
            start = run.start(1) - 1
            yield Span(start, start + len(" ".join(words)), "seed_phrase")
    if not holds_any(lowered, _SEED_TRIGGERS):
        return
    for match in regex(LABELLED_SEED).finditer(lowered):
        words = regex(r"[^\s\d.,)、]+").findall(match["words"])
        unlisted = [word for word in words if word.isascii() and word not in _seed_words()]
        most_unlisted = 0 if match["label"] in ("seed", "wallet", "钱包") else len(words) // 2
        is_sentence = any(len(word) <= 4 and is_common_word(word) for word in unlisted)
        if len(unlisted) <= most_unlisted and not is_sentence:
            yield Span(*match.span("words"), "seed_phrase")


@cache
def _seed_words() -> frozenset[str]:
    """Load the BIP-39 English word list, which few texts need."""
    from mnemonic import Mnemonic

    return frozenset(Mnemonic("english").wordlist)


def _card_numbers(lowered: str) -> Iterator[Span]:
    """Find numbers with a valid check digit that are called a card, grouped like one, or alone."""
    for number in regex(CARD_NUMBER).finditer(lowered):
        start, end = number.span()
        before, after = lowered[max(0, start - 48) : start], lowered[end : end + 24]
        if regex(r"(?:\w-?|\d\.|\d{4} |[/#])\Z").search(before) or regex(r"[.-]\d").match(after):
            continue  # part of something longer
        if not _passes_luhn(number[0]) or regex(TEST_CARD).search(before):
            continue
        # The nearest word that says what the number is decides.
        *earlier, since_card_word = regex(CARD_WORD).split(before)
        if regex(OTHER_NUMBER_WORD).search(since_card_word):
            continue
        is_whole_text = number[0] == lowered.strip() and end - start <= 16  # longer ones are ids
        if earlier or number[1] or is_whole_text or regex(CARD_WORD).search(after):
            yield Span(start, end, "card_number")


def _passes_luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0
