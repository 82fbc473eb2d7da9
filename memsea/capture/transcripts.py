"""Reads a transcript in batches, from where an earlier run stopped."""

import json
import sys
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path

from msgspec import Struct, field

from memsea.capture import claude_code, codex
from memsea.capture.exclusions import is_excluded
from memsea.capture.messages import Conversation, Message, cards_of
from memsea.capture.visible import safe_string
from memsea.core.types import Json
from memsea.importers.entries import Entry, Found, Skipped

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

READ_ERRORS = (OSError, EOFError, zstd.ZstdError)
MAX_LINE_BYTES = 32 * 1024 * 1024
# Small enough that a hook commits several batches in its time.
BATCH_ENTRIES = 200
BATCH_CHARS = 100_000
BATCH_BYTES = 8 * 1024 * 1024


class Position(Struct, omit_defaults=True):
    offset: int = 0  # in the uncompressed bytes
    lines: int = 0
    # Of the bytes that were read last, to tell a file that grew from one that was rewritten.
    tail_length: int = 0
    tail_checksum: int = 0
    conversation: Conversation = field(default_factory=Conversation)
    trail: codex.KeyState = field(default_factory=codex.KeyState)
    left_out: str | None = None  # a session that has been in a workspace where memory is off

    def rewound(self) -> "Position":
        return Position(left_out=self.left_out)


class Transcript:
    """A transcript being read. `position` is at the end of the last batch that was yielded."""

    def __init__(self, path: Path, position: Position):
        self.path = path
        self.position = position
        self._checked = "", ""

    @property
    def is_left_out(self) -> bool:
        return self.position.left_out == self.position.conversation.session

    def batches(self) -> Iterator[list[Entry]]:
        """Yield the new entries in batches.

        Raises one of READ_ERRORS, or InvalidInput if its workspace's settings are unreadable.
        """
        is_compressed = self.path.suffix == ".zst"
        with zstd.ZstdFile(self.path) if is_compressed else self.path.open("rb") as file:
            self._resume(file)
            yield from self._batches_from(file)

    def _resume(self, file: BufferedIOBase) -> None:
        file.seek(self.position.offset - self.position.tail_length)
        if zlib.crc32(file.read(self.position.tail_length)) != self.position.tail_checksum:
            file.seek(0)
            self.position = self.position.rewound()

    def _batches_from(self, file: BufferedIOBase) -> Iterator[list[Entry]]:
        batch: list[Entry] = []
        start, chars = self.position.offset, 0
        for number, line in self._lines(file):
            if isinstance(line, str):
                batch.append(Skipped(f"{self.path}:{number}", line))
            elif message := self._message(line):
                source = f"{safe_string(self.path.name)}:{number}"
                cards = cards_of(message, self.position.conversation, source)
                batch += (Found(f"{self.path}:{number}", card) for card in cards)
                chars += len(message.content.text)
            is_full = len(batch) >= BATCH_ENTRIES or chars >= BATCH_CHARS
            if is_full or self.position.offset - start >= BATCH_BYTES:
                yield batch
                batch, start, chars = [], self.position.offset, 0
        yield batch

    def _lines(self, file: BufferedIOBase) -> Iterator[tuple[int, Json | str]]:
        """Yield each line's number, and its object or the reason why it has none."""
        position = self.position
        while raw := file.readline(MAX_LINE_BYTES):
            number, length, line = position.lines + 1, len(raw), _parse(raw)
            while len(raw) == MAX_LINE_BYTES and not raw.endswith(b"\n"):
                raw = file.readline(MAX_LINE_BYTES)
                length, line = length + len(raw), f"The line is over {MAX_LINE_BYTES >> 20} MB."
            if isinstance(line, str) and not raw.endswith(b"\n"):
                return  # it is still being written
            position.offset += length
            position.lines += raw.endswith(b"\n")
            position.tail_length, position.tail_checksum = len(raw), zlib.crc32(raw)
            yield number, line

    def _message(self, line: Json) -> Message | None:
        conversation = self.position.conversation
        if "payload" in line:
            message = codex.read(line, conversation, self.position.trail)
        else:
            message = claude_code.read(line, conversation)
        if message and not conversation.session:  # its first lines are missing
            conversation.session = safe_string(self.path.name.partition(".")[0])
        if (current := (conversation.session, conversation.workspace)) != self._checked:
            self._checked = current
            workspace = Path(conversation.workspace)
            # A path from another system would be taken as relative to our own directory.
            if workspace.is_absolute() and is_excluded(conversation.session, workspace):
                self.position.left_out = conversation.session
        return None if self.is_left_out else message


def _parse(raw: bytes) -> Json | str:
    try:
        line = json.loads(raw.decode("utf-8-sig").strip() or "{}", strict=False)
    except UnicodeDecodeError:
        return "The line is not UTF-8."
    except (ValueError, RecursionError):
        line = None
    return line if isinstance(line, dict) else "The line is not a JSON object."
