"""Validates and masks the entries that readers found, and groups them into batches."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from memsea.core.batching import batched_by_size
from memsea.core.errors import MemseaError
from memsea.core.formats.records import AnyRecord, Record, parse_line
from memsea.importers.entries import Entry, Skipped, Summary

BATCH_RECORDS = 500
# Under the 1 MB that proxies commonly allow.
BATCH_BYTES = 900_000
# A repeat from further back is found by the store.
REMEMBERED_IDS = 100_000


class Checked(NamedTuple):
    origin: str
    record: AnyRecord
    line: bytes


def batches(entries: Iterable[Entry], summary: Summary) -> Iterator[list[Checked]]:
    """Yield batches of valid records. Invalid and repeated ones are counted in `summary`."""
    checked = _distinct(entries, summary)
    return batched_by_size(checked, lambda each: len(each.line), BATCH_RECORDS, BATCH_BYTES)


def _distinct(entries: Iterable[Entry], summary: Summary) -> Iterator[Checked]:
    seen: dict[str, tuple[str, int]] = {}
    for entry in entries:
        if isinstance(entry, Skipped):
            summary.skip(*entry)
            continue
        try:
            record = parse_line(entry.fields)
        except MemseaError as error:
            summary.skip(entry.origin, error.message)
            continue
        if entry.note:
            summary.note(entry.origin, entry.note)
        line = msgspec.json.encode(record)
        if isinstance(record, Record):
            compared = msgspec.json.encode(record.without_location()) if record.from_note else line
            content = hash(compared)
            if record.id in seen:
                first_origin, first_hash = seen[record.id]
                if first_hash == content:
                    summary.unchanged += 1
                else:
                    summary.skip(entry.origin, f"{first_origin} has the same id, '{record.id}'")
                continue
            if len(seen) == REMEMBERED_IDS:
                seen.clear()
            seen[record.id] = entry.origin, content
        yield Checked(entry.origin, record, line)
