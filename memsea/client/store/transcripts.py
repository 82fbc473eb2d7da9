"""How far each chat transcript has been captured into a project.

It lies in the same file as the outbox, so that no position outlives the cards that it stands for.
"""

import os
from pathlib import Path

from memsea.client.store.database import Database

# Made on first use, since it is disposable.
_TABLE = """CREATE TABLE IF NOT EXISTS transcripts (
    project TEXT NOT NULL,
    name BLOB NOT NULL,
    stamp TEXT NOT NULL,  -- of the file as it was when read to its end, or empty
    position BLOB NOT NULL,
    PRIMARY KEY (project, name)
)"""


class TranscriptPositions:
    def __init__(self, database: Database, project: str):
        self._database = database
        self._project = project
        database.rows(_TABLE)

    def load(self, path: Path) -> tuple[str, bytes] | None:
        sql = "SELECT stamp, position FROM transcripts WHERE project = ? AND name = ?"
        rows = self._database.rows(sql, self._project, _name(path))
        return (rows[0]["stamp"], rows[0]["position"]) if rows else None

    def save(self, path: Path, stamp: str, position: bytes) -> None:
        with self._database.transaction():
            sql = "REPLACE INTO transcripts VALUES (?, ?, ?, ?)"
            self._database.rows(sql, self._project, _name(path), stamp, position)


def _name(path: Path) -> bytes:
    """The file's name, which holds the session's id and stays when it is moved or compressed."""
    return os.fsencode(path.name.removesuffix(".zst"))
