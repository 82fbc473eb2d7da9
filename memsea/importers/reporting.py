"""Interprets an import's summary, for the command line and the console."""

from collections.abc import Iterable

from memsea.importers.entries import ImportIssue, Summary
from memsea.importers.readers.contents import ARCHIVED_COPY, EMPTY
from memsea.importers.readers.files import DATABASE, OTHER_TYPE

# Any folder of notes has a picture or an empty page in it.
_EXPECTED = (EMPTY, OTHER_TYPE, DATABASE, ARCHIVED_COPY)


def has_failed(summary: Summary) -> bool:
    """Return whether there is something to fix before importing again."""
    expected = sum(problem.reason in _EXPECTED for problem in summary.problems)
    has_cards = summary.created or summary.unchanged or summary.spared
    return summary.skipped > summary.spared + (expected if has_cards else 0)


def group_by_reason(remarks: Iterable[ImportIssue]) -> dict[str, list[str]]:
    origins: dict[str, list[str]] = {}
    for remark in remarks:
        origins.setdefault(remark.reason, []).append(remark.origin)
    return origins
