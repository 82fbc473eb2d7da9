from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection


@contextmanager
def waiting_briefly(milliseconds: int) -> Iterator[None]:
    """For work that would rather fail than queue behind SQLite's one writer."""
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
