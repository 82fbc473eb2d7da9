"""Turns a card's text, which may be hostile, into HTML."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from memsea.core.text.terms import CJK_CHARACTERS

# Comparing is quadratic at worst. Longer rewrites are shown as one removal and one addition.
MAX_COMPARED_WORDS = 1500
CONTEXT_CHARS = 100

_WORDS = re.compile(rf"[^\W{CJK_CHARACTERS}]+|\s+|.", re.DOTALL)
# Images would make the browser fetch. References hide text that agents still get, and multiply it.
_MARKDOWN = MarkdownIt("js-default", {"html": False, "breaks": True})
_MARKDOWN.disable(["image", "reference"])


def markdown(text: str) -> SafeString:
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)  # a table's alignment, which the content policy forbids
        if token.tag in ("h1", "h2"):
            token.tag = "h3"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrSet("rel", "noopener noreferrer nofollow")
    return mark_safe(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def highlighted(text: str, spans: Sequence[tuple[int, int]], limit: int) -> SafeString:
    """About `limit` characters, from just before the first span."""
    is_far = spans and spans[0][1] > limit
    start = max(0, spans[0][0] - limit // 4) if is_far else 0
    end, position = start + limit, start
    parts: list[str] = ["…" if start else ""]
    for first, last in spans:
        if position <= first < end:
            parts += [escape(text[position:first]), _wrap_in_tag("mark", text[first:last])]
            position = last
    parts += [escape(text[position:end]), "…" if max(end, position) < len(text) else ""]
    return mark_safe("".join(parts))


def word_diff(before: str, after: str) -> SafeString:
    """The text after, with what was removed and added marked word by word."""
    parts: list[str] = []
    for gone, come in _diff_segments(before, after):
        if gone == come:
            parts.append(escape(come))
        else:
            parts += [_wrap_in_tag("del", gone), _wrap_in_tag("ins", come)]
    return mark_safe("".join(parts))


def side_by_side(first: str, second: str) -> tuple[SafeString, SafeString]:
    """Each text with its own words marked. Long stretches that they share are cut short."""
    left: list[str] = []
    right: list[str] = []
    for ours, theirs in _diff_segments(first, second):
        left.append(_abridged(ours) if ours == theirs else _wrap_in_tag("mark", ours))
        right.append(_abridged(theirs) if ours == theirs else _wrap_in_tag("mark", theirs))
    return mark_safe("".join(left)), mark_safe("".join(right))


def _wrap_in_tag(tag: str, text: str) -> str:
    return format_html("<{0}>{1}</{0}>", tag, text) if text else ""


def _abridged(text: str) -> str:
    if len(text) <= 3 * CONTEXT_CHARS:
        return escape(text)
    start, end = (_WORDS.findall(part) for part in (text[:CONTEXT_CHARS], text[-CONTEXT_CHARS:]))
    whole_words = "".join(start[:-1]).rstrip(), "".join(end[1:]).lstrip()
    return format_html('{}<span class="muted"> […] </span>{}', *whole_words)


def _diff_segments(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Both texts in matching pieces, each of which is either shared or different."""
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    head = _common_prefix_length(old, new)
    tail = _common_prefix_length(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    steps: Sequence[tuple[str, int, int, int, int]] = [("replace", 0, len(removed), 0, len(added))]
    if max(len(removed), len(added)) <= MAX_COMPARED_WORDS:
        steps = SequenceMatcher(str.isspace, removed, added).get_opcodes()

    yield "".join(old[:head]), "".join(new[:head])
    for _, old_start, old_end, new_start, new_end in steps:
        yield "".join(removed[old_start:old_end]), "".join(added[new_start:new_end])
    yield "".join(old[len(old) - tail :]), "".join(new[len(new) - tail :])


def _common_prefix_length(first: list[str], second: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
