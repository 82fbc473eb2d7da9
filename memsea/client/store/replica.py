"""The local copy of the projects in use: the server's cards, with pending writes laid over them."""

import hashlib
import json
import time
from collections.abc import Iterable
from datetime import tzinfo
from typing import NamedTuple

from memsea.client.store import projection, word_index
from memsea.client.store.database import Database
from memsea.client.store.outbox import Operation, Outbox
from memsea.client.store.projection import epoch_seconds, is_tombstone
from memsea.core.types import Json

NEWEST_KEPT = 20_000

# The parts of a reply that describe the request, not the card.
_REPLY_FIELDS = (
    *("outcome", "redactions", "score", "explain", "excerpted", "disagrees_with"),
    *("action", "changed_by"),
)


class Project(NamedTuple):
    number: int
    cursor: str
    settings: Json
    pulled_at: float | None

    @property
    def zone(self) -> tzinfo:
        """This machine's stands in for the server's."""
        from zoneinfo import ZoneInfo

        from tzlocal import get_localzone

        return ZoneInfo(name) if (name := self.settings.get("time_zone")) else get_localzone()


class Replica:
    """Callers hold a transaction around changes."""

    def __init__(self, database: Database, author: str):
        self.database = database
        self.author = author
        self.outbox = Outbox(database)

    def project(self, name: str) -> Project:
        rows = self.database.rows(
            "SELECT number, cursor, settings, pulled_at FROM projects WHERE name = ?", name
        )
        number, cursor, settings, pulled_at = rows[0] if rows else (0, "", "{}", None)
        return Project(number, cursor, json.loads(settings), pulled_at)

    def project_names(self) -> list[str]:
        return [name for (name,) in self.database.rows("SELECT name FROM projects ORDER BY name")]

    def follow(self, name: str) -> int:
        self.database.rows("INSERT OR IGNORE INTO projects (name) VALUES (?)", name)
        return self.database.value("SELECT number FROM projects WHERE name = ?", name)

    def card(self, project: str, card_id: str) -> Json | None:
        """As reads should show it."""
        return self._column("coalesce(local, server)", project, card_id)

    def count(self, project: str) -> int:
        sql = "SELECT count(*) FROM cards WHERE project = ? AND state = 'active'"
        return self.database.value(sql, project)

    def server_copy(self, project: str, card_id: str) -> Json | None:
        return self._column("server", project, card_id)

    def pending_cards(self, projects: Iterable[str]) -> set[tuple[str, str]]:
        """The cards that reads must take from here, whatever the server says."""
        rows = self.database.rows(
            """SELECT touches.project, touches.card_id FROM touches JOIN operations USING (sequence)
            WHERE (status = 'pending' OR status = 'conflict' AND kind = 'forget')
            AND touches.project IN (SELECT value FROM json_each(?))""",
            json.dumps(list(projects)),
        )
        return {(project, card_id) for project, card_id in rows}

    def duplicate_of(self, project: str, fields: Json) -> str | None:
        return self.database.value(
            "SELECT id FROM cards INDEXED BY cards_by_digest WHERE project = ? AND digest = ? "
            "AND state = 'active' AND coalesce(expires_at > ?, 1) ORDER BY row",
            *(project, _digest(projection.BLANK_CARD | fields), time.time()),
        )

    def put(self, card: Json) -> None:
        """Store the server's copy as given. `feed.receive` decides whether it should be."""
        copy = {name: value for name, value in card.items() if name not in _REPLY_FIELDS}
        self._store(card["project"], card["id"], copy)

    def refresh(self, project: str, card_ids: Iterable[str]) -> None:
        """Lay the pending writes over these cards again."""
        for card_id in set(card_ids):
            self._store(project, card_id, self.server_copy(project, card_id))

    def confirm(self, project: str, card_id: str) -> None:
        sql = "UPDATE cards SET unconfirmed = 0 WHERE project = ? AND id = ?"
        self.database.rows(sql, project, card_id)

    def withdraw(self, project: str, card_id: str, operations: Iterable[Operation]) -> None:
        """Take these out of a card's line. One that only supersedes it still saves its own card."""
        affected = [card_id]
        for operation in operations:
            is_own = operation.card_id == card_id
            for touch in self.outbox.touches_of(operation):
                if is_own or touch.card_id == card_id:
                    self.outbox.withdraw(operation, touch)
                    affected.append(touch.card_id)
            if is_own:
                self.outbox.delete(operation)
        self.refresh(project, affected)

    def drop_server_copy(self, project: str, card_id: str) -> None:
        self._store(project, card_id, None)

    def evict(self, project: str) -> None:
        """Keep pinned cards, the newest others, and the tombstones that keep forgets in force.

        Messages are counted apart, so that captured chat pushes out nothing but older chat.
        """
        unpinned = "FROM cards WHERE project = ? AND pinned = 0"
        # With some slack, so that not every new card costs a pass over the rest.
        if self.database.value(f"SELECT count(*) {unpinned}", project) <= NEWEST_KEPT * 1.05:
            return
        for is_message in False, True:
            oldest = self.database.rows(
                f"""SELECT id {unpinned} AND local IS NULL AND (kind = 'message') = ?
                ORDER BY occurred_at DESC, row DESC LIMIT -1 OFFSET ?""",
                *(project, is_message, NEWEST_KEPT),
            )
            for (card_id,) in oldest:
                self.drop_server_copy(project, card_id)

    def _store(self, project: str, card_id: str, server: Json | None) -> None:
        local = self._with_pending_writes(project, card_id, server)
        where = "WHERE project = ? AND id = ?"
        row = self.database.value(f"SELECT row FROM cards {where}", project, card_id)
        card = local or server
        # Most often the server has only confirmed a card, and indexing is the slow part.
        is_indexed = row and _searched(self.card(project, card_id)) == _searched(card)
        if row and not is_indexed:
            word_index.remove(self.database, row)
        if card is None:
            self.database.rows("DELETE FROM cards WHERE row = ?", row)
            return
        if row is None:
            self.database.rows("INSERT INTO cards (project, id) VALUES (?, ?)", project, card_id)
            row = self.database.value("SELECT last_insert_rowid()")
        self.database.rows(
            "UPDATE cards SET server = ?, local = ?, state = ?, kind = ?, pinned = ?, "
            "occurred_at = ?, expires_at = ?, digest = ? WHERE row = ?",
            *(copy and json.dumps(copy, ensure_ascii=False) for copy in (server, local)),
            *(card["state"], card.get("kind"), card.get("pinned")),
            *(epoch_seconds(card.get(name)) for name in ("occurred_at", "expires_at")),
            *(None if is_tombstone(card) else _digest(card), row),
        )
        number = self.follow(project)
        if card["state"] == "active" and not is_indexed:
            word_index.add(self.database, row, number, card)

    def _with_pending_writes(self, project: str, card_id: str, card: Json | None) -> Json | None:
        """None if there are none. A refused write shows nowhere, nor does what waits behind it."""
        local, held = None, False
        for operation, touch in self.outbox.touching(project, card_id):
            held = held or operation.status != "pending"
            creates = operation.card_id == card_id and operation.kind == "create"
            if operation.hides_card or (not held and (card or creates)):
                card = local = projection.apply(operation, touch, card, self.author)
        return local

    def _column(self, expression: str, project: str, card_id: str) -> Json | None:
        sql = f"SELECT {expression} FROM cards WHERE project = ? AND id = ?"
        return json.loads(self.database.value(sql, project, card_id) or "null")


def _searched(card: Json | None) -> list[object]:
    if card is None or card["state"] != "active":
        return []
    return [card["title"], card["text"], card["tags"]]


def _digest(card: Json) -> str:
    same = [card["text"], card["title"], card["kind"], epoch_seconds(card["expires_at"])]
    return hashlib.sha256(json.dumps(same).encode()).hexdigest()[:32]
