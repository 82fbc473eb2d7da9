"""Finds what a server's restore has lost of the replica's cards, and keeps it as conflicts.

A restore reuses version numbers. So every copy is marked as unconfirmed until it has been compared
with the card's history, and no write to that card is sent before then.
"""

from collections.abc import Sequence
from contextlib import suppress

from memsea.client.store.outbox import CardChange, Operation
from memsea.client.store.replica import Replica
from memsea.client.transport.api import Api
from memsea.client.types import AnyCard, Card, OperationKind
from memsea.core.card_content import content_of
from memsea.core.errors import Conflict, Forbidden, Forgotten, NotFound
from memsea.core.timestamps import epoch_seconds
from memsea.core.types import Json

RESTORED = "server_restored"


def start_again(replica: Replica, project: str, refused_cursor: str | None = None) -> None:
    """Read the project's feed from its start, and trust no version until then."""
    with replica.database.transaction():
        if refused_cursor not in (None, replica.project(project).cursor):
            return  # another process has done it
        replica.mark_unconfirmed(project)
        for operation in replica.outbox.all():
            if operation.project == project and operation.status != "conflict":
                for change in replica.outbox.changes_of(operation):
                    known = replica.server_copy(project, change.card_id)
                    checkable = (None, known["version"] if known else None)
                    if not change.follows and change.expected not in checkable:
                        _mark_as_conflict(replica, operation, change)


def needs_history(replica: Replica, known: AnyCard, card: AnyCard) -> bool:
    """Whether the server's card cannot simply replace this unconfirmed copy."""
    if known["state"] == "forgotten" or card["state"] == "forgotten":
        return False
    is_queued = bool(replica.outbox.queued_for(card["project"], card["id"]))
    return is_queued or _compared_fields(known) != _compared_fields(card)


def compare_with_history(api: Api, replica: Replica, known: AnyCard) -> None:
    """Confirm an unconfirmed copy by the card's history on the server."""
    if known["state"] == "forgotten":
        return
    project, card_id = known["project"], known["id"]
    with suppress(Forgotten, Forbidden):  # the feed or the write will meet these too
        try:
            history = api.revisions(project, card_id, until=lambda each: _precedes(each, known))
        except NotFound:
            history = []
        with replica.database.transaction():
            if replica.unconfirmed(project, [card_id]) == [known]:
                _reconcile(replica, known, history)


def finish(replica: Replica, project: str) -> None:
    """The feed has ended, so the server lacks every card that it did not bring."""
    for known in replica.unconfirmed(project):
        if known["state"] == "forgotten":
            replica.confirm(project, known["id"])
        else:
            _reconcile(replica, known, [])


def _reconcile(replica: Replica, known: Card, history: Sequence[Card]) -> None:
    """`history` is newest first, and ends with the last version that both sides have had."""
    project, card_id = known["project"], known["id"]
    replica.confirm(project, card_id)
    queued = replica.outbox.changes_to(project, card_id)
    is_forgotten = any(operation.kind == "forget" for operation, _ in queued)
    if not history:
        if is_forgotten:
            replica.withdraw(project, card_id, [operation for operation, _ in queued])
        else:
            _queue_lost_copy(replica, known, "create", content_of(known) | {"id": card_id})
        replica.drop_server_copy(project, card_id)
        return

    shared = history[-1] if _precedes(history[-1], known) else None
    ours, theirs, base = map(_compared_fields, (known, history[0], shared or history[0]))
    lost = {name: value for name, value in ours.items() if value not in (theirs[name], base[name])}
    if lost and not is_forgotten:
        if content := content_of(lost):
            _queue_lost_copy(replica, known, "edit", content)
        else:  # it was archived, superseded or restored
            kind: OperationKind = "restore" if lost["state"] == "active" else "archive"
            _queue_lost_copy(replica, known, kind, {})
    elif queued and queued[0][1].expected == known["version"]:
        operation, change = queued[0]
        if shared and shared["version"] == known["version"]:
            pass  # it may have landed, and must be sent again as it was
        elif basis := history[0] if theirs == ours else shared:
            replica.outbox.set_change(operation, change._replace(expected=basis["version"]))
        else:
            _mark_as_conflict(replica, operation, change)
    replica.put(history[0])


def _queue_lost_copy(replica: Replica, known: Card, kind: OperationKind, fields: Json) -> None:
    """Queue it as a conflict, ahead of the writes that were made on top of it."""
    project, card_id, version = known["project"], known["id"], known["version"]
    for operation, change in replica.outbox.changes_to(project, card_id)[:1]:
        if change.expected == version and operation.card_id != card_id:
            _mark_as_conflict(replica, operation, change)
        elif change.expected == version:
            replica.outbox.set_change(operation, change._replace(follows=True))
            replica.outbox.update(operation, status="pending", error=None)  # if it was refused
    loss = "lacks it" if kind == "create" else "has lost a change"
    message = f"The server was restored, and {loss}. Rebase to send this copy of '{card_id}'."
    replica.outbox.add(
        *(project, kind, fields, [CardChange(card_id, version, local_version=version)]),
        sequence=replica.outbox.place_before_all(),
        status="conflict",
        error=Conflict(message, code=RESTORED).as_dict(),
    )


def _mark_as_conflict(replica: Replica, operation: Operation, change: CardChange) -> None:
    message = (
        f"The server was restored, so version {change.expected} of '{change.card_id}' may be "
        "another text now. Rebase to compare them."
    )
    error = Conflict(message, code="version_conflict")
    replica.set_status([operation], "conflict", error.as_dict())


def _precedes(version: Card, known: Card) -> bool:
    """Whatever was written after the restore is later than the copy, whichever its number."""
    is_earlier = epoch_seconds(version["updated_at"]) <= epoch_seconds(known["updated_at"])
    return is_earlier and version["version"] <= known["version"]


def _compared_fields(card: Card) -> Json:
    return content_of(card) | {"state": card["state"]}
