"""Writes that the server has not acknowledged, in order for each card.

An operation changes its own card, and any that it supersedes. It is sent only when no earlier
operation changes one of them. Every attempt carries the same idempotency key, so processes need no
claims on operations: at worst two send the same one, and both get the same answer.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterable
from typing import NamedTuple

from memsea.client.runtime import runtime
from memsea.client.store.database import Database
from memsea.client.types import AnyCard, CardName, OperationKind, OperationStatus
from memsea.core.errors import ErrorJson
from memsea.core.types import Json

FIRST_BACKOFF_SECONDS = 5
LONGEST_BACKOFF_SECONDS = 120
RECEIPT_SECONDS = 60


class CardChange(NamedTuple):
    """An operation's effect on one card: a row of the table `touches`."""

    card_id: str
    expected: int | None = None  # the version to name to the server
    follows: bool = False  # `expected` will come from the acknowledgement of the one before
    local_version: int = 1  # what reads show while this is pending

    @classmethod
    def on_version(cls, card_id: str, version: int) -> "CardChange":
        """A change to the version that was seen, which is 0 for a new card."""
        return cls(card_id, version or None, local_version=version + 1)


class QueueSummary(NamedTuple):
    """Of the operations that change one card. It differs whenever they do."""

    last_sequence: int
    operations: int
    refused: int


class Operation(NamedTuple):
    sequence: int
    key: str
    project: str
    card_id: str
    kind: OperationKind
    fields: Json
    via: str
    queued_at: float
    status: OperationStatus
    error: ErrorJson | None
    unanswered: int
    failures: int
    next_try: float
    blocked_token: str | None
    preview: Json | None

    @property
    def is_optional(self) -> bool:
        """Whether it is a create that yields to any card or tombstone of its id."""
        return self.fields.get("if_absent", False)

    @property
    def hides_card(self) -> bool:
        """A forget holds on this machine while it waits, for the server or for a decision."""
        return self.kind == "forget" and self.status in ("pending", "conflict")

    @property
    def forget_refusal(self) -> str:
        """For a refused forget, a sentence on why the server still has the card."""
        is_refused = self.kind == "forget" and self.status != "pending"
        if not (is_refused and self.error) or self.error["code"] == "not_found":
            return ""
        return f"'{self.card_id}' in {self.project} is not forgotten yet. {self.error['message']}"

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "Operation":
        columns = {name: row[name] for name in cls._fields}
        return cls(**columns | {name: json.loads(row[name]) for name in _JSON_COLUMNS})


_RECEIPT_FIELDS = ("id", "version", "outcome")
_JSON_COLUMNS = ("fields", "error", "preview")
_IS_FIRST_IN_QUEUE = """NOT EXISTS (
    SELECT 1 FROM touches AS own JOIN touches AS earlier USING (project, card_id)
    WHERE own.sequence = operations.sequence AND earlier.sequence < own.sequence
)"""


def new_key() -> str:
    return os.urandom(16).hex()


