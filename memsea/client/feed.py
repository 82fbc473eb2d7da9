"""Brings what the server says into the replica."""

import json
import time

from memsea.client import snapshots
from memsea.client.account import Account
from memsea.client.http import Json, project_path
from memsea.client.outbox import Touch
from memsea.client.projection import content_of, is_tombstone
from memsea.client.replica import Replica
from memsea.core.cards import gone
from memsea.core.errors import Conflict

PAGE_CARDS = 500


def pull(account: Account, project: str, *, deadline: float) -> None:
    """Read the project's feed until it ends, or the time does."""
    replica, more = account.replica, True
    while more and time.monotonic() < deadline:
        cursor = replica.project(project).cursor
        try:
            page = read_page(account, project, cursor, deadline=deadline)
        except Conflict:
            if not cursor:
                raise
            page = None
        with replica.database.transaction():
            if replica.project(project).cursor != cursor:
                continue  # another process took this page
            if page is None:
                start_again(replica, project)
            else:
                _take_page(replica, project, page, moved=page["cursor"] != cursor)
                more = page["more"]


def read_page(
    account: Account, project: str, cursor: str, *, deadline: float, limit: int = PAGE_CARDS
) -> Json:
    """Raises Conflict if the server does not take the cursor, as after a restore."""
    path, query = project_path(project, "changes"), {"cursor": cursor, "limit": limit}
    return account.call("GET", path, query=query, expect="cursor", deadline=deadline)


def receive(replica: Replica, card: Json) -> None:
    """Take a card or tombstone from the feed or an acknowledgement, which may arrive late."""
    project, card_id = card["project"], card["id"]
    known = replica.server_copy(project, card_id)
    replica.database.rows(
        "UPDATE cards SET unconfirmed = 0 WHERE project = ? AND id = ? AND unconfirmed",
        *(project, card_id),
    )
    predates_restore = replica.database.value("SELECT changes()")
    if is_tombstone(card):
        _bury(replica, card, had_words=known is not None and not is_tombstone(known))
    elif known is None or _is_namesake(known, card):
        replica.put(card)
    elif is_tombstone(known):
        if not replica.outbox.touching(project, card_id):
            replica.outbox.add(project, "forget", {}, [Touch(card_id)])
    elif predates_restore and _was_lost(known, card):
        if content_of(known) != content_of(card):
            _keep_as_conflict(replica, known, "edit", "has an older version")
        else:  # it was archived, superseded or restored
            kind = "restore" if known["state"] == "active" else "archive"
            _keep_as_conflict(replica, known, kind, f"has it {card['state']}")
        replica.put(card)
    elif card["version"] >= known["version"]:
        replica.put(card)


def _take_page(replica: Replica, project: str, page: Json, *, moved: bool) -> None:
    database = replica.database
    replica.follow(project)
    for card in page["results"]:
        receive(replica, card)
    database.rows(
        "UPDATE projects SET cursor = ?, settings = ? WHERE name = ?",
        *(page["cursor"], json.dumps(page["settings"]), project),
    )
    if moved:
        snapshots.clear(database, project, unless_at=page["cursor"])
        replica.evict(project)
    if not page["more"]:
        database.rows("UPDATE projects SET pulled_at = ? WHERE name = ?", time.time(), project)
        _keep_what_the_server_lacks(replica, project)


def _bury(replica: Replica, tombstone: Json, *, had_words: bool) -> None:
    project, card_id = tombstone["project"], tombstone["id"]
    error = gone(card_id, moved=tombstone["moved"]).as_dict()
    affected = [card_id]
    for operation, touch in replica.outbox.touching(project, card_id):
        had_words = True
        if operation.card_id != card_id:
            # It supersedes this card, and can land without it, unless it may have landed already.
            if not operation.unanswered:
                replica.outbox.withdraw(operation, touch)
                if operation.error and operation.error["code"] == error["code"]:
                    replica.outbox.update(operation, status="pending", error=None, next_try=0)
                    affected.append(operation.card_id)
        elif operation.kind == "forget" or operation.is_optional:
            replica.outbox.delete(operation)
        else:
            kept = operation.fields if tombstone["moved"] else {}
            affected += [each.card_id for each in replica.outbox.touches_of(operation)]
            replica.outbox.update(
                operation, status="rejected", error=error, fields=kept, preview=None
            )
            replica.outbox.set_touches(operation, [Touch(card_id)])
    replica.put(tombstone)
    replica.refresh(project, affected)
    if snapshots.clear(replica.database, project) or had_words:
        replica.database.plan_scrub()


def start_again(replica: Replica, project: str) -> None:
    replica.database.rows("UPDATE projects SET cursor = '' WHERE name = ?", project)
    replica.database.rows(
        "UPDATE cards SET unconfirmed = 1 WHERE project = ? AND server IS NOT NULL", project
    )
    snapshots.clear(replica.database, project)


def _is_namesake(known: Json, card: Json) -> bool:
    """After a merge of projects, a tombstone's id can belong to a card that nobody forgot."""
    return is_tombstone(known) and (known["moved"] or known["created_at"] != card["created_at"])


def _was_lost(known: Json, restored: Json) -> bool:
    is_same = content_of(known) == content_of(restored) and known["state"] == restored["state"]
    return known["version"] >= restored["version"] and not is_same


def _keep_what_the_server_lacks(replica: Replica, project: str) -> None:
    database = replica.database
    unconfirmed = "WHERE project = ? AND unconfirmed"
    for (copy,) in database.rows(f"SELECT server FROM cards {unconfirmed}", project):
        if copy and not is_tombstone(card := json.loads(copy)):
            _keep_as_conflict(replica, card, "create", "lacks it")
            replica.drop_server_copy(project, card["id"])
    database.rows(f"UPDATE cards SET unconfirmed = 0 {unconfirmed}", project)


def _keep_as_conflict(replica: Replica, card: Json, kind: str, trouble: str) -> None:
    error = Conflict(
        f"The server was restored, and {trouble}. Rebase to send this copy of '{card['id']}'.",
        code="server_restored",
    )
    fields = content_of(card) if kind in ("edit", "create") else {}
    if kind == "create":
        fields["id"] = card["id"]
    touch = Touch(card["id"], card["version"], shown=card["version"])
    for operation, first in replica.outbox.touching(card["project"], card["id"])[:1]:
        if operation.card_id == card["id"] and first.expected == card["version"]:
            # It was written on top of this copy, and may have been refused for want of it.
            others = replica.outbox.touches_of(operation)[1:]
            replica.outbox.set_touches(operation, [first._replace(follows=True), *others])
            replica.outbox.update(operation, status="pending", error=None)
    columns = {"status": "conflict", "error": error.as_dict()}
    sequence = replica.outbox.place_before_all()
    replica.outbox.add(card["project"], kind, fields, [touch], sequence=sequence, **columns)
