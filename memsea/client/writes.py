"""Checks a write, commits it to the outbox, and waits briefly for the server."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

import msgspec

from memsea.client.account import Account
from memsea.client.store import files, projection, snapshots
from memsea.client.store.outbox import CardChange, Operation
from memsea.client.store.projection import is_tombstone, live
from memsea.client.store.replica import Replica
from memsea.client.sync import feed
from memsea.client.sync.sender import Sender, write_headers
from memsea.client.types import AnyCard, OperationKind, OperationStatus, Written
from memsea.core import cards
from memsea.core.errors import Conflict, ErrorJson, InvalidInput, MemseaError, NotFound, Unavailable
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
    """One write to one project."""

    def __init__(self, account: Account, project: str, via: str):
        self.account = account
        self.project = check_name(project, "project")
        self.via = via
        self._api = account.api(WAIT_SECONDS)
        self._early_api = account.api(WAIT_SECONDS / 2)  # leaves time for the write itself
        with suppress(MemseaError):
            account.identify(self._early_api)
        self.replica = account.replica

    def add(self, given: Json) -> Written:
        card, redactions = cards.mask_secrets(cards.parse_card(given, cards.NewCard))
        fields = msgspec.to_builtins(card)
        fields.pop("supersedes", None)
        may_repeat = not (card.id or card.thread or card.supersedes)
        original = self.replica.duplicate_of(self.project, fields) if may_repeat else None
        if not (original and (written := self._add_duplicate(original, fields))):
            with self.replica.database.transaction(durable=True):
                own = CardChange(fields.setdefault("id", new_card_id()))
                self._refuse_taken_id(own.card_id)
                replaced = [self._change_to(old.id, old.version) for old in card.supersedes]
                operation = self._queue("create", fields, [own, *replaced])
            written = self.send(operation, id_if_new=may_repeat)
        written["redactions"] = msgspec.to_builtins(redactions)
        return written

    def edit(self, card_id: str, given: Json) -> Written:
        edit, redactions = self._mask_edit(card_id, cards.parse_card(given, cards.CardEdit))
        fields = msgspec.to_builtins(edit)
        written = self.change("edit", card_id, fields.pop("expected_version"), fields)
        written["redactions"] = msgspec.to_builtins(redactions)
        return written

    def change(self, kind: OperationKind, card_id: str, version: int, fields: Json) -> Written:
        parse({"id": card_id, "version": version}, cards.CardVersion)
        return self.send(self.queue_change(kind, card_id, version, fields))

    def queue_change(
        self, kind: OperationKind, card_id: str, version: int, fields: Json
    ) -> Operation:
        supersedes = fields.get("supersedes", ())
        if any(old["id"] == card_id for old in supersedes):
            raise InvalidInput.of_field("supersedes", "a card cannot replace itself")
        content = {name: fields[name] for name in fields if name != "supersedes"}
        if "text" in content and "title" not in content:  # as from a file with no header
            edit = cards.CardEdit(expected_version=version, text=content["text"])
            safe, redactions = self._mask_edit(card_id, edit)
            if redactions:
                content["text"] = safe.text
                content["masked"] = sorted({"text", *content.get("masked", ())})
        with self.replica.database.transaction(durable=True):
            replaced = [self._change_to(old["id"], old["version"]) for old in supersedes]
            return self._queue(kind, content, [self._change_to(card_id, version), *replaced])

    def forget(self, card_id: str, version: int) -> Written:
        """Unsent text is dropped, not sent. So is the forget, if the server never had the card."""
        parse({"id": card_id, "version": version}, cards.CardVersion)
        replica, project = self.replica, self.project
        card_id = files.resolve_alias(project, card_id)
        with replica.database.transaction(durable=True):
            earlier = replica.outbox.queued_for(project, card_id)
            card = replica.card(project, card_id)
            if card and any(each.status == "pending" for each in earlier):
                check_version(live(card), card_id, version)
            change = self._change_to(card_id, version)
            if any(each.status != "pending" for each in earlier):  # the caller saw the server's
                change = CardChange(card_id, version, local_version=version + 1)
            is_created_here = any((e.kind, e.card_id) == ("create", card_id) for e in earlier[:1])
            is_unsynced_create = is_created_here and not replica.server_copy(project, card_id)
            forget = self._queue("forget", {}, [change])
            unsent = [each for each in earlier if not each.unanswered]
            if is_unsynced_create and earlier[0].is_optional and earlier[0] in unsent:
                # Its id can be derived again, so the server needs a tombstone, but not the text.
                blank = {"id": card_id, "text": "-", "if_absent": True}
                replica.outbox.update(unsent.pop(0), fields=blank)
            is_unknown_to_server = is_unsynced_create and len(unsent) == len(earlier)
            replica.withdraw(project, card_id, unsent + [forget] * is_unknown_to_server)
            snapshots.clear(replica.database, project)
            self.account.share_forgets()
        if is_unknown_to_server:
            tombstone = projection.apply(forget, change, live(card), replica.author)
            return self._written(tombstone, outcome="forgotten")
        return self.send(forget)

    def send(self, operation: Operation, *, id_if_new: bool = False) -> Written:
        """Try to send a queued write. Returns the card, and how far the write has come."""
        own, *_ = self.replica.outbox.changes_of(operation) or [CardChange(operation.card_id)]
        before = self.replica.card(self.project, operation.card_id)
        card = projection.apply(operation, own, before, self.replica.author)
        reply = {**card, "outcome": OUTCOMES[operation.kind]}

        sender, failure = Sender(self.account, self._api), None
        try:
            sender.send_now(operation.key, id_if_new=id_if_new)
        except MemseaError as error:
            failure = error
        if acknowledged := sender.acknowledged.get(operation.key):
            return self._written(reply, **acknowledged)
        # It is in the first file still, if another process has just identified the token.
        replica = self.replica if self.replica.outbox.find(operation.key) else self.account.replica
        if (queued := replica.outbox.find(operation.key)) is None:
            # Another process sent it, or withdrew it.
            receipt = replica.outbox.receipt(operation.key) or {}
            latest = replica.server_copy(self.project, receipt.get("id", operation.card_id))
            if receipt or (operation.kind == "forget" and is_tombstone(latest)):
                return self._written({**reply, **(latest or {})}, **receipt)
            message = "The write was discarded or forgotten while it waited."
            raise Conflict(message, code="withdrawn")
        status, cause = _status_of(replica, queued, failure)
        if replica.database.problem:
            raise Unavailable(
                f"The server has not confirmed this write. {cause['message']} It cannot be "
                f"queued in {replica.database.path}: {replica.database.problem}",
                code="local_storage",
            )
        return self._written(reply, sync_status=status, error=cause)

    def _add_duplicate(self, original_id: str, fields: Json) -> Written | None:
        """The server decides if it can, since the replica may be behind. None if it refuses.

        A duplicate is never queued as such: sent late, it could bring back a card forgotten since.
        """
        replica, project = self.replica, self.project
        is_pending = (project, original_id) in replica.outbox.pending_cards([project])
        try:
            if not is_pending:
                headers = write_headers(replica, project, self.via)
                saved = self._early_api.create(project, fields, headers)
                with replica.database.transaction():
                    feed.receive(replica, saved)
                    snapshots.clear(replica.database, project)
                return self._written(saved)
        except MemseaError as error:
            if not error.is_outage:
                return None
        if (card := live(replica.card(project, original_id))) is None:
            return None
        status: Mapping[str, Any] = {}
        if not (merged := cards.merge_metadata(card, fields)).items() <= card.items():
            edit = {"masked": fields.get("masked", []), "expected_version": card["version"]}
            status = self.edit(original_id, merged | edit)
        elif is_pending:
            cause = Unavailable("It is queued already.")
            status = {"sync_status": "pending", "error": cause.as_dict()}
        return self._written({**card, **status}, outcome="duplicate")

    def _written(self, card: Mapping[str, Any], **fields: Any) -> Written:
        usual: Json = {"redactions": [], "sync_status": "synced", "access": self.account.access}
        return cast(Written, usual | {**card, **fields})

    def _mask_edit(
        self, card_id: str, edit: cards.CardEdit
    ) -> tuple[cards.CardEdit, list[cards.Redaction]]:
        """Mask an edit together with the title or text that it leaves as it is."""
        card = live(self.replica.card(self.project, files.resolve_alias(self.project, card_id)))
        # The text of another version must not get into the edit. The server masks the right one.
        is_usable = card and (edit.text or card["version"] == edit.expected_version)
        return cards.mask_secrets(edit, card if is_usable else None)

    def _queue(self, kind: OperationKind, fields: Json, changes: list[CardChange]) -> Operation:
        replica, (own, *replaced) = self.replica, changes
        # As the server will decide, so that a rule does not leave the standing block meanwhile.
        old_cards = (live(replica.card(self.project, old.card_id)) for old in replaced)
        if any(old and old["pinned"] for old in old_cards):
            fields = {"pinned": True} | fields
        # Not due at once, so that background senders leave it to this one.
        due = time.time() + WAIT_SECONDS
        operation = replica.outbox.add(
            self.project, kind, fields, changes, via=self.via, next_try=due
        )
        before = live(replica.card(self.project, own.card_id))
        if before and own.local_version == before["version"] + 1:
            changed = projection.fields_set_by(operation, own.card_id, before)
            if changed.items() <= before.items():  # the server will keep the version too
                replica.outbox.set_change(operation, own._replace(local_version=before["version"]))
        replica.refresh(self.project, (change.card_id for change in changes))
        return operation

    def _change_to(self, card_id: str, version: int) -> CardChange:
        """A write on top of a queued one follows it. One that saw an older version does not."""
        card_id = files.resolve_alias(self.project, card_id)
        if self.account.config is None:
            check_version(self.replica.card(self.project, card_id), card_id, version)
        queued = self.replica.outbox.changes_to(self.project, card_id)
        if queued and version == queued[-1][1].local_version:
            return CardChange(card_id, follows=True, local_version=version + 1)
        return CardChange(card_id, version, local_version=version + 1)

    def _refuse_taken_id(self, card_id: str) -> None:
        card = self.replica.card(self.project, card_id)
        if card and card["state"] == "forgotten":
            raise projection.tombstone_error(card)
        if card and self.account.config is None:
            raise Conflict(f"The card '{card_id}' exists already.", code="id_taken")


def check_version(card: AnyCard | None, card_id: str, version: int) -> None:
    if card is None:
        raise NotFound(f"There is no card '{card_id}'.")
    if version != card["version"]:
        message = f"The card '{card_id}' is at version {card['version']}, not {version}."
        raise Conflict(message, code="version_conflict", details={"card": card})


def _status_of(
    replica: Replica, operation: Operation, failure: MemseaError | None
) -> tuple[OperationStatus, ErrorJson]:
    if operation.status != "pending" and operation.error:
        return operation.status, operation.error
    for card_id in replica.outbox.card_ids_of(operation):
        for earlier in replica.outbox.queued_for(operation.project, card_id):
            if earlier.status != "pending":
                message = (
                    f"It waits behind an earlier write to '{earlier.card_id}' ({earlier.status}). "
                    "Rebase or discard that one."
                )
                return earlier.status, MemseaError(message, code="held").as_dict()
    cause = failure.as_dict() if failure else operation.error
    return "pending", cause or Unavailable("The server has not answered yet.").as_dict()
