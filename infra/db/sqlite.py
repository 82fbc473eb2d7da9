"""Sets SQLite's busy timeout and truncates its log. On MySQL these do nothing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import OperationalError, connection

CHECKPOINT_WAIT_SECONDS = 3


@contextmanager
def busy_timeout(milliseconds: int) -> Iterator[None]:
    """Shortens SQLite's wait for the write lock, for work that would rather fail than queue."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={milliseconds}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual}")


def truncate_wal() -> bool:
    """Empties SQLite's write-ahead log. Returns False if the database stayed busy."""
    if connection.vendor != "sqlite":
        return True
    deadline = time.monotonic() + CHECKPOINT_WAIT_SECONDS
    # Short tries, because a checkpoint holds up writers while it waits for readers.
    with suppress(OperationalError), busy_timeout(100), connection.cursor() as cursor:
        while is_busy := cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() > deadline:
                break
            time.sleep(0.01)
        return not is_busy
    return False
