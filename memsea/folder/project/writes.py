"""Queues a folder's writes in the outbox, looks up their status, and withdraws them."""

from collections.abc import Iterable

from memsea.client.store.outbox import Operation
from memsea.client.sync.restore import RESTORED
from memsea.client.types import OperationKind
from memsea.client.writes import Writer
from memsea.core.errors import Conflict, NotFound
from memsea.core.types import Json
from memsea.folder.digests import Digests
from memsea.folder.links import VIA
from memsea.folder.project.remote import Remote

# With more cards than these, the outbox is the slow way.
MANY_TO_CREATE = 500


class Writes:
    def __init__(self, remote: Remote):
        self.remote = remote
        self.account = remote.account
        self.replica = remote.replica
        self.project = remote.project
        self.state = remote.state
        self.uploader = remote.memory.uploader(self.project)

    def is_stored_elsewhere(self, card_id: str, digests: Digests) -> bool:
        """Whether this content is safe elsewhere: in the card's history, or in the outbox."""
        if queued := self.remote.queued(card_id):
            return not (queued[0].is_optional and self.replica.server_copy(self.project, card_id))
        return self.remote.is_in_history(card_id, digests)

    def has_only_file_writes(self, card_id: str) -> bool:
        """Whether all of a card's queued writes came from files, which hold their text too."""
        return all(operation.via == VIA for operation in self.remote.queued(card_id))

    def is_lost_in_restore(self, card_id: str) -> bool:
        """Whether all that waits is the replica's offer to put it back, and its file's changes."""
        others = [operation for operation in self.remote.queued(card_id) if operation.via != VIA]
        return bool(others) and all(
            operation.error and operation.error["code"] == RESTORED for operation in others
        )

    def is_awaiting_server(self, card_id: str) -> bool:
        """Whether a file's change is the last in the queue, and a server has yet to answer it."""
        queued = self.remote.queued(card_id) if self.account.config else []
        return bool(queued) and queued[-1].via == VIA

    def refused_write(self, card_id: str) -> Operation | None:
        card = self.state.cards.get(card_id)
        queued = self.remote.queued(card_id) if card and card.queued and card.queued.refused else []
        return next((operation for operation in queued if operation.status != "pending"), None)

    def withdraw(self, card_id: str) -> int | None:
        """Drop a card's queued writes. Returns the version that the first was made from."""
        with self.replica.database.transaction(durable=True):
            queued = self.replica.outbox.changes_to(self.project, card_id)
            self.replica.withdraw(self.project, card_id, [operation for operation, _ in queued])
        if remote_card := self.state.cards.get(card_id):
            remote_card.queued = None
            if queued and queued[0][0].kind == "create" and not remote_card.is_gone:
                del self.state.cards[card_id]
        return queued[0][1].expected if queued else None

    def create(self, cards: list[Json]) -> None:
        if self.remote.is_online and len(cards) > MANY_TO_CREATE:
            free = [card for card in cards if not self._is_in_client(card["id"])]
            with self.uploader:
                created = self.uploader.send_cards(free)
            for card_id in created:
                self.state.cards[card_id].queued = None
            cards = [card for card in cards if card["id"] not in created]
        if cards:
            self.uploader.queue(cards)

    def queue_changes(self, changes: Iterable[tuple[OperationKind, str, Json]]) -> list[str]:
        """Each is a kind, an id and fields. Returns the cards that another process just changed."""
        writer, refused = Writer(self.account, self.project, VIA), []
        with self.replica.database.transaction(durable=True):
            for kind, card_id, fields in changes:
                remote_card = self.state.cards[card_id]
                try:
                    operation = writer.queue_change(kind, card_id, remote_card.version, fields)
                except (Conflict, NotFound):  # only with no server, which would judge it later
                    refused.append(card_id)
                    continue
                remote_card.version = self.replica.outbox.changes_of(operation)[0].local_version
                self.remote.mark_queued(card_id)
        return refused

    def _is_in_client(self, card_id: str) -> bool:
        return bool(self.remote.queued(card_id) or self.replica.card(self.project, card_id))
