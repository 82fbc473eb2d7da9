"""Brings what the server says into the replica."""

import json
import time

from memsea.client.account import Account
from memsea.client.store import snapshots
from memsea.client.store.outbox import Touch
from memsea.client.store.projection import is_tombstone
from memsea.client.store.replica import Replica
from memsea.client.sync import restore
from memsea.client.transport.server import project_path
from memsea.core.errors import Conflict
from memsea.core.types import Json

PAGE_CARDS = 500


def pull(account: Account, project: str, *, deadline: float, one_page: bool = False) -> None:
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
        cards = {card["id"]: card for card in page["results"]} if page else {}
        for card_id, known in restore.unconfirmed(replica, project, cards).items():
            if restore.needs_history(replica, known, cards[card_id]):
                restore.confirm(account, known, deadline=deadline)
        with replica.database.transaction():
            if replica.project(project).cursor != cursor:
                continue  # another process took this page
            if page is None:
                restore.start_again(replica, project)
            else:
                _take_page(replica, project, page, moved=page["cursor"] != cursor)
                more = page["more"] and not one_page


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
    predates_restore = bool(known and restore.unconfirmed(replica, project, [card_id]))
    if known and predates_restore:
        if restore.needs_history(replica, known, card):
            return  # the next pull compares them
        replica.confirm(project, card_id)
    if is_tombstone(card):
        _bury(replica, card, had_words=known is not None and not is_tombstone(known))
    elif known is None or _is_namesake(known, card):
        replica.put(card)
    elif is_tombstone(known):
        if not replica.outbox.touching(project, card_id):
            replica.outbox.add(project, "forget", {}, [Touch(card_id)])
    elif predates_restore or card["version"] >= known["version"]:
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
        restore.finish(replica, project)


def _bury(replica: Replica, tombstone: Json, *, had_words: bool) -> None:
    from memsea.core.cards import forgotten_error  # slow to import, and most hooks do without it

    project, card_id = tombstone["project"], tombstone["id"]
    error = forgotten_error(card_id, moved=tombstone["moved"]).as_dict()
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
        elif operation.is_optional or (operation.kind == "forget" and not tombstone["moved"]):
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


def _is_namesake(known: Json, card: Json) -> bool:
    """After a merge of projects, a tombstone's id can belong to a card that nobody forgot."""
    return is_tombstone(known) and (known["moved"] or known["created_at"] != card["created_at"])
