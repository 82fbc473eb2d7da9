"""Sends the outbox, and files the server's answers."""

import json
import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from memsea.client.account import Account
from memsea.client.store import aliases, projection, snapshots
from memsea.client.store.outbox import Operation
from memsea.client.store.replica import Replica
from memsea.client.sync import feed, restore
from memsea.client.sync.history import read_history
from memsea.client.transport.server import (
    INTERCEPTED,
    UNREACHABLE,
    is_outage,
    project_path,
    refusal_from,
)
from memsea.core.errors import Conflict, Forbidden, Forgotten, MemseaError, NotFound, Unauthorized
from memsea.core.types import Json

BATCH_CARDS = 200
# Under the 1 MB that proxies commonly allow.
BATCH_BYTES = 500_000
MAX_SERVER_ERRORS = 3
CURSOR_HEADER = "Memsea-Cursor"

Answer = Json | MemseaError


class Sender:
    """One run of sending. It raises the outage or refused token that stops it."""

    def __init__(self, account: Account, deadline: float):
        self.account = account
        self.deadline = deadline
        self.acknowledged: dict[str, Json] = {}  # by operation key
        self._skipped: set[str] = set()
        self._singly = False

    def send_all(self, *, ignore_backoff: bool) -> None:
        self._prepare()
        due_by = math.inf if ignore_backoff else time.time()
        while time.monotonic() < self.deadline and len(self._skipped) < MAX_SERVER_ERRORS:
            ready = self.account.replica.outbox.ready(due_by=due_by, limit=BATCH_CARDS)
            if not (ready := [each for each in ready if each.key not in self._skipped]):
                return
            self._send(self._batch_from(ready))

    def send_now(self, key: str, *, id_if_new: bool = False) -> None:
        """Send one operation, after those that it waits for."""
        self._prepare()
        outbox = self.account.replica.outbox
        while (own := outbox.find(key)) and time.monotonic() < self.deadline:
            line = (outbox.touching(own.project, touch.card_id) for touch in outbox.touches_of(own))
            firsts = (waiting[0][0] for waiting in line if waiting)
            sendable = (each for each in firsts if each.key not in self._skipped)
            if (operation := next(filter(outbox.is_ready, sendable), None)) is None:
                return
            self._send([operation], id_if_new=id_if_new and operation.key == key)

    def _prepare(self) -> None:
        try:
            self.account.confirm(self.deadline)
        except Unauthorized as refusal:
            self._block_all(refusal)
            raise
        replica = self.account.replica
        another_token = "status = 'blocked' AND blocked_token != ?"
        if replica.database.value(f"SELECT 1 FROM operations WHERE {another_token}", self._token):
            released = [
                each
                for each in replica.outbox.all()
                if each.status == "blocked" and each.blocked_token != self._token
            ]
            set_status(replica, released, "pending")

    @property
    def _token(self) -> str:
        return self.account.token_id

    def _batch_from(self, ready: list[Operation]) -> list[Operation]:
        first, *others = ready
        batch, size = [first], 0
        for other in others if first.kind == "create" and not self._singly else ():
            if (other.kind, other.project, other.via) == ("create", first.project, first.via):
                if (size := size + len(json.dumps(other.fields))) > BATCH_BYTES:
                    break
                batch.append(other)
        return batch

    def _send(self, batch: list[Operation], *, id_if_new: bool = False) -> None:
        replica = self.account.replica
        project = batch[0].project
        touched = (card_id for operation in batch for card_id in _card_ids(replica, operation))
        for known in restore.unconfirmed(replica, project, touched).values():
            if not projection.is_tombstone(known):
                restore.confirm(self.account, known, deadline=self.deadline)
        # Durable, because a forget trusts that what has no attempts is unknown to the server.
        with replica.database.transaction(durable=True):
            if not (batch := list(filter(replica.outbox.is_ready, batch))):
                return
            for operation in batch:
                replica.outbox.note_attempt(operation)
            bodies = [_body(replica, operation) for operation in batch]
            headers = write_headers(replica, project, batch[0].via)
        try:
            answers = self._request(batch, bodies, headers, id_if_new)
        except MemseaError as error:
            self._note_failure(batch, error, headers.get(CURSOR_HEADER))
            return
        with replica.database.transaction():
            for operation, answer in zip(batch, answers, strict=True):
                # After the first attempt, the caller has been given the queued card's id.
                if not id_if_new and isinstance(answer, dict) and answer["id"] != operation.card_id:
                    aliases.record(project, operation.card_id, answer["id"])
                self._file(operation, answer)

    def _request(
        self, batch: list[Operation], bodies: list[Json], headers: dict[str, str], id_if_new: bool
    ) -> list[Answer]:
        first, body = batch[0], bodies[0]

        def call(method: str, *path: str, expect: str = "version", **options: Any) -> Json:
            target = project_path(first.project, *path)
            return self.account.call(
                method, target, expect=expect, headers=headers, deadline=self.deadline, **options
            )

        if first.kind == "create":
            cards = [
                fields
                | {"idempotency_key": operation.key, "id_if_new": id_if_new}
                | {"queued_at": projection.iso_time(operation.queued_at)}
                for operation, fields in zip(batch, bodies, strict=True)
            ]
            bulk = {"cards": cards, "sent_at": projection.iso_time(time.time())}
            reply = call("POST", "bulk", body=bulk, query={"full": 1}, expect="results")
            return [
                refusal_from(each["status"], each["error"]) if "error" in each else each
                for each in reply["results"]
            ]
        if first.kind == "forget":
            return [self._forget(first, body["expected_version"], call)]
        headers["Idempotency-Key"] = first.key
        if first.kind == "edit":
            return [call("PATCH", "cards", first.card_id, body=body)]
        return [call("POST", "cards", first.card_id, first.kind, body=body)]

    def _forget(self, operation: Operation, seen: int | None, call: Callable[..., Json]) -> Json:
        """Erase the card unless its words differ from those of the version that was seen.

        It needs no key: forgetting again changes nothing. One that is sent again after a restore
        has no version, and means whichever the server has.
        """
        from memsea.core.cards import (
            same_text_and_title,  # slow to import, and most hooks do without it
        )

        project, card_id = operation.project, operation.card_id
        version = call("GET", "cards", card_id)["version"] if seen is None else seen
        while True:
            try:
                return call("DELETE", "cards", card_id, query={"expected_version": version})
            except Conflict as conflict:
                if conflict.code != "version_conflict":
                    raise
                history = read_history(
                    *(self.account, project, card_id),
                    lambda each: each["version"] == version,  # noqa: B023
                    deadline=self.deadline,
                )
                if history[-1]["version"] != version or not same_text_and_title(
                    history[0], history[-1]
                ):
                    message = (
                        f"The words of '{card_id}' have changed since version {version}, so it is "
                        "only hidden on this machine. Rebase to erase it, or discard to keep it."
                    )
                    raise Conflict(message, code=conflict.code, details=conflict.details) from None
                version = history[0]["version"]

    def _note_failure(self, batch: list[Operation], error: MemseaError, cursor: str | None) -> None:
        replica = self.account.replica
        may_land = error.status >= 500 and error.code != UNREACHABLE
        concerns_all = isinstance(error, Unauthorized) or (
            error.status in (429, 503) and error.code != INTERCEPTED
        )
        with replica.database.transaction():
            for operation in batch:
                replica.outbox.note_failure(operation, _without_cards(error), may_land=may_land)
            if isinstance(error, Unauthorized):
                self._block_all(error)
            elif isinstance(error, Forbidden):
                set_status(replica, batch, "blocked", error, blocked_token=self._token)
            elif error.code == "cursor_invalid":
                set_status(replica, batch, "pending")
                if replica.project(batch[0].project).cursor == cursor:
                    restore.start_again(replica, batch[0].project)
            elif len(batch) > 1:
                self._singly = True  # to find the one that the server cannot take
            elif is_outage(error):
                self._skipped.add(batch[0].key)
            else:
                self._file(batch[0], error)
        if concerns_all:
            raise error

    def _block_all(self, refusal: MemseaError) -> None:
        replica = self.account.replica
        pending = [each for each in replica.outbox.all() if each.status == "pending"]
        set_status(replica, pending, "blocked", refusal, blocked_token=self._token)

    def _file(self, operation: Operation, answer: Answer) -> None:
        replica = self.account.replica
        if isinstance(answer, dict) and answer.get("moved"):
            feed.receive(replica, answer)  # it lives on elsewhere, so this refuses the forget
        elif isinstance(answer, dict):
            self.acknowledged[operation.key] = answer
            _acknowledge(replica, operation, answer)
        elif operation.kind == "forget" and isinstance(answer, Forgotten):
            self._file(operation, answer.details["card"])
        elif isinstance(answer, NotFound) and _is_repeated_forget(replica, operation):
            replica.outbox.delete(operation)
        else:
            status = "conflict" if answer.status == 409 else "rejected"
            set_status(replica, [operation], status, answer, unanswered=0)
            _drop_if_forgotten(replica, operation)
            if card := answer.details.get("card"):
                feed.receive(replica, card)


