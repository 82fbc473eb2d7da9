"""Decides where to go on in each transcript."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from memsea.capture.transcripts import Position
from memsea.client.store.replica import Replica
from memsea.client.store.transcripts import TranscriptPositions


def stamp_of(path: Path) -> str:
    facts = path.stat()
    return f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ino}"


class Positions:
    def __init__(self, replica: Replica, project: str):
        self._stored = TranscriptPositions(replica.database, project)

    def unread(self, path: Path, stamp: str) -> Position | None:
        """Where to go on. None if the file is unchanged."""
        if stored := self._stored.load(_name(path)):
            old_stamp, saved = stored
            if old_stamp == stamp:
                return None
            with suppress(msgspec.DecodeError):
                position = msgspec.json.decode(saved, type=Position)
                has_same_size = old_stamp.partition(" ")[0] == stamp.partition(" ")[0]
                return position.rewound() if has_same_size else position
        return Position()

    def save(self, path: Path, position: Position, stamp: str = "") -> None:
        self._stored.save(_name(path), stamp, msgspec.json.encode(position))


def _name(path: Path) -> bytes:
    """It holds the session's id, and stays when the file is moved or compressed."""
    return os.fsencode(path.name.removesuffix(".zst"))
