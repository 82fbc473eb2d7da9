"""Finds text between markers: `<private>` blocks and armoured private keys."""

import re
from collections.abc import Iterator

from memsea.core.redaction.spans import Span, regex

# Example: «<private>»my address</private>
PRIVATE_TAG = (
    r"""(?i)<[ \t]{0,4}(/?)[ \t]{0,4}private(?:\s{1,8}[\w-]{1,40}=[^<>]{0,200})?\s{0,8}>"""
)
# A tag that is talked about, or is a type argument, opens nothing unless a closing tag follows.
# Example: wrap it in «<private> tags»
MENTIONED_TAG = r"(?<=`)<[^<>]+>`|(?<=\w)<Private>|<\w+>(?: (?:tag|block|element)s?\b| ?标签)"

# Example: «--- END EC PRIVATE KEY ---»
KEY_MARKER = r"(?i)-{3,5} ?(BEGIN|END) (?:[A-Z0-9]{1,12} ){0,3}PRIVATE KEY(?: BLOCK)? ?-{3,5}"
_LINE_BREAK = r"""(?:[\s>#"',+]|\\{1,4}[nr])"""
# What is left of a key without its END line: armour headers, long lines, and a short last one.
# Example: «\n{64}\nq8Zx==»
KEY_BODY = (
    rf"(?:{_LINE_BREAK}{{0,40}}+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}}){{0,4}}"
    rf"(?:{_LINE_BREAK}{{0,40}}+(?:(?:[A-Za-z0-9+/=]|\\/){{16,}}+|MI[A-Za-z0-9+/]+))+"
    r"(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]{1,15}(?![^\r\n\\\".…]))?"
)
# Likewise without its BEGIN line, matched on the reversed text.
# Example: «\n==xZ8q\n{64}»
KEY_BODY_REVERSED = (
    r"(?:(?:\s|n\\){1,40}+[A-Za-z0-9+/=]{1,39}+)?(?:(?:\s|n\\){1,40}+[A-Za-z0-9+/=]{40,})+"
)


def find_private_blocks(text: str, lowered: str) -> list[Span]:
    """Find `<private>` blocks. One that is never closed runs to the end of the text."""
    if "private" not in lowered:
        return []
    blocks: list[Span] = []
    unclosed: list[re.Match[str]] = []
    for tag in regex(PRIVATE_TAG).finditer(text):
        if not tag[1]:
            unclosed.append(tag)
        elif unclosed:
            blocks.append(Span(unclosed.pop().start(), tag.end(), "private_block"))
    for tag in unclosed:
        if not regex(MENTIONED_TAG).match(text, tag.start()):
            return [*blocks, Span(tag.start(), len(text), "private_block")]
    return blocks


def find_private_keys(text: str) -> Iterator[Span]:
    """Find armoured keys, whole or cut at either end. A marker with no key is only a mention."""
    previous: re.Match[str] | None = None
    for marker in regex(KEY_MARKER).finditer(text):
        if marker[1].upper() == "BEGIN":
            if body := regex(KEY_BODY).match(text, marker.end()):
                yield Span(marker.start(), body.end(), "private_key")
        else:
            gap = text[previous.end() if previous else 0 : marker.start()]
            if previous and previous[1].upper() == "BEGIN":
                if regex(r"[A-Za-z0-9+/]{16}|\A(?:\r?\n|\\n)\w").search(gap):
                    yield Span(previous.start(), marker.end(), "private_key")
            elif body := regex(KEY_BODY_REVERSED).match(gap[::-1]):
                yield Span(marker.start() - body.end(), marker.end(), "private_key")
        previous = marker
