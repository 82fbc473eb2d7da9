"""Writes that the server has not acknowledged, in order for each card.

An operation touches its own card, and any that it supersedes. It is sent only when no earlier
operation touches one of them. Every attempt carries the same idempotency key, so processes need no
claims on operations: at worst two send the same one, and both get the same answer.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterable
from typing import NamedTuple

from memsea.client.store.database import Database
from memsea.core.errors import MemseaError
from memsea.core.types import Json

FIRST_BACKOFF_SECONDS = 5
LONGEST_BACKOFF_SECONDS = 120
RECEIPT_SECONDS = 60


class Touch(NamedTuple):
    card_id: str
    expected: int | None = None  # the version to name to the server
    follows: bool = False  # `expected` will come from the acknowledgement of the one before
    shown: int = 1  # the version that reads show while this is pending


class Operation(NamedTuple):
    sequence: int
    key: str
    project: str
    card_id: str
    kind: str  # create, edit, archive, restore or forget
    fields: Json
    via: str
    queued_at: float
    status: str  # pending, conflict, blocked or rejected
    error: Json | None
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

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "Operation":
        columns = {name: row[name] for name in cls._fields}
        return cls(**columns | {name: json.loads(row[name]) for name in _JSON_COLUMNS})


_JSON_COLUMNS = ("fields", "error", "preview")
_IS_FIRST_IN_LINE = """NOT EXISTS (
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
        self, project: str, kind: str, fields: Json, touches: list[Touch], **columns: object
    ) -> Operation:
        """The first touch is the operation's own card."""
        values = {"key": new_key(), "via": "", "queued_at": time.time()} | columns
        values |= {
            "project": project,
            "card_id": touches[0].card_id,
            "kind": kind,
            "fields": fields,
        }
        self.database.rows(
            f"INSERT INTO operations ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})",
            *_encoded(values),
        )
        (operation,) = self._select("key = ?", values["key"])
        self.set_touches(operation, touches)
        return operation

    def update(self, operation: Operation, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.database.rows(
            f"UPDATE operations SET {assignments} WHERE key = ?", *_encoded(columns), operation.key
        )

    def set_touches(self, operation: Operation, touches: Iterable[Touch]) -> None:
        self.database.rows("DELETE FROM touches WHERE sequence = ?", operation.sequence)
        for touch in touches:
            self.set_touch(operation, touch)

    def set_touch(self, operation: Operation, touch: Touch) -> None:
        self.database.rows(
            "INSERT OR REPLACE INTO touches VALUES (?, ?, ?, ?, ?, ?)",
            *(operation.sequence, operation.project, *touch),
        )

    def all(self) -> list[Operation]:
        return self._select("1")

    def refused_forgets(self) -> list[str]:
        """A sentence on each card that was forgotten here, and that the server still has."""
        return [
            f"'{each.card_id}' in {each.project} is not forgotten yet. {each.error['message']}"
            for each in self._select("kind = 'forget' AND status != 'pending'")
            if each.error and each.error["code"] != "not_found"
        ]

    def find(self, key: str) -> Operation | None:
        return next(iter(self._select("key = ?", key)), None)

    def touching(self, project: str, card_id: str) -> list[tuple[Operation, Touch]]:
        rows = self.database.rows(
            """SELECT operations.*, expected, follows, shown
            FROM touches JOIN operations USING (sequence)
            WHERE touches.project = ? AND touches.card_id = ? ORDER BY sequence""",
            *(project, card_id),
        )
        return [(Operation.from_row(row), Touch(card_id, *row[-3:])) for row in rows]

    def line(self, project: str, card_id: str) -> list[Operation]:
        return [operation for operation, _ in self.touching(project, card_id)]

    def touches_of(self, operation: Operation) -> list[Touch]:
        """Its own card first."""
        rows = self.database.rows(
            "SELECT card_id, expected, follows, shown FROM touches WHERE sequence = ? "
            "ORDER BY card_id != ?, card_id",
            *(operation.sequence, operation.card_id),
        )
        return [Touch(*row) for row in rows]

    def ready(self, *, due_by: float, limit: int) -> list[Operation]:
        condition = f"status = 'pending' AND next_try <= ? AND {_IS_FIRST_IN_LINE}"
        return self._select(condition, due_by, order=f"failures, sequence LIMIT {limit}")

    def is_ready(self, operation: Operation) -> bool:
        condition = f"key = ? AND status = 'pending' AND {_IS_FIRST_IN_LINE}"
        return bool(self._select(condition, operation.key))

    def oldest(self) -> float | None:
        return self.database.value("SELECT min(queued_at) FROM operations")

    def note_attempt(self, operation: Operation) -> None:
        wait = min(FIRST_BACKOFF_SECONDS * 2 ** min(operation.failures, 9), LONGEST_BACKOFF_SECONDS)
        self.database.rows(
            "UPDATE operations SET unanswered = unanswered + 1, next_try = ? WHERE key = ?",
            *(time.time() + wait, operation.key),
        )

    def note_failure(self, operation: Operation, error: MemseaError, *, may_land: bool) -> None:
        self.database.rows(
            "UPDATE operations SET unanswered = max(0, unanswered - ?), failures = failures + 1, "
            "error = ? WHERE key = ? AND status = 'pending'",
            *(not may_land, json.dumps(error.as_dict()), operation.key),
        )

    def acknowledge(self, operation: Operation, touch: Touch, version: int) -> None:
        """Hand the version that the server gave to the operation that was waiting for it."""
        self._hand_over(operation, Touch(touch.card_id, version))

    def keep_receipt(self, operation: Operation, card: Json) -> None:
        """For the process that queued it, which may be waiting to report how it ended."""
        now = time.time()
        summary = {name: card[name] for name in card.keys() & {"id", "version", "outcome"}}
        self.database.rows("DELETE FROM receipts WHERE at < ?", now - RECEIPT_SECONDS)
        self.database.rows(
            "REPLACE INTO receipts VALUES (?, ?, ?)", operation.key, json.dumps(summary), now
        )

    def receipt(self, key: str) -> Json | None:
        return json.loads(
            self.database.value("SELECT card FROM receipts WHERE key = ?", key) or "null"
        )

    def withdraw(self, operation: Operation, touch: Touch) -> None:
        """Let what followed this touch stand where it stood, as if it had never been queued."""
        self._hand_over(operation, touch)

    def delete(self, operation: Operation) -> None:
        self.database.rows("DELETE FROM operations WHERE key = ?", operation.key)

    def rename_card(self, project: str, old_id: str, new_id: str) -> None:
        for table in "operations", "touches":
            self.database.rows(
                f"UPDATE OR REPLACE {table} SET card_id = ? WHERE project = ? AND card_id = ?",
                *(new_id, project, old_id),
            )

    def place_before_all(self) -> int:
        """A sequence number that puts an operation first in line."""
        return min(0, self.database.value("SELECT min(sequence) FROM operations") or 0) - 1

    def _hand_over(self, operation: Operation, basis: Touch) -> None:
        card = operation.project, basis.card_id, operation.sequence
        self.database.rows(
            """UPDATE touches SET expected = ?, follows = ? WHERE follows AND rowid = (
                SELECT rowid FROM touches WHERE project = ? AND card_id = ? AND sequence > ?
                ORDER BY sequence LIMIT 1
            )""",
            *(basis.expected, basis.follows, *card),
        )
        self.database.rows(
            "DELETE FROM touches WHERE project = ? AND card_id = ? AND sequence = ?", *card
        )

    def _select(self, where: str, *parameters: object, order: str = "sequence") -> list[Operation]:
        sql = f"SELECT * FROM operations WHERE {where} ORDER BY {order}"
        return [Operation.from_row(row) for row in self.database.rows(sql, *parameters)]


def _encoded(columns: dict[str, object]) -> list[object]:
    return [
        json.dumps(value) if name in _JSON_COLUMNS else value for name, value in columns.items()
    ]
