"""Reads listed files into entries. A file that cannot be read holds up no other."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator

from memsea.core.errors import InvalidInput
from memsea.sync.entries import Entry, Skipped, json_lines
from memsea.sync.readers.files import JSON_LINES, File, Listing, cause_of
from memsea.sync.readers.markdown import markdown_entries

UTF_8 = "utf-8"
MAX_NOTE_BYTES = 8 * 1024 * 1024
MAX_NOTE_LINES = 200_000
EMPTY = "has no text"

Progress = Callable[[int], object]


def read_entries(
    listing: Listing, encoding: str = UTF_8, progress: Progress = lambda size: None
) -> Iterator[Entry]:
    """`progress` is told how many more of the listing's bytes have been dealt with."""
    yield from listing.skipped
    for file in listing.files:
        is_json = file.place.suffix.lower() in (*JSON_LINES, ".json")
        try:
            yield from (_json_entries if is_json else _text_entries)(file, encoding, progress)
        except UnicodeError as error:
            where = f" (byte {error.start:,})" if isinstance(error, UnicodeDecodeError) else ""
            cause = f"is not {encoding.upper()}{'' if is_json else where}"
            yield Skipped(file.origin, f"{cause}; import it by itself, as with --encoding gb18030")
        except InvalidInput as error:
            line = f":{error.details['line']}" if "line" in error.details else ""
            yield Skipped(file.origin + line, error.details.get("cause", error.message))
        except (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
            yield Skipped(file.origin, f"cannot be read: {cause_of(error)}")


def _json_entries(file: File, encoding: str, progress: Progress) -> Iterator[Entry]:
    def lines(text: io.TextIOWrapper) -> Iterator[bytes]:
        for line in text:
            yield (encoded := line.encode(errors="surrogateescape"))
            progress(len(encoded))

    # Bytes that don't fit the encoding pass through, and so cost only their own line.
    with io.TextIOWrapper(file.open(), encoding, errors="surrogateescape") as text:
        yield from _or_empty(file, json_lines(lines(text), file.origin))


def _text_entries(file: File, encoding: str, progress: Progress) -> Iterator[Entry]:
    text = ""
    if file.size <= MAX_NOTE_BYTES:
        with file.open() as stream:
            text = stream.read(file.size).decode(encoding)
    if file.size > MAX_NOTE_BYTES or max(map(text.count, "\r\n")) > MAX_NOTE_LINES:
        limits = f"{MAX_NOTE_BYTES // 2**20} MB or {MAX_NOTE_LINES:,} lines"
        raise InvalidInput(f"is over {limits}; divide it")
    if "\0" in text:
        raise InvalidInput("has a NUL character; if it is UTF-16, give --encoding utf-16-le")
    entries = list(_or_empty(file, markdown_entries(file, text)))
    for at, entry in enumerate(entries):
        yield entry
        progress(file.size * (at + 1) // len(entries) - file.size * at // len(entries))


def _or_empty(file: File, entries: Iterator[Entry]) -> Iterator[Entry]:
    yield next(entries, Skipped(file.origin, EMPTY))
    yield from entries
