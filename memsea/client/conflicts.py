"""What a person or agent can do about a refused write: discard it, or rebase it."""

import hmac
import time

from memsea.client.account import Account
from memsea.client.store import projection
from memsea.client.store.outbox import CardChange, Operation, new_key
from memsea.client.types import AnyCard, Card, RebasePreview, Written
from memsea.client.writes import Writer
from memsea.core.errors import Conflict, Forgotten, InvalidInput, NotFound
from memsea.core.types import Json

CONFIRM_SECONDS = 600
READ_SECONDS = 5


def discard(account: Account, project: str, card_id: str) -> int:
    account.adopt_early_writes()
    replica = account.replica
    with replica.database.transaction(durable=True):
        queued = replica.outbox.queued_for(project, card_id)
        if not (own := [operation for operation in queued if operation.card_id == card_id]):
            raise NotFound(f"No write to '{card_id}' is queued in '{project}'.")
        # Nothing can supersede a card that is now never made.
        is_unsynced_create = own[0].kind == "create" and not replica.server_copy(project, card_id)
        replica.withdraw(project, card_id, queued if is_unsynced_create else own)
    return len(own)


def preview(account: Account, project: str, card_id: str) -> RebasePreview:
    replica, operation = account.replica, _conflict_of(account, project, card_id)
    current: dict[str, Card] = {}
    for each in replica.outbox.card_ids_of(operation):
        try:
            card = account.api(READ_SECONDS).card(project, each)
        except NotFound:
            if each == card_id and operation.kind != "create":
                raise NotFound(f"The server has no card '{each}'. Discard this write.") from None
        except Forgotten:
            if each == card_id:
                raise Forgotten(f"The card '{each}' was forgotten. Discard this write.") from None
        else:
            if each == card_id or card["state"] != "superseded":
                current[each] = card

    versions = {name: card["version"] for name, card in current.items()}
    token, version = new_key(), versions.get(card_id, 0)
    offer = {"token": token, "expires_at": time.time() + CONFIRM_SECONDS, "versions": versions}
    with replica.database.transaction():
        replica.outbox.update(operation, preview=offer)
    # Everything that waits behind the conflict goes with it, so all of that is shown.
    local: AnyCard | None = current.get(card_id)
    for queued, change in replica.outbox.changes_to(project, card_id):
        if queued.key == operation.key or change.follows:
            change = change._replace(local_version=version + 1)
            local = projection.apply(queued, change, local, replica.author)
    return {
        "local": local,
        "server": current.pop(card_id, None),
        "superseded": list(current.values()),
        "expected_version": version,
        "confirm_token": token,
    }


def confirm(writer: Writer, card_id: str, version: int, token: str) -> Written:
    """Send the write again on top of exactly the versions that the preview showed."""
    replica, project = writer.replica, writer.project
    with replica.database.transaction(durable=True):
        operation = _conflict_of(writer.account, project, card_id)
        offer = operation.preview
        is_offered = offer and hmac.compare_digest(offer["token"].encode(), token.encode())
        if not offer or not is_offered or offer["expires_at"] < time.time():
            raise InvalidInput(
                "That confirm token is wrong, used or expired. Preview the rebase again.",
                code="invalid_confirm_token",
            )
        versions = {card_id: 0} | offer["versions"]
        if version != versions[card_id]:
            raise Conflict(f"The preview was of version {versions[card_id]}, not {version}.")

        affected = replica.outbox.card_ids_of(operation)
        columns: Json = {"key": new_key(), "status": "pending", "error": None, "preview": None}
        if operation.kind == "create" and version:  # its id is taken, so it edits that card
            fields = {name: value for name, value in operation.fields.items() if name != "id"}
            columns |= {"kind": "edit", "fields": fields}
        changes = (CardChange.on_version(name, seen) for name, seen in versions.items())
        replica.outbox.set_changes(operation, changes)
        replica.outbox.update(operation, **columns)
        replica.refresh(project, affected)
    return writer.send(operation._replace(**columns))


def _conflict_of(account: Account, project: str, card_id: str) -> Operation:
    for operation in account.replica.outbox.queued_for(project, card_id):
        if operation.card_id == card_id and operation.status == "conflict":
            return operation
    raise NotFound(f"No write to '{card_id}' is in conflict in '{project}'.")
