"""Checks a write, commits it to the outbox, and waits briefly for the server."""

import time
from contextlib import suppress

import msgspec

from memsea.client.account import Account
from memsea.client.store import aliases, projection, snapshots
from memsea.client.store.outbox import Operation, Touch
from memsea.client.store.projection import is_tombstone
from memsea.client.store.replica import Replica
from memsea.client.sync import feed
from memsea.client.sync.sender import Sender, write_headers
from memsea.client.transport.server import is_outage, project_path
from memsea.core.cards import (
    CardEdit,
    CardVersion,
    NewCard,
    Redaction,
    forgotten_error,
    mask_secrets,
    merge_metadata,
    parse_card,
)
from memsea.core.errors import Conflict, InvalidInput, MemseaError, NotFound, Unavailable
from memsea.core.names import check_name, new_card_id
from memsea.core.parsing import parse
from memsea.core.types import Json

WAIT_SECONDS = 2
OUTCOMES = {
    "create": "created",
    "edit": "updated",
    "archive": "archived",
    "restore": "restored",
    "forget": "forgotten",
}


class Writer:
    def __init__(self, account: Account, project: str, via: str):
        self.account = account
        self.project = check_name(project, "project")
        self.via = via
        self.deadline = time.monotonic() + WAIT_SECONDS
        with suppress(MemseaError):
            account.confirm(self.deadline - WAIT_SECONDS / 2)
        self.replica = account.replica

    def add(self, given: Json) -> Json:
        card, redactions = mask_secrets(parse_card(given, NewCard))
        fields = msgspec.to_builtins(card)
        fields.pop("supersedes", None)
        may_repeat = not (card.id or card.thread or card.supersedes)
        original = self.replica.duplicate_of(self.project, fields) if may_repeat else None
        if not (original and (reply := self._repeat(original, fields))):
            with self.replica.database.transaction(durable=True):
                own = Touch(fields.setdefault("id", new_card_id()))
                self._refuse_taken_id(own.card_id)
                replaced = [self._touch(old.id, old.version) for old in card.supersedes]
                operation = self._queue("create", fields, [own, *replaced])
            reply = self.deliver(operation, id_if_new=may_repeat)
        return reply | {"redactions": msgspec.to_builtins(redactions)}

    def _repeat(self, original: str, fields: Json) -> Json | None:
        """The server decides if it can, since the replica may be behind. None if it refuses.

        A repeat is never queued as such: sent late, it could bring back a card forgotten since.
        """
        is_pending = (self.project, original) in self.replica.pending_cards([self.project])
        reply: Json = {"sync_status": "synced", "access": self._access()}
        try:
            if not is_pending:
                path = project_path(self.project, "cards")
                headers = write_headers(self.replica, self.project, self.via)
                deadline = self.deadline - WAIT_SECONDS / 2
                saved = self.account.call(
                    "POST", path, fields, headers=headers, expect="version", deadline=deadline
                )
                with self.replica.database.transaction():
                    feed.receive(self.replica, saved)
                    snapshots.clear(self.replica.database, self.project)
                return saved | reply
        except MemseaError as error:
            if not is_outage(error):
                return None
        card = self.replica.card(self.project, original) or {}
        enriched = merge_metadata(card, fields)
        if card | enriched != card:
            masked = {"masked": fields.get("masked", [])}
            reply = self.edit(original, enriched | masked | {"expected_version": card["version"]})
        elif is_pending:
            reply |= {
                "sync_status": "pending",
                "error": Unavailable("It is queued already.").as_dict(),
            }
        return card | reply | {"outcome": "duplicate"}

    def edit(self, card_id: str, given: Json) -> Json:
        edit, redactions = self._mask_edit(card_id, parse_card(given, CardEdit))
        fields = msgspec.to_builtins(edit)
        reply = self.change("edit", card_id, fields.pop("expected_version"), fields)
        return reply | {"redactions": msgspec.to_builtins(redactions)}

    def _mask_edit(self, card_id: str, edit: CardEdit) -> tuple[CardEdit, list[Redaction]]:
        """Mask an edit together with the title or text that it leaves as it is."""
        card = self.replica.card(self.project, aliases.resolve(self.project, card_id))
        if not card or is_tombstone(card):
            return mask_secrets(edit)
        # The text of another version must not get into the edit. The server masks the right one.
        is_usable = edit.text or card["version"] == edit.expected_version
        return mask_secrets(edit, card if is_usable else None)

    def change(self, kind: str, card_id: str, version: int, fields: Json) -> Json:
        parse({"id": card_id, "version": version}, CardVersion)
        return self.deliver(self.queue_change(kind, card_id, version, fields))

    def queue_change(self, kind: str, card_id: str, version: int, fields: Json) -> Operation:
        supersedes = fields.get("supersedes", ())
        if any(old["id"] == card_id for old in supersedes):
            raise InvalidInput.of_field("supersedes", "a card cannot replace itself")
        content = {name: fields[name] for name in fields if name != "supersedes"}
        if "text" in content and "title" not in content:  # as from a file with no header
            edit = CardEdit(expected_version=version, text=content["text"])
            safe, redactions = self._mask_edit(card_id, edit)
            if redactions:
                content |= {
                    "text": safe.text,
                    "masked": sorted({"text", *content.get("masked", ())}),
                }
        with self.replica.database.transaction(durable=True):
            replaced = [self._touch(old["id"], old["version"]) for old in supersedes]
            return self._queue(kind, content, [self._touch(card_id, version), *replaced])

    def forget(self, card_id: str, version: int) -> Json:
        parse({"id": card_id, "version": version}, CardVersion)
        card_id = aliases.resolve(self.project, card_id)
        with self.replica.database.transaction(durable=True):
            operation = self._queue_forget(card_id, version)
            snapshots.clear(self.replica.database, self.project)
            self.replica.database.plan_scrub()
        if operation:
            return self.deliver(operation)
        names = {"id": card_id, "project": self.project, "version": version + 1}
        outcome = {"state": "forgotten", "outcome": "forgotten", "sync_status": "synced"}
        return names | outcome | {"access": self._access(), "redactions": []}

    def deliver(self, operation: Operation, *, id_if_new: bool = False) -> Json:
        """The card, and how far the write has come."""
        touch = self.replica.outbox.touches_of(operation)[:1] or [Touch(operation.card_id)]
        shown = self.replica.card(self.project, operation.card_id)
        own_version = projection.apply(operation, touch[0], shown, self.replica.author)
        reply = own_version | {"outcome": OUTCOMES[operation.kind], "redactions": []}

        sender, trouble = Sender(self.account, self.deadline), None
        try:
            sender.send_now(operation.key, id_if_new=id_if_new)
        except MemseaError as error:
            trouble = error
        reply["access"] = self._access()
        if acknowledged := sender.acknowledged.get(operation.key):
            return reply | acknowledged | {"sync_status": "synced"}
        # It is in the first file still, if the token was confirmed just now by another process.
        replica = self.replica if self.replica.outbox.find(operation.key) else self.account.replica
        if (queued := replica.outbox.find(operation.key)) is None:
            # Another process sent it, or withdrew it.
            receipt = replica.outbox.receipt(operation.key)
            latest = (
                replica.server_copy(self.project, receipt["id"] if receipt else operation.card_id)
                or {}
            )
            if receipt or (operation.kind == "forget" and is_tombstone(latest)):
                return reply | latest | (receipt or {}) | {"sync_status": "synced"}
            raise Conflict(
                "The write was discarded or forgotten while it waited.", code="withdrawn"
            )
        status, problem = _standing_of(replica, queued, trouble)
        if replica.database.problem:
            raise Unavailable(
                f"The server has not confirmed this write. {problem['message']} It cannot be "
                f"queued in {replica.database.path}: {replica.database.problem}",
                code="local_storage",
            )
        return reply | {"sync_status": status, "error": problem}

    def _access(self) -> str | None:
        return (self.account.identity or {}).get("access")

    def _queue(self, kind: str, fields: Json, touches: list[Touch]) -> Operation:
        outbox, (own, *replaced) = self.replica.outbox, touches
        # As the server will decide, so that a rule does not leave the standing block meanwhile.
        if any(
            (self.replica.card(self.project, old.card_id) or {}).get("pinned") for old in replaced
        ):
            fields = {"pinned": True} | fields
        # Not due at once, so that background senders leave it to this one.
        next_try = time.time() + WAIT_SECONDS
        operation = outbox.add(self.project, kind, fields, touches, via=self.via, next_try=next_try)
        before = self.replica.card(self.project, own.card_id)
        if before and not is_tombstone(before) and own.shown == before["version"] + 1:
            changes = projection.changes_of(operation, own.card_id, before)
            if before | changes == before:  # the server will keep the version too
                outbox.set_touches(operation, [own._replace(shown=before["version"]), *replaced])
        self.replica.refresh(self.project, (touch.card_id for touch in touches))
        return operation

    def _touch(self, card_id: str, version: int) -> Touch:
        """A write on top of a queued one follows it. One that saw an older version does not."""
        card_id = aliases.resolve(self.project, card_id)
        card = self.replica.card(self.project, card_id)
        if self.account.connection is None:
            _judge_locally(card, card_id, version)
        line = self.replica.outbox.touching(self.project, card_id)
        if line and version == line[-1][1].shown:
            return Touch(card_id, follows=True, shown=line[-1][1].shown + 1)
        return Touch(card_id, version, shown=version + 1)

    def _refuse_taken_id(self, card_id: str) -> None:
        card = self.replica.card(self.project, card_id)
        if card and is_tombstone(card):
            raise forgotten_error(card_id, moved=card.get("moved", False))
        if card and self.account.connection is None:
            raise Conflict(f"The card '{card_id}' exists already.", code="id_taken")

    def _queue_forget(self, card_id: str, version: int) -> Operation | None:
        """Unsent words are dropped, not sent. None if the server has never heard of the card."""
        outbox = self.replica.outbox
        line = outbox.touching(self.project, card_id)
        if any(earlier.status == "pending" for earlier, _ in line) and (
            card := self.replica.card(self.project, card_id)
        ):
            _judge_locally(None if is_tombstone(card) else card, card_id, version)
        touch = self._touch(card_id, version)
        if any(earlier.status != "pending" for earlier, _ in line):
            touch = Touch(card_id, version, shown=version + 1)  # the caller saw the server's copy
        is_unborn = bool(line) and not self.replica.server_copy(self.project, card_id)
        is_unborn = is_unborn and (line[0][0].kind, line[0][0].card_id) == ("create", card_id)
        operation = self._queue("forget", {}, [touch])
        unsent = [earlier for earlier, _ in line if not earlier.unanswered]
        if is_unborn and line[0][0].is_optional and line[0][0] in unsent:
            # Its id can be derived again, so the server needs a tombstone. It goes without words.
            outbox.update(unsent.pop(0), fields={"id": card_id, "text": "-", "if_absent": True})
        self.replica.withdraw(self.project, card_id, unsent)
        if is_unborn and len(unsent) == len(line):
            self.replica.withdraw(self.project, card_id, [operation])
            return None
        return operation


def _judge_locally(card: Json | None, card_id: str, version: int) -> None:
    if card is None:
        raise NotFound(f"There is no card '{card_id}'.")
    if version != card["version"]:
        message = f"The card '{card_id}' is at version {card['version']}, not {version}."
        raise Conflict(message, code="version_conflict", details={"card": card})


def _standing_of(
    replica: Replica, operation: Operation, trouble: MemseaError | None
) -> tuple[str, Json]:
    if operation.status != "pending" and operation.error:
        return operation.status, operation.error
    for touch in replica.outbox.touches_of(operation):
        for earlier, _ in replica.outbox.touching(operation.project, touch.card_id):
            if earlier.status != "pending":
                message = (
                    f"It waits behind an earlier write to '{earlier.card_id}' ({earlier.status}). "
                    "Rebase or discard that one."
                )
                return earlier.status, MemseaError(message, code="held").as_dict()
    cause = trouble.as_dict() if trouble else operation.error
    return "pending", cause or Unavailable("The server has not answered yet.").as_dict()
