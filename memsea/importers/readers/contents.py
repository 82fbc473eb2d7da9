"""Reads listed files into entries. A file that cannot be read is skipped."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator

from memsea.core.errors import InvalidInput
from memsea.core.formats.decoding import decode
from memsea.importers.entries import Entry, Skipped, bounded_lines, json_lines
from memsea.importers.readers.files import JSON_LINES, File, Listing, cause_of
from memsea.importers.readers.markdown import folder_state, markdown_entries

MAX_NOTE_BYTES = 8 * 1024 * 1024
MAX_NOTE_LINES = 200_000
EMPTY = "has no text"
ARCHIVED_COPY = "is an older copy of a card that is in cards/ too"

Progress = Callable[[int], object]


def read_entries(
    listing: Listing, encoding: str = "", progress: Progress = lambda size: None
) -> Iterator[Entry]:
    """Yield the entries of every file, and call `progress` with each count of bytes done."""
    yield from listing.skipped
    relative_paths = {file.relative_path for file in listing.files}
    for file in listing.files:
        path = file.relative_path
        # dsh-memory-mcp leaves both when a text that it has consolidated is added again.
        if folder_state(path) == "archived" and path.parents[1] / path.name in relative_paths:
            yield Skipped(file.origin, ARCHIVED_COPY)
            continue
        is_json = path.suffix.lower() in (*JSON_LINES, ".json")
        try:
            yield from (_json_entries if is_json else _text_entries)(file, encoding, progress)
        except InvalidInput as error:
            line = f":{error.details['line']}" if "line" in error.details else ""
            yield Skipped(file.origin + line, error.details.get("cause", error.message))
        except (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
            yield Skipped(file.origin, f"cannot be read: {cause_of(error)}")


def _json_entries(file: File, encoding: str, progress: Progress) -> Iterator[Entry]:
    def lines(text: io.TextIOWrapper) -> Iterator[bytes]:
        for line in bounded_lines(text):
            yield (encoded := line.encode(errors="surrogateescape"))
            progress(len(encoded))

    if not encoding or _is_utf_8(file):
        encoding = "utf-8"
    with file.open() as stream:
        # Damaged bytes pass through, and so cost only their own line.
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        try:
            yield from _or_empty(file, json_lines(lines(text), file.origin))
        except UnicodeError:
            raise InvalidInput(f"is not UTF-8 or {encoding} text") from None


def _is_utf_8(file: File) -> bool:
    """Test a file as `decode` does, but without holding it in memory."""
    with io.TextIOWrapper(file.open(), "utf-8") as text:
        try:
            return not any("\0" in piece for piece in bounded_lines(text))
        except UnicodeError:
            return False


def _text_entries(file: File, encoding: str, progress: Progress) -> Iterator[Entry]:
    text = ""
    if file.size <= MAX_NOTE_BYTES:
        with file.open() as stream:
            text = decode(stream.read(file.size), file.origin, encoding)
    if file.size > MAX_NOTE_BYTES or max(map(text.count, "\r\n")) > MAX_NOTE_LINES:
        limits = f"{MAX_NOTE_BYTES // 2**20} MB or {MAX_NOTE_LINES:,} lines"
        raise InvalidInput(f"is over {limits}; divide it")
    entries = list(_or_empty(file, markdown_entries(file, text)))
    for at, entry in enumerate(entries):
        yield entry
        progress(file.size * (at + 1) // len(entries) - file.size * at // len(entries))


def _or_empty(file: File, entries: Iterator[Entry]) -> Iterator[Entry]:
    yield next(entries, Skipped(file.origin, EMPTY))
    yield from entries
