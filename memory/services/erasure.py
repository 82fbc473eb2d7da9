"""Removes a forgotten card's text from the database's files, not only from its tables.

`secure_delete` is not enough. When SQLite rebalances a table it leaves stale copies of the rows
it moved, and never clears them. So card text is stored only in revisions, which are appended and
never move, and a forget overwrites them in place with blanks of the same size.
"""

import json
import logging
import threading

from infra.db.sqlite import truncate_wal
from memory.models import Card
from memsea.core.cards import TEXT_LIMITS

logger = logging.getLogger(__name__)

# Set at first, since the last process may have died between a forget and its checkpoint.
wal_needs_purge = threading.Event()
wal_needs_purge.set()


def overwrite_revisions(card: Card) -> None:
    for revision in card.revisions.all():
        for field in TEXT_LIMITS:
            setattr(revision, field, _blank_of_same_size(getattr(revision, field)))
        revision.save(update_fields=list(TEXT_LIMITS))


def purge_wal() -> None:
    """Truncate SQLite's write-ahead log, where old pages stay until then."""
    wal_needs_purge.clear()
    if not truncate_wal():
        wal_needs_purge.set()
        logger.warning("The database is busy; its journal will be emptied when it is free.")


def _blank_of_same_size(value: str | list[str]) -> str | list[str]:
    if isinstance(value, str):
        return " " * len(value.encode())
    return value and [" " * (len(json.dumps(value)) - len('[""]'))]
