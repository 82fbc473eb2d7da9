"""Reads the unsent writes in a MemBridge client's SQLite files, and never changes those."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from memsea.core.errors import InvalidInput
from memsea.core.membridge.requests import Draft, Forget, Put, read
from memsea.importers.entries import Skipped


class Unsent(NamedTuple):
    origin: str
    request: Put | Forget
    namespace: str | None  # unknown to a client that never reached its server
    written_at: datetime | None

    @property
    def target(self) -> Draft | Forget:
        return self.request.memory if isinstance(self.request, Put) else self.request


def local_files(path: Path) -> list[Path]:
    """Return the path if it is a `.db` file, or MemBridge's files in it if it is a folder."""
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".db" else []
    return [file for file in sorted(path.glob("*.db")) if _may_have_outbox(file)]


def read_outbox(path: Path) -> list[Unsent | Skipped]:
    """Return a file's unsent writes in the order of writing, whatever their status."""
    try:
        with closing(_open(path)) as database:
            database.execute("BEGIN")
            if "outbox" not in (tables := _tables(database)):
                return [Skipped(str(path), "is not a MemBridge client's file: it has no outbox")]
            rows = database.execute("SELECT rowid, kind, payload FROM outbox ORDER BY 1").fetchall()
            bound = "cloud_identity" in tables and (
                database.execute("SELECT namespace FROM cloud_identity").fetchone()
            )
            # A pending record enters the cache at the moment that it is written.
            pending = "SELECT project, id, fetched_at FROM cache WHERE pending"
            cached = database.execute(pending).fetchall() if "cache" in tables else []
    except sqlite3.Error as error:
        return [Skipped(str(path), f"cannot be read: {error}")]

    times = {(project, id): datetime.fromtimestamp(at / 1000, UTC) for project, id, at in cached}
    found: list[Unsent | Skipped] = []
    for number, kind, payload in rows:
        origin = f"{path}:{number}"
        try:
            unsent = Unsent(origin, _request(kind, payload), bound[0] if bound else None, None)
        except InvalidInput as error:
            found.append(Skipped(origin, error.message))
        else:
            written_at = times.get((unsent.target.project, unsent.target.id))
            found.append(unsent._replace(written_at=written_at))
    return found


def _request(kind: str, payload: Any) -> Put | Forget:
    if kind not in ("put", "forget"):
        raise InvalidInput.of_field("kind", "is neither put nor forget")
    try:
        data = json.loads(payload)
    except (TypeError, ValueError) as error:
        raise InvalidInput.of_field("payload", f"is not JSON ({error})") from None
    return read(data, Put) if kind == "put" else read(data, Forget)


def _open(path: Path) -> sqlite3.Connection:
    # Not `immutable`, which would miss the latest writes: they are in the write-ahead log.
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)


def _tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master")}


def _may_have_outbox(path: Path) -> bool:
    """Return whether a file has an outbox, or is damaged and named as MemBridge names its files."""
    try:
        with closing(_open(path)) as database:
            return "outbox" in _tables(database)
    except sqlite3.Error:
        return bool(re.fullmatch("[0-9a-f]{16}", path.stem))
