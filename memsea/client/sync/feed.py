"""Reads a project's change feed, and brings what the server says into the replica."""

from typing import Protocol

from memsea.client.store import snapshots
from memsea.client.store.outbox import CardChange
from memsea.client.store.projection import live
from memsea.client.store.replica import Replica
from memsea.client.sync import restore
from memsea.client.transport.api import Api
from memsea.client.types import AnyCard, Changes, Tombstone
from memsea.core.errors import Conflict, forgotten_error


class Follower(Protocol):
    """Whatever keeps a copy of a project: the replica, or a linked folder."""

    @property
    def cursor(self) -> str: ...

    def take(self, page: Changes, cursor: str) -> bool:
        """Apply the page that follows `cursor`. Returns whether to read on."""

    def start_again(self, cursor: str) -> None:
        """The server has refused `cursor`, as it does after a restore."""


def follow(api: Api, project: str, follower: Follower) -> None:
    """Read the project's feed until it ends, or the time does."""
    more = True
    while more and api.has_time:
        cursor = follower.cursor
        try:
            page = api.changes(project, cursor)
        except Conflict:
            if not cursor:
                raise
            follower.start_again(cursor)
        else:
            more = follower.take(page, cursor)


def pull(api: Api, replica: Replica, project: str, *, one_page: bool = False) -> None:
    follow(api, project, _ReplicaFollower(api, replica, project, one_page))


class _ReplicaFollower:
    """Other processes may be reading the same pages into the same file."""

    def __init__(self, api: Api, replica: Replica, project: str, one_page: bool):
        self.api, self.replica, self.project, self.one_page = api, replica, project, one_page

    @property
    def cursor(self) -> str:
        return self.replica.project(self.project).cursor

    def start_again(self, cursor: str) -> None:
        restore.start_again(self.replica, self.project, refused_cursor=cursor)

    def take(self, page: Changes, cursor: str) -> bool:
        replica, project = self.replica, self.project
        cards = {card["id"]: card for card in page["results"]}
        for known in replica.unconfirmed(project, cards):
            if restore.needs_history(replica, known, cards[known["id"]]):
                restore.compare_with_history(self.api, replica, known)
        with replica.database.transaction():
            if self.cursor != cursor:
                return True  # another process took this page
            for card in page["results"]:
                receive(replica, card)
            replica.save_position(
                project, page["cursor"], page["settings"], is_end=not page["more"]
            )
            if page["cursor"] != cursor:
                snapshots.clear(replica.database, project, unless_at=page["cursor"])
                replica.evict(project)
            if not page["more"]:
                restore.finish(replica, project)
        return page["more"] and not self.one_page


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
    error = forgotten_error(card_id, moved=tombstone["moved"]).as_dict()
    affected = [card_id]
    for operation, change in outbox.changes_to(project, card_id):
        had_text = True
        if operation.card_id != card_id:
            # It supersedes this card, and can land without it, unless it may have landed already.
            if not operation.unanswered:
                outbox.withdraw(operation, change)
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
