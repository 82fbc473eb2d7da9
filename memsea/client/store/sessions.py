"""Which card versions each session has had from this machine, from the server or the replica."""

import json
import time
from contextlib import suppress

from memsea.client.store.database import Database
from memsea.client.store.snapshots import key_of
from memsea.core.errors import Unavailable

LIFETIME_SECONDS = 7 * 24 * 3600


def load_sent(database: Database, session: str) -> set[str] | None:
    stored = database.value("SELECT sent FROM sessions WHERE key = ?", key_of(session))
    return None if stored is None else set(json.loads(stored))


def record_sent(database: Database, session: str, sent: set[str]) -> None:
    now, stamps = time.time(), json.dumps(list(sent))
    with suppress(Unavailable), database.transaction():  # losing it only means sending again
        database.rows("DELETE FROM sessions WHERE used_at < ?", now - LIFETIME_SECONDS)
        database.rows("REPLACE INTO sessions VALUES (?, ?, ?)", key_of(session), stamps, now)
