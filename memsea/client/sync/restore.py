"""Finds what a server's restore has lost of the replica's cards, and keeps it as conflicts.

A restore reuses version numbers. So every copy is marked as unconfirmed until it has been compared
with the card's history, and no write to that card is sent before then.
"""

import json
from collections.abc import Iterable
from contextlib import suppress

from memsea.client.account import Account
from memsea.client.store import snapshots
from memsea.client.store.outbox import Operation, Touch
from memsea.client.store.projection import content_of, epoch_seconds, is_tombstone
from memsea.client.store.replica import Replica
from memsea.client.sync.history import read_history
from memsea.core.errors import Conflict, Forbidden, Forgotten, NotFound
from memsea.core.types import Json

RESTORED = "server_restored"


def start_again(replica: Replica, project: str) -> None:
    """Read the project's feed from its start, and trust no version until then."""
    replica.database.rows("UPDATE projects SET cursor = '' WHERE name = ?", project)
    replica.database.rows(
        "UPDATE cards SET unconfirmed = 1 WHERE project = ? AND server IS NOT NULL", project
    )
    snapshots.clear(replica.database, project)
    for operation in replica.outbox.all():
        if operation.project == project and operation.status != "conflict":
            for touch in replica.outbox.touches_of(operation):
                known = replica.server_copy(project, touch.card_id) or {}
                if not touch.follows and touch.expected not in (None, known.get("version")):
                    _hold(replica, operation, touch)


def unconfirmed(replica: Replica, project: str, card_ids: Iterable[str]) -> dict[str, Json]:
    """The copies of these cards that are from before a restore."""
    rows = replica.database.rows(
        "SELECT id, server FROM cards WHERE project = ? AND unconfirmed AND server IS NOT NULL "
        "AND id IN (SELECT value FROM json_each(?))",
        *(project, json.dumps(list(card_ids))),
    )
    return {card_id: json.loads(copy) for card_id, copy in rows}


def needs_history(replica: Replica, known: Json, card: Json) -> bool:
    """Whether the server's card cannot simply replace this unconfirmed copy."""
    if is_tombstone(known) or is_tombstone(card):
        return False
    return _facts(known) != _facts(card) or bool(replica.outbox.line(card["project"], card["id"]))


def confirm(account: Account, known: Json, *, deadline: float) -> None:
    """Compare an unconfirmed copy with the card's history on the server."""
    replica, project, card_id = account.replica, known["project"], known["id"]
    with suppress(Forgotten, Forbidden):  # the feed or the write will meet these too
        try:
            history = read_history(
                account, project, card_id, lambda each: _precedes(each, known), deadline=deadline
            )
        except NotFound:
            history = []
        with replica.database.transaction():
            if unconfirmed(replica, project, [card_id]).get(card_id) == known:
                _reconcile(replica, known, history)


def finish(replica: Replica, project: str) -> None:
    """The feed has ended, so the server lacks every card that it did not bring."""
    sql = "SELECT server FROM cards WHERE project = ? AND unconfirmed AND server IS NOT NULL"
    for (copy,) in replica.database.rows(sql, project):
        if is_tombstone(known := json.loads(copy)):
            replica.confirm(project, known["id"])
        else:
            _reconcile(replica, known, [])


def _reconcile(replica: Replica, known: Json, history: list[Json]) -> None:
    """`history` is newest first, and ends with the last version that both sides have had."""
    project, card_id = known["project"], known["id"]
    replica.confirm(project, card_id)
    line = replica.outbox.touching(project, card_id)
    forget = next((operation for operation, _ in line if operation.kind == "forget"), None)
    if not history:
        if forget:
            replica.withdraw(project, card_id, [operation for operation, _ in line])
            replica.database.plan_scrub()
        else:
            _keep_as_conflict(replica, known, "create", content_of(known) | {"id": card_id})
        replica.drop_server_copy(project, card_id)
        return

    theirs = history[0]
    shared = history[-1] if _precedes(history[-1], known) else None
    lost = {
        name: value
        for name, value in _facts(known).items()
        if value not in (theirs[name], (shared or theirs)[name])
    }
    if lost and not forget:
        if content := content_of(lost):
            _keep_as_conflict(replica, known, "edit", content)
        else:  # it was archived, superseded or restored
            _keep_as_conflict(replica, known, "restore" if lost["state"] == "active" else "archive")
    elif line and line[0][1].expected == known["version"]:
        operation, touch = line[0]
        if shared and shared["version"] == known["version"]:
            pass  # it may have landed, and must be sent again as it was
        elif basis := theirs if _facts(theirs) == _facts(known) else shared:
            replica.outbox.set_touch(operation, touch._replace(expected=basis["version"]))
        else:
            _hold(replica, operation, touch)
    replica.put(theirs)


def _keep_as_conflict(replica: Replica, known: Json, kind: str, fields: Json | None = None) -> None:
    """Queue the lost copy before the writes that were made on top of it."""
    project, card_id, version = known["project"], known["id"], known["version"]
    for operation, touch in replica.outbox.touching(project, card_id)[:1]:
        if touch.expected == version and operation.card_id != card_id:
            _hold(replica, operation, touch)
        elif touch.expected == version:
            replica.outbox.set_touch(operation, touch._replace(follows=True))
            replica.outbox.update(operation, status="pending", error=None)  # if it was refused
    trouble = "lacks it" if kind == "create" else "has lost a change"
    message = f"The server was restored, and {trouble}. Rebase to send this copy of '{card_id}'."
    replica.outbox.add(
        *(project, kind, fields or {}, [Touch(card_id, version, shown=version)]),
        sequence=replica.outbox.place_before_all(),
        status="conflict",
        error=Conflict(message, code=RESTORED).as_dict(),
    )


def _hold(replica: Replica, operation: Operation, touch: Touch) -> None:
    message = (
        f"The server was restored, so version {touch.expected} of '{touch.card_id}' may be another "
        "text now. Rebase to compare them."
    )
    error = Conflict(message, code="version_conflict").as_dict()
    replica.outbox.update(operation, status="conflict", error=error)
    touched = (each.card_id for each in replica.outbox.touches_of(operation))
    replica.refresh(operation.project, touched)


def _precedes(version: Json, known: Json) -> bool:
    """Whatever was written after the restore is later than the copy, whichever its number."""
    written, known_written = (epoch_seconds(each["updated_at"]) or 0 for each in (version, known))
    return version["version"] <= known["version"] and written <= known_written


def _facts(card: Json) -> Json:
    return content_of(card) | {"state": card["state"]}
