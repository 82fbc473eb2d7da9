"""Edits JSON that may have comments and trailing commas, and changes no byte outside the edit."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Span(NamedTuple):
    key: str | int
    start: int  # of the key, in an object
    value_start: int
    end: int


def parse(text: str) -> Any:
    return json.loads(_blank(_TRAILING_COMMA, _blank(_COMMENT, text)))


def has_value(text: str) -> bool:
    return bool(_blank(_COMMENT, text).strip())


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value, and make the containers above it. A list's length as the key appends."""
    source = _Source(text)
    span = source.root
    for depth, key in enumerate(keys):
        child = source.child(span, key)
        if child is None:
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return source.insert(span, key, value)
        span = child
    return source.replace(span, value)


def delete(text: str, keys: Keys) -> str:
    """Remove a value, and the containers above it that this leaves with nothing inside."""
    source = _Source(text)
    parent = span = source.root
    for key in keys:
        if (child := source.child(span, key)) is None:
            return text
        parent, span = span, child
    edited = source.cut(parent, span)
    opened = parent.value_start + 1
    closed = parent.end - 1 - (len(text) - len(edited))
    if edited[opened:closed].strip():
        return edited
    emptied = edited[:opened] + edited[closed:]
    return delete(emptied, keys[:-1]) if len(keys) > 1 else emptied


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Turn what the pattern's group matches into spaces, so that positions and lines stay true."""
    return pattern.sub(lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)


class _Source:
    def __init__(self, text: str):
        self.text = text
        self.uncommented = _blank(_COMMENT, text)
        self.plain = _blank(_TRAILING_COMMA, self.uncommented)
        start = self._skip(0)
        self.root = _Span("", start, start, len(self.plain.rstrip()))
        indented = re.search(r'^[ \t]+(?=")', self.plain, re.MULTILINE)
        self.step = self._margin(indented.end()) if indented else ""

    def children(self, parent: _Span) -> list[_Span]:
        spans: list[_Span] = []
        start = self._skip(parent.value_start + 1)
        while start < parent.end - 1:
            key, value_start = len(spans), start
            if self.plain[parent.value_start] == "{":
                key, key_end = _DECODER.raw_decode(self.plain, start)
                value_start = self._skip(key_end)
            _, end = _DECODER.raw_decode(self.plain, value_start)
            spans.append(_Span(key, start, value_start, end))
            start = self._skip(end)
        return spans

    def child(self, parent: _Span, key: str | int) -> _Span | None:
        """Return a member of a container. Of a repeated key it is the last, which clients read."""
        return {span.key: span for span in self.children(parent)}.get(key)

    def replace(self, span: _Span, value: Any) -> str:
        old = self.text[span.value_start : span.end]
        new = self._dump(value, self._margin(span.start) if "\n" in old else None)
        return self.text[: span.value_start] + new + self.text[span.end :]

    def insert(self, parent: _Span, key: str | int, value: Any) -> str:
        label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
        # After any comment, which belongs to what is already there.
        at = len(self.text[: parent.end - 1].rstrip())
        before, after = self.text[:at], self.text[at:]
        is_one_line = "\n" not in self.text[at : parent.end]
        siblings = self.children(parent)
        if not siblings:
            outer = self._margin(parent.start)
            margin = outer + (self.step or "  ")
            closing = f"\n{outer}" if is_one_line else ""
            return f"{before}\n{margin}{label}{self._dump(value, margin)}{closing}{after}"
        last = siblings[-1]
        if self._comma_after(last) is None:
            before = f"{before[: last.end]},{before[last.end :]}"
        else:
            after = f",{after}"
        if is_one_line:
            return f"{before} {label}{self._dump(value, None)}{after}"
        margin = self._margin(last.start)
        return f"{before}\n{margin}{label}{self._dump(value, margin)}{after}"

    def cut(self, parent: _Span, span: _Span) -> str:
        before, after = self.text[: span.start], self.text[span.end :]
        earlier = [sibling for sibling in self.children(parent) if sibling.end <= span.start]
        if (comma := self._comma_after(span)) is not None:
            after = self.text[span.end : comma] + self.text[comma + 1 :]
        elif earlier and (comma := self._comma_after(earlier[-1])) is not None:
            before = before[:comma] + before[comma + 1 :]
        # The line break before it may be what ends a comment, so it goes only if another follows.
        ends_its_line = re.match(r"[ \t\r]*\n", after)
        return (before.rstrip() if ends_its_line else before.rstrip(" \t")) + after

    def _comma_after(self, span: _Span) -> int | None:
        found = re.compile(r"\s*,").match(self.uncommented, span.end)
        return found.end() - 1 if found else None

    def _skip(self, position: int) -> int:
        separators = _SEPARATORS.match(self.plain, position)
        return separators.end() if separators else position

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line.removesuffix(line.lstrip(" \t"))

    def _dump(self, value: Any, margin: str | None) -> str:
        """Serialise a value, on one line if there is no margin."""
        indent = None if margin is None else self.step or "  "
        return json.dumps(value, ensure_ascii=False, indent=indent).replace("\n", f"\n{margin}")