def write_headers(replica: Replica, project: str, via: str) -> dict[str, str]:
    """With the cursor, the server refuses a write that was made before a restore."""
    headers = {"Memsea-Via": via, CURSOR_HEADER: replica.project(project).cursor}
    return {name: value for name, value in headers.items() if value}


def set_status(
    replica: Replica,
    operations: Iterable[Operation],
    status: str,
    error: MemseaError | None = None,
    **columns: object,
) -> None:
    problem = error and _without_cards(error).as_dict()
    with replica.database.transaction():
        for operation in operations:
            replica.outbox.update(operation, status=status, error=problem, next_try=0, **columns)
            replica.refresh(operation.project, _card_ids(replica, operation))


def _body(replica: Replica, operation: Operation) -> Json:
    own, *replaced = replica.outbox.touches_of(operation)
    supersedes = [{"id": touch.card_id, "version": touch.expected} for touch in replaced]
    body = operation.fields | ({"supersedes": supersedes} if supersedes else {})
    return body if operation.kind == "create" else body | {"expected_version": own.expected}


def _acknowledge(replica: Replica, operation: Operation, card: Json) -> None:
    outbox, project = replica.outbox, operation.project
    if not outbox.find(operation.key):
        if projection.is_tombstone(card):
            feed.receive(replica, card)
        return  # another process has filed this answer, or the operation was discarded
    own, *replaced = outbox.touches_of(operation)
    # What follows a card that the server turned out to have has not seen the original's edits.
    is_duplicate = card["id"] != operation.card_id
    was_there = is_duplicate or (operation.is_optional and card["outcome"] == "unchanged")
    is_forgotten = is_duplicate and outbox.line(project, own.card_id)[-1].kind == "forget"
    outbox.acknowledge(
        operation, own, own.shown if was_there and not is_forgotten else card["version"]
    )
    outbox.keep_receipt(operation, card)
    for touch in replaced:
        # The server took this version and superseded it, which always adds exactly one.
        outbox.acknowledge(operation, touch, version := (touch.expected or 0) + 1)
        if (old := replica.server_copy(project, touch.card_id)) and old["version"] < version:
            superseded = projection.apply(operation, touch._replace(shown=version), old, "")
            replica.put(superseded | {"updated_at": card["updated_at"]})
    outbox.delete(operation)
    if is_duplicate:
        outbox.rename_card(project, operation.card_id, card["id"])
    if not projection.is_tombstone(replica.server_copy(project, card["id"])):
        feed.receive(replica, card)
    replica.refresh(project, [card["id"], own.card_id, *(touch.card_id for touch in replaced)])
    snapshots.clear(replica.database, project)


def _drop_if_forgotten(replica: Replica, refused: Operation) -> None:
    """A refused write must not hold up the forget that was queued behind it."""
    line = replica.outbox.line(refused.project, refused.card_id)
    if refused.kind != "forget" and any(each.kind == "forget" for each in line):
        # If it never made its card, any card of that id is someone else's.
        dropped = line if refused.kind == "create" else [refused]
        replica.withdraw(refused.project, refused.card_id, dropped)
        replica.database.plan_scrub()


def _is_repeated_forget(replica: Replica, operation: Operation) -> bool:
    return operation.kind == "forget" and projection.is_tombstone(
        replica.server_copy(operation.project, operation.card_id)
    )


def _card_ids(replica: Replica, operation: Operation) -> Sequence[str]:
    return [touch.card_id for touch in replica.outbox.touches_of(operation)]


def _without_cards(error: MemseaError) -> MemseaError:
    """The outbox keeps no copy of the server's card, which a forget would have to find."""
    details = {name: value for name, value in error.details.items() if name != "card"}
    return MemseaError(error.message, code=error.code, details=details)
