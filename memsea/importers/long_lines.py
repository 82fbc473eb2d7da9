"""Splits an import's long line into short ones, without holding or parsing all of it at once.

Memsea 0.2.0 exported a card's whole history in one line, whatever its length.
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from memsea.core.batching import batched_by_size
from memsea.core.cards import parse_card
from memsea.core.errors import InvalidInput, TooLarge
from memsea.core.formats.records import LINE_REVISION_BYTES, LINE_REVISIONS, PastVersion

# How much of a line is read without passing any of it on.
MAX_LINE_BYTES = 32 * 1024 * 1024
# For a card's own fields, and for each revision: the largest fits with every character escaped.
MAX_PART_CHARS = 750_000
# Up to this much history is buffered, so that a damaged line imports nothing.
_MAX_BUFFERED_BYTES = 4 * 1024 * 1024

# An export has these before `revisions`, so its card is known while its history is being read.
_EXPORTED_FIRST = {"id", "created_at", "text", "state", "version"}
_TOO_LARGE = f"a card or a revision in the line is over {MAX_PART_CHARS:,} characters"
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


def split_line(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Yield a card's line, and then lines of its history. Raises ValueError unless it is JSON."""
    scanner, line = _Scanner(pieces), _LineBuffer()
    if not scanner.peek():
        return
    for _ in scanner.members("{", "}"):
        name, _ = scanner.value()
        if not isinstance(name, str):
            raise ValueError("expected a field's name")
        scanner.take(":")
        if name != "revisions" or scanner.peek() != "[":
            line.add_field(name, scanner.value()[1])
            continue
        for part in batched_by_size(_revisions(scanner), len, LINE_REVISIONS, LINE_REVISION_BYTES):
            line.buffered.append(b"[%b]" % b",".join(part))
            is_card_known = line.fields.keys() >= _EXPORTED_FIRST
            if is_card_known and scanner.bytes_buffered > _MAX_BUFFERED_BYTES:
                yield from line.flush()
                scanner.bytes_buffered = 0
    if scanner.peek():
        raise ValueError("there is more after the object")
    yield from line.flush()


def _revisions(scanner: "_Scanner") -> Iterator[bytes]:
    last = 0
    for position, _ in enumerate(scanner.members("[", "]")):
        revision, raw_json = scanner.value()
        try:
            revision = parse_card(revision, PastVersion)
        except InvalidInput as error:
            raise InvalidInput(f"revisions[{position}].{error.message}") from None
        if revision.version <= last:
            raise InvalidInput.of_field("revisions", "versions must rise")
        last = revision.version
        yield raw_json


class _LineBuffer:
    """The fields and revisions that have been read and not yet yielded, still as JSON."""

    def __init__(self) -> None:
        self.fields: dict[str, bytes] = {}
        self.buffered: list[bytes] = []  # arrays of revisions, oldest first
        self._size = 0
        self._is_card_flushed = False

    def add_field(self, name: str, raw_json: bytes) -> None:
        if self._is_card_flushed:
            raise InvalidInput("`revisions` must come last in so long a line; the rest is left out")
        self._size += len(json.dumps(name)) + len(raw_json)
        if self._size > MAX_PART_CHARS:
            raise TooLarge(_TOO_LARGE)
        self.fields[name] = raw_json

    def flush(self) -> Iterator[bytes]:
        if not self._is_card_flushed:
            self._is_card_flushed = True
            if len(self.buffered) > 1 and self.fields.get("created_at", b"null") == b"null":
                self.fields["created_at"] = json.dumps(datetime.now(UTC).isoformat()).encode()
            newest = {"revisions": self.buffered.pop()} if self.buffered else {}
            yield _object(self.fields | newest)
        while self.buffered:
            card_id = self.fields.get("id") or self.fields.get("history_of", b"null")
            card = {"history_of": card_id, "created_at": self.fields["created_at"]}
            yield _object(card | {"revisions": self.buffered.pop(0)})


def _object(fields: dict[str, bytes]) -> bytes:
    members = (b"%b:%b" % (json.dumps(name).encode(), value) for name, value in fields.items())
    return b"{%b}" % b",".join(members)


class _Scanner:
    """Reads JSON a value at a time, through a window that has room for the largest."""

    def __init__(self, pieces: Iterable[bytes]):
        self.bytes_buffered = 0
        self._texts = codecs.iterdecode(map(self._counted, pieces), "utf-8-sig")
        self._window, self._at = "", 0

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._window, self._at).end()  # type: ignore[union-attr]
            is_short = len(self._window) - self._at <= MAX_PART_CHARS
            if not (is_short and (more := next(self._texts, ""))):
                return self._window[self._at : self._at + 1]
            self._window, self._at = self._window[self._at :] + more, 0

    def take(self, *expected: str) -> str:
        if (found := self.peek()) not in expected:
            raise ValueError(f"expected {' or '.join(expected)}")
        self._at += 1
        return found

    def members(self, opening: str, closing: str) -> Iterator[None]:
        """Stop before each member of an object or array, for the caller to read it."""
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take(",", closing) == ",":
            yield

    def value(self) -> tuple[Any, bytes]:
        """The next value, and its JSON."""
        self.peek()
        start = self._at
        try:
            value, self._at = _DECODER.raw_decode(self._window, start)
        except json.JSONDecodeError as error:
            reached = len(self._window) if error.msg.startswith("Unterminated") else error.pos
            if reached - start > MAX_PART_CHARS - len(r"\ud83d\ude00"):
                raise TooLarge(_TOO_LARGE) from None
            raise ValueError(error.msg) from None
        return value, self._window[start : self._at].encode()

    def _counted(self, piece: bytes) -> bytes:
        self.bytes_buffered += len(piece)
        if self.bytes_buffered > MAX_LINE_BYTES:
            raise TooLarge(f"the line is over {MAX_LINE_BYTES // 2**20} MB")
        return piece
