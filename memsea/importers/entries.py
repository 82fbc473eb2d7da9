"""The entries that readers yield, an import's summary, and the JSON Lines reader."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any, AnyStr, NamedTuple

from msgspec import Struct

from memsea.core.errors import MemseaError
from memsea.core.json_limit import check_value_count
from memsea.importers.long_lines import split_line

# A file of something else is turned down once, not line by line.
MAX_BAD_LINES_IN_A_ROW = 100
MAX_REMARKS = 100_000
# A longer line is read in pieces.
PIECE_SIZE = 256 * 1024


class Found(NamedTuple):
    origin: str  # such as "notes/a.md:12"
    fields: Any  # for `parse_line`
    note: str = ""  # what could not be kept


class Skipped(NamedTuple):
    origin: str
    reason: str


Entry = Found | Skipped


class ImportIssue(Struct):
    origin: str
    reason: str


class Summary(Struct):
    created: int = 0
    unchanged: int = 0
    redacted: int = 0  # of those created
    skipped: int = 0
    spared: int = 0  # of those skipped: the project has changed or forgotten the card
    queued: int = 0  # of those created: in the client's outbox, not yet on the server
    problems: list[ImportIssue] = []
    notes: list[ImportIssue] = []

    def skip(self, origin: str, reason: str) -> None:
        self.skipped += 1
        if len(self.problems) < MAX_REMARKS:
            self.problems.append(ImportIssue(origin, reason))

    def note(self, origin: str, reason: str) -> None:
        if len(self.notes) < MAX_REMARKS:
            self.notes.append(ImportIssue(origin, reason))

    def note_once(self, reason: str) -> None:
        if ImportIssue("", reason) not in self.notes:
            self.notes.insert(0, ImportIssue("", reason))

    def add(self, other: "Summary") -> None:
        for count in "created", "unchanged", "redacted", "skipped", "spared", "queued":
            setattr(self, count, getattr(self, count) + getattr(other, count))
        self.problems += other.problems[: MAX_REMARKS - len(self.problems)]
        for remark in other.notes:
            if remark.origin:
                self.note(remark.origin, remark.reason)
            else:
                self.note_once(remark.reason)

    def count_created(self, *, redacted: bool) -> None:
        self.created += 1
        self.redacted += redacted


def bounded_lines(stream: IO[AnyStr]) -> Iterator[AnyStr]:
    """Yield whole lines, or pieces of long ones."""
    while piece := stream.readline(PIECE_SIZE):
        yield piece


def json_lines(lines: Iterable[bytes], name: str) -> Iterator[Entry]:
    """Yield an entry for each JSON object in the output of `bounded_lines`.

    Lines end at line feeds only, since a string may hold U+2028.
    """
    bad_in_a_row, pieces = 0, iter(lines)
    for number, start in enumerate(pieces, start=1):
        origin, whole = f"{name}:{number}", _line_from(start, pieces)
        try:
            for line in split_line(whole) if len(start) >= PIECE_SIZE else whole:
                check_value_count(line, "the line")
                if text := line.decode().lstrip("\ufeff").strip():
                    if not isinstance(fields := json.loads(text), dict):
                        raise ValueError("expected an object")
                    yield Found(origin, fields)
                    bad_in_a_row = 0
            continue
        except MemseaError as error:
            cause = error.message
        except UnicodeDecodeError:
            cause = "is not UTF-8"
        except json.JSONDecodeError as error:
            cause = f"is not one JSON object ({error.msg}, at column {error.colno})"
        except (ValueError, RecursionError) as error:
            cause = f"is not one JSON object ({error})"
        if (bad_in_a_row := bad_in_a_row + 1) == MAX_BAD_LINES_IN_A_ROW:
            yield Skipped(origin, "this is not JSON Lines, so the rest was not read")
            return
        yield Skipped(origin, cause)
        for _ in whole:
            pass


def _line_from(piece: bytes, following: Iterator[bytes]) -> Iterator[bytes]:
    yield piece
    while len(piece) >= PIECE_SIZE and not piece.endswith(b"\n"):
        yield (piece := next(following, b""))
