"""Applies the server's answer to a queued write. Callers hold a transaction."""

from memsea.client.store import projection, snapshots
from memsea.client.store.outbox import CardChange, Operation
from memsea.client.store.projection import is_tombstone
from memsea.client.store.replica import Replica
from memsea.client.sync import feed
from memsea.client.types import AnyCard, OperationStatus
from memsea.core.errors import ErrorJson, MemseaError, NotFound


def acknowledge(replica: Replica, operation: Operation, card: AnyCard) -> None:
    outbox, project = replica.outbox, operation.project
    if not outbox.find(operation.key):  # another process has this answer, or it was discarded
        if is_tombstone(card):
            feed.receive(replica, card)
        return
    own, *replaced = outbox.changes_of(operation)
    is_duplicate = card["id"] != operation.card_id
    was_there = is_duplicate or (operation.is_optional and card.get("outcome") == "unchanged")
    # An edit that follows has not seen the original's other fields. A forget needs only its text.
    is_forgotten = is_duplicate and outbox.queued_for(project, own.card_id)[-1].kind == "forget"
    has_seen_it = is_forgotten or not was_there
    version = card["version"] if has_seen_it else own.local_version
    outbox.remove_change(operation, CardChange(own.card_id, version))
    outbox.keep_receipt(operation, card)
    for change in replaced:
        # The server took this version and superseded it, which always adds exactly one.
        version = (change.expected or 0) + 1
        outbox.remove_change(operation, CardChange(change.card_id, version))
        if (old := replica.server_copy(project, change.card_id)) and old["version"] < version:
            old = projection.apply(operation, change._replace(local_version=version), old, "")
            old["updated_at"] = card["updated_at"]
            replica.put(old)
    outbox.delete(operation)
    if is_duplicate:
        outbox.rename_card(project, operation.card_id, card["id"])
    if not is_tombstone(replica.server_copy(project, card["id"])):
        feed.receive(replica, card)
    replica.refresh(project, [card["id"], own.card_id, *(change.card_id for change in replaced)])
    snapshots.clear(replica.database, project)


def refuse(replica: Replica, operation: Operation, error: MemseaError) -> None:
    project, card_id = operation.project, operation.card_id
    is_forget = operation.kind == "forget"
    is_known_gone = is_tombstone(replica.server_copy(project, card_id))
    if is_forget and is_known_gone and isinstance(error, NotFound):
        replica.outbox.delete(operation)  # sent again after a restore, to a server that lacks it
        return
    status: OperationStatus = "conflict" if error.status == 409 else "rejected"
    replica.set_status([operation], status, without_card(error), unanswered=0)
    queued = replica.outbox.queued_for(project, card_id)
    if not is_forget and any(each.kind == "forget" for each in queued):
        # It must not hold up the forget. If it never made its card, any of that id is another's.
        replica.withdraw(project, card_id, queued if operation.kind == "create" else [operation])
    if card := error.details.get("card"):
        feed.receive(replica, card)


def without_card(error: MemseaError) -> ErrorJson:
    """The outbox keeps no copy of the server's card, which a forget would have to find."""
    details = {name: value for name, value in error.details.items() if name != "card"}
    return error.as_dict() | {"details": details}
