"""Reads a project's change feed, and brings what the server says into the replica."""

from collections.abc import Callable, Iterator
from functools import partial

from memsea.client.store import snapshots
from memsea.client.store.outbox import CardChange
from memsea.client.store.projection import live, tombstone_error
from memsea.client.store.replica import Replica
from memsea.client.sync import restore
from memsea.client.transport.api import Api
from memsea.client.types import AnyCard, Changes, Tombstone
from memsea.core.errors import Conflict


def pages(
    api: Api, project: str, position: Callable[[], str], start_again: Callable[[str], None]
) -> Iterator[tuple[str, Changes]]:
    """Yield the cursor at `position` and the page after it, until the caller or the time stops.

    `start_again` gets a cursor that the server has refused, as it does after a restore.
    """
    while api.has_time:
        cursor = position()
        try:
            page = api.changes(project, cursor)
        except Conflict:
            if not cursor:
                raise
            start_again(cursor)
        else:
            yield cursor, page


def pull(api: Api, replica: Replica, project: str, *, one_page: bool = False) -> None:
    """Read the feed into the replica. Other processes may be reading the same pages into it."""

    def position() -> str:
        return replica.project(project).cursor

    start_again = partial(restore.start_again, replica, project)
    for cursor, page in pages(api, project, position, start_again):
        cards = {card["id"]: card for card in page["results"]}
        for known in replica.unconfirmed(project, cards):
            if restore.needs_history(replica, known, cards[known["id"]]):
                restore.compare_with_history(api, replica, known)
        with replica.database.transaction():
            if position() != cursor:
                continue  # another process took this page
            for card in page["results"]:
                receive(replica, card)
            replica.save_position(project, page)
            if page["cursor"] != cursor:
                snapshots.clear(replica.database, project, unless_at=page["cursor"])
                replica.evict(project)
            if not page["more"]:
                restore.finish(replica, project)
        if one_page or not page["more"]:
            return


def receive(replica: Replica, card: AnyCard) -> None:
    """Take a card or tombstone from the feed or an acknowledgement, which may arrive late."""
    project, card_id = card["project"], card["id"]
    known = replica.server_copy(project, card_id)
    predates_restore = bool(known and replica.unconfirmed(project, [card_id]))
    if known and predates_restore:
        if restore.needs_history(replica, known, card):
            return  # the next pull compares them
        replica.confirm(project, card_id)
    if card["state"] == "forgotten":
        _apply_tombstone(replica, card, had_text=live(known) is not None)
    elif known is None:
        replica.put(card)
    elif known["state"] != "forgotten":
        if predates_restore or card["version"] >= known["version"]:
            replica.put(card)
    elif known["moved"] or known["created_at"] != card["created_at"]:
        replica.put(card)  # after a merge of projects, another card can have a tombstone's id
    elif not replica.outbox.changes_to(project, card_id):
        replica.outbox.add(project, "forget", {}, [CardChange(card_id)])  # a restore revived it


def _apply_tombstone(replica: Replica, tombstone: Tombstone, *, had_text: bool) -> None:
    project, card_id, outbox = tombstone["project"], tombstone["id"], replica.outbox
    error = tombstone_error(tombstone).as_dict()
    affected = [card_id]
    for operation, change in outbox.changes_to(project, card_id):
        had_text = True
        if operation.card_id != card_id:
            # It supersedes this card, and can land without it, unless it may have landed already.
            if not operation.unanswered:
                outbox.remove_change(operation, change)
                if operation.error and operation.error["code"] == error["code"]:
                    replica.set_status([operation], "pending")
        elif operation.is_optional or (operation.kind == "forget" and not tombstone["moved"]):
            outbox.delete(operation)
        else:
            kept = operation.fields if tombstone["moved"] else {}
            affected += outbox.card_ids_of(operation)
            outbox.update(operation, status="rejected", error=error, fields=kept, preview=None)
            outbox.set_changes(operation, [CardChange(card_id)])
    replica.put(tombstone)
    replica.refresh(project, affected)
    if snapshots.clear(replica.database, project) or had_text:
        replica.database.plan_scrub()