class Outbox:
    """Callers hold a transaction around changes."""

    def __init__(self, database: Database):
        self.database = database

    def add(
        self,
        project: str,
        kind: OperationKind,
        fields: Json,
        changes: list[CardChange],
        **columns: object,
    ) -> Operation:
        """The first change is the operation's own card."""
        own = changes[0]
        values = {"key": new_key(), "via": "", "queued_at": runtime.now()} | columns
        values |= {"project": project, "card_id": own.card_id, "kind": kind, "fields": fields}
        self.database.rows(
            f"INSERT INTO operations ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})",
            *_encoded(values),
        )
        (operation,) = self._select("key = ?", values["key"])
        self.set_changes(operation, changes)
        return operation

    def update(self, operation: Operation, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.database.rows(
            f"UPDATE operations SET {assignments} WHERE key = ?", *_encoded(columns), operation.key
        )

    def set_changes(self, operation: Operation, changes: Iterable[CardChange]) -> None:
        self.database.rows("DELETE FROM touches WHERE sequence = ?", operation.sequence)
        for change in changes:
            self.set_change(operation, change)

    def set_change(self, operation: Operation, change: CardChange) -> None:
        self.database.rows(
            "INSERT OR REPLACE INTO touches VALUES (?, ?, ?, ?, ?, ?)",
            *(operation.sequence, operation.project, *change),
        )

    def all(self) -> list[Operation]:
        return self._select("1")

    def forgets(self) -> list[Operation]:
        return self._select("kind = 'forget'")

    def find(self, key: str) -> Operation | None:
        return next(iter(self._select("key = ?", key)), None)

    def changes_to(self, project: str, card_id: str) -> list[tuple[Operation, CardChange]]:
        rows = self.database.rows(
            """SELECT operations.*, expected, follows, shown
            FROM touches JOIN operations USING (sequence)
            WHERE touches.project = ? AND touches.card_id = ? ORDER BY sequence""",
            *(project, card_id),
        )
        return [(Operation.from_row(row), CardChange(card_id, *row[-3:])) for row in rows]

    def queued_for(self, project: str, card_id: str) -> list[Operation]:
        return [operation for operation, _ in self.changes_to(project, card_id)]

    def changes_of(self, operation: Operation) -> list[CardChange]:
        """Its own card first."""
        rows = self.database.rows(
            "SELECT card_id, expected, follows, shown FROM touches WHERE sequence = ? "
            "ORDER BY card_id != ?, card_id",
            *(operation.sequence, operation.card_id),
        )
        return [CardChange(*row) for row in rows]

    def ready(self, *, due_by: float, limit: int) -> list[Operation]:
        condition = f"status = 'pending' AND next_try <= ? AND {_IS_FIRST_IN_QUEUE}"
        return self._select(condition, due_by, order=f"failures, sequence LIMIT {limit}")

    def card_ids_of(self, operation: Operation) -> list[str]:
        return [change.card_id for change in self.changes_of(operation)]

    def is_ready(self, operation: Operation) -> bool:
        condition = f"key = ? AND status = 'pending' AND {_IS_FIRST_IN_QUEUE}"
        return bool(self._select(condition, operation.key))

    def oldest(self) -> float | None:
        return self.database.value("SELECT min(queued_at) FROM operations")

    def last_sequence(self) -> int:
        """It never falls, unless the file is replaced."""
        return self.database.value("SELECT seq FROM sqlite_sequence WHERE name = 'operations'") or 0

    def blocked_under_other_tokens(self, token_id: str) -> list[Operation]:
        return self._select("status = 'blocked' AND blocked_token != ?", token_id)

    def pending_cards(self, projects: Iterable[str]) -> set[CardName]:
        """The cards that reads must take from the replica, whatever the server says."""
        rows = self.database.rows(
            """SELECT touches.project, touches.card_id FROM touches JOIN operations USING (sequence)
            WHERE (status = 'pending' OR status = 'conflict' AND kind = 'forget')
            AND touches.project IN (SELECT value FROM json_each(?))""",
            json.dumps(list(projects)),
        )
        return {(project, card_id) for project, card_id in rows}

    def summaries(self, project: str) -> dict[str, QueueSummary]:
        rows = self.database.rows(
            """SELECT touches.card_id, max(sequence), count(*), sum(status != 'pending')
            FROM touches JOIN operations USING (sequence)
            WHERE touches.project = ? GROUP BY touches.card_id""",
            project,
        )
        return {card_id: QueueSummary(*summary) for card_id, *summary in rows}

    def note_attempt(self, operation: Operation) -> None:
        wait = min(FIRST_BACKOFF_SECONDS * 2 ** min(operation.failures, 9), LONGEST_BACKOFF_SECONDS)
        self.database.rows(
            "UPDATE operations SET unanswered = unanswered + 1, next_try = ? WHERE key = ?",
            *(time.time() + wait, operation.key),
        )

    def note_failure(self, operation: Operation, error: ErrorJson, *, may_land: bool) -> None:
        self.database.rows(
            "UPDATE operations SET unanswered = max(0, unanswered - ?), failures = failures + 1, "
            "error = ? WHERE key = ? AND status = 'pending'",
            *(not may_land, json.dumps(error), operation.key),
        )

    def keep_receipt(self, operation: Operation, card: AnyCard) -> None:
        """For the process that queued it, which may be waiting to report how it ended."""
        now = time.time()
        summary = {name: value for name, value in card.items() if name in _RECEIPT_FIELDS}
        self.database.rows("DELETE FROM receipts WHERE at < ?", now - RECEIPT_SECONDS)
        self.database.rows(
            "REPLACE INTO receipts VALUES (?, ?, ?)", operation.key, json.dumps(summary), now
        )

    def receipt(self, key: str) -> Json | None:
        stored = self.database.value("SELECT card FROM receipts WHERE key = ?", key)
        return json.loads(stored or "null")

    def remove_change(self, operation: Operation, change: CardChange) -> None:
        """Drop the operation's change to a card. One that follows it takes `change`'s version."""
        card = operation.project, change.card_id, operation.sequence
        self.database.rows(
            """UPDATE touches SET expected = ?, follows = ? WHERE follows AND rowid = (
                SELECT rowid FROM touches WHERE project = ? AND card_id = ? AND sequence > ?
                ORDER BY sequence LIMIT 1
            )""",
            *(change.expected, change.follows, *card),
        )
        self.database.rows(
            "DELETE FROM touches WHERE project = ? AND card_id = ? AND sequence = ?", *card
        )

    def delete(self, operation: Operation) -> None:
        self.database.rows("DELETE FROM operations WHERE key = ?", operation.key)

    def rename_card(self, project: str, old_id: str, new_id: str) -> None:
        for table in "operations", "touches":
            self.database.rows(
                f"UPDATE OR REPLACE {table} SET card_id = ? WHERE project = ? AND card_id = ?",
                *(new_id, project, old_id),
            )

    def place_before_all(self) -> int:
        """A sequence number that puts an operation first in the queue."""
        return min(0, self.database.value("SELECT min(sequence) FROM operations") or 0) - 1

    def _select(self, where: str, *parameters: object, order: str = "sequence") -> list[Operation]:
        sql = f"SELECT * FROM operations WHERE {where} ORDER BY {order}"
        return [Operation.from_row(row) for row in self.database.rows(sql, *parameters)]


def _encoded(columns: dict[str, object]) -> list[object]:
    return [json.dumps(each) if name in _JSON_COLUMNS else each for name, each in columns.items()]
