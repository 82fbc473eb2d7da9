"""Sends the outbox, and files the server's answers."""

import json
import math
import time
from collections.abc import Iterable, Sequence
from typing import Any

from memsea.client import feed, projection, snapshots
from memsea.client.account import Account
from memsea.client.http import INTERCEPTED, UNREACHABLE, Json, is_outage, project_path, refusal_from
from memsea.client.outbox import Operation
from memsea.client.replica import Replica
from memsea.core.errors import Forbidden, Forgotten, MemseaError, NotFound, Unauthorized

BATCH_CARDS = 200
# Under the 1 MB that proxies commonly allow.
BATCH_BYTES = 500_000
MAX_SERVER_ERRORS = 3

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
        # Durable, because a forget trusts that what has no attempts is unknown to the server.
        with replica.database.transaction(durable=True):
            if not (batch := list(filter(replica.outbox.is_ready, batch))):
                return
            for operation in batch:
                replica.outbox.note_attempt(operation)
            bodies = [_body(replica, operation) for operation in batch]
        try:
            answers = self._request(batch, bodies, id_if_new)
        except MemseaError as error:
            self._note_failure(batch, error)
            return
        with replica.database.transaction():
            for operation, answer in zip(batch, answers, strict=True):
                self._file(operation, answer)

    def _request(self, batch: list[Operation], bodies: list[Json], id_if_new: bool) -> list[Answer]:
        first, body = batch[0], bodies[0]
        headers = {"Memsea-Via": first.via} if first.via else {}

        def call(method: str, *path: str, expect: str = "version", **options: Any) -> Json:
            target = project_path(first.project, *path)
            return self.account.call(
                method, target, expect=expect, headers=headers, deadline=self.deadline, **options
            )

        if first.kind == "create":
            cards = [
                fields | {"idempotency_key": operation.key, "id_if_new": id_if_new}
                for operation, fields in zip(batch, bodies, strict=True)
            ]
            reply = call("POST", "bulk", body={"cards": cards}, query={"full": 1}, expect="results")
            return [
                refusal_from(each["status"], each["error"]) if "error" in each else each
                for each in reply["results"]
            ]
        if first.kind == "forget":
            # It needs no key: forgetting again changes nothing. One that is sent again after a
            # restore has no version, and means whichever the server has.
            version = body["expected_version"] or call("GET", "cards", first.card_id)["version"]
            return [call("DELETE", "cards", first.card_id, query={"expected_version": version})]
        headers["Idempotency-Key"] = first.key
        if first.kind == "edit":
            return [call("PATCH", "cards", first.card_id, body=body)]
        return [call("POST", "cards", first.card_id, first.kind, body=body)]

    def _note_failure(self, batch: list[Operation], error: MemseaError) -> None:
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
        if isinstance(answer, dict):
            self.acknowledged[operation.key] = answer
            _acknowledge(replica, operation, answer)
        elif operation.kind == "forget" and isinstance(answer, Forgotten):
            self._file(operation, answer.details["card"])
        elif isinstance(answer, NotFound) and _is_repeated_forget(replica, operation):
            replica.outbox.delete(operation)
        else:
            status = "conflict" if answer.status == 409 else "rejected"
            set_status(replica, [operation], status, answer, unanswered=0)
            if card := answer.details.get("card"):
                feed.receive(replica, card)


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
    outbox.acknowledge(operation, own, own.shown if was_there else card["version"])
    outbox.keep_receipt(operation, card)
    for touch in replaced:
        # The server took this version and superseded it, which always adds exactly one.
        outbox.acknowledge(operation, touch, version := (touch.expected or 0) + 1)
        if (old := replica.server_copy(project, touch.card_id)) and old["version"] < version:
            replica.put(
                projection.apply(operation, touch._replace(shown=version), old, card["author"])
            )
    outbox.delete(operation)
    if is_duplicate:
        outbox.rename_card(project, operation.card_id, card["id"])
    if not projection.is_tombstone(replica.server_copy(project, card["id"])):
        feed.receive(replica, card)
    replica.refresh(project, [card["id"], own.card_id, *(touch.card_id for touch in replaced)])
    snapshots.clear(replica.database, project)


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
