"""How far each transcript has been captured into a project.

Positions lie in the same file as the outbox. So each server and identity has its own, and none
outlives the queued cards that it stands for.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from memsea.capture.transcripts import Position
from memsea.client.store.database import Database

# Made on first use: it is disposable, and older versions can share the file.
_TABLE = """CREATE TABLE IF NOT EXISTS transcripts (
    project TEXT NOT NULL,
    name BLOB NOT NULL,
    stamp TEXT NOT NULL,  -- of the file as it was when read to its end, or empty
    position BLOB NOT NULL,
    PRIMARY KEY (project, name)
)"""


def stamp_of(path: Path) -> str:
    facts = path.stat()
    return f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ino}"


class Positions:
    def __init__(self, database: Database, project: str):
        self.database = database
        self.project = project
        database.rows(_TABLE)

    def unread(self, path: Path, stamp: str) -> Position | None:
        """Where to go on. None if the file is unchanged."""
        for old_stamp, saved in self.database.rows(
            "SELECT stamp, position FROM transcripts WHERE project = ? AND name = ?",
            *(self.project, _name(path)),
        ):
            if old_stamp == stamp:
                return None
            with suppress(msgspec.DecodeError):
                position = msgspec.json.decode(saved, type=Position)
                has_same_size = old_stamp.partition(" ")[0] == stamp.partition(" ")[0]
                return position.rewound() if has_same_size else position
        return Position()

    def save(self, path: Path, position: Position, stamp: str = "") -> None:
        with self.database.transaction():
            self.database.rows(
                "REPLACE INTO transcripts VALUES (?, ?, ?, ?)",
                *(self.project, _name(path), stamp, msgspec.json.encode(position)),
            )


def _name(path: Path) -> bytes:
    """It holds the session's id, and stays when the file is moved or compressed."""
    return os.fsencode(path.name.removesuffix(".zst"))
