"""Reads a project's cards for a folder: the server's feed, with queued writes applied."""

import math
from collections.abc import Collection
from datetime import tzinfo
from functools import cached_property
from zoneinfo import ZoneInfo

from memsea.client.memory import Memory
from memsea.client.store.projection import is_tombstone
from memsea.client.sync import feed, restore, upkeep
from memsea.client.sync.sender import Sender
from memsea.client.transport.server import is_outage, project_path
from memsea.core.errors import Conflict, Forgotten, MemseaError, NotFound, Unavailable
from memsea.core.types import Json
from memsea.folder.digests import Digests, digests_of
from memsea.folder.state import QueuedWrites, RemoteCard, State

MAX_REVISIONS = 200
# With more cards than these, one at a time is the slow way.
MANY_TO_FETCH = 50


class Remote:
    """Keeps `state.cards` current, and fetches cards. Their text is cached only in memory."""

    def __init__(self, memory: Memory, project: str, state: State):
        self.memory = memory
        self.account = memory.account
        self.replica = self.account.replica
        self.project = project
        self.state = state
        self.outage: MemseaError | None = None
        self._contents: dict[str, Json] = {}
        if problem := self.replica.database.problem:
            message = f"{self.replica.database.path} cannot be used: {problem}."
            raise Unavailable(message, code="local_storage")

    @cached_property
    def zone(self) -> tzinfo:
        """The project's, in which times without a zone are read. Until it is known, this one."""
        if self.state.zone:
            return ZoneInfo(self.state.zone)
        return self.replica.project(self.project).zone

    @property
    def is_online(self) -> bool:
        return bool(self.account.connection and not self.outage)

    @property
    def has_missed_restore(self) -> bool:
        """Whether the folder and the replica last read the feed on two sides of a restore."""
        cursors = self.state.cursor, self.replica.project(self.project).cursor
        return len(set(map(_epoch, cursors)) - {""}) > 1

    def refresh(self, *, ignore_backoff: bool = True) -> None:
        """Send what is queued, and see what changed. An outage is noted, and a refusal raised."""
        self.check_outbox()
        if self.is_online:
            try:
                upkeep.patiently(lambda: self._exchange(ignore_backoff))
            except MemseaError as error:
                if not is_outage(error):
                    raise
                self.outage = error
                self._read_replica()
        self._read_outbox()

    def card(self, card_id: str) -> Json | None:
        """The card at the version in `state.cards`, or None if it cannot be fetched now."""
        if card_id not in self._contents:
            card = self.replica.card(self.project, card_id)
            if not card or card["version"] < self.state.cards[card_id].version:
                card = self._fetch(card_id)
            if card:
                self._record(card)
        return self._contents.get(card_id)

    def prefetch(self, card_ids: Collection[str]) -> None:
        """Read the whole feed again, if `card` would have to ask for many of these."""
        if self.is_online and sum(each not in self._contents for each in card_ids) > MANY_TO_FETCH:
            cursor, self.state.cursor = self.state.cursor, ""
            self.refresh()
            self.state.cursor = self.state.cursor or cursor  # only a cursor shows up a restore

    def is_in_history(self, card_id: str, digests: Digests) -> bool:
        history = self._get("cards", card_id, "revisions", expect="results", limit=MAX_REVISIONS)
        revisions = history["results"] if history and "results" in history else []
        return any(digests_of(revision) == digests for revision in revisions)

    def mark_queued(self, card_id: str) -> None:
        self.state.cards[card_id].queued = QueuedWrites(
            0, 1, 0
        )  # like no real one, so it is read again
        self._contents.pop(card_id, None)

    def check_outbox(self) -> None:
        """Reset the state if the outbox was replaced, or its lost writes would look forgotten."""
        sql = "SELECT seq FROM sqlite_sequence WHERE name = 'operations'"
        if (last := self.replica.database.value(sql) or 0) < self.state.last_sequence:
            self.state.reset()
        self.state.last_sequence = last

    def _exchange(self, ignore_backoff: bool) -> None:
        if self.replica.outbox.oldest():
            Sender(self.account, math.inf).send_all(ignore_backoff=ignore_backoff)
        while True:
            try:
                page = feed.read_page(
                    self.account, self.project, self.state.cursor, deadline=math.inf
                )
            except Conflict:
                if not self.state.cursor:
                    raise
                # The replica must learn of a restore too, and sends its forgets again.
                with self.replica.database.transaction():
                    restore.start_again(self.replica, self.project)
                feed.pull(self.account, self.project, deadline=math.inf)
                self.state.reset()
                self._contents.clear()
                continue
            self._align_replica(_epoch(page["cursor"]))
            if page["results"]:
                with self.replica.database.transaction():
                    for card in page["results"]:
                        self._record(self._with_queued_writes(card))
            self.state.cursor, self.state.zone = page["cursor"], page["settings"]["time_zone"]
            if not page["more"]:
                return

    def _align_replica(self, epoch: str) -> None:
        """Writes carry the replica's cursor, by which a restored server knows to refuse them."""
        own = _epoch(self.replica.project(self.project).cursor)
        if epoch and own != epoch:
            feed.pull(self.account, self.project, deadline=math.inf, one_page=not own)

    def _with_queued_writes(self, card: Json) -> Json:
        """Queued writes are laid over the replica's copy, which must therefore not lag behind."""
        card_id = card["id"]
        copy = self.replica.server_copy(self.project, card_id)
        if copy is None and not (
            is_tombstone(card) or self.replica.outbox.line(self.project, card_id)
        ):
            return card
        if copy != card:
            feed.receive(self.replica, card)
        return self.replica.card(self.project, card_id) or card

    def _read_replica(self) -> None:
        """Other processes may have pulled more than this folder has, before the outage."""
        for card_id, version in self.replica.database.rows(
            "SELECT id, json_extract(server, '$.version') FROM cards "
            "WHERE project = ? AND server IS NOT NULL",
            self.project,
        ):
            remote_card = self.state.cards.get(card_id)
            if (not remote_card or remote_card.version < version) and (
                card := self.replica.card(self.project, card_id)
            ):
                self._record(card)

    def _read_outbox(self) -> None:
        cards = self.state.cards
        queues = {
            card_id: QueuedWrites(*queued)
            for card_id, *queued in self.replica.database.rows(
                """SELECT touches.card_id, max(sequence), count(*), sum(status != 'pending')
                FROM touches JOIN operations USING (sequence)
                WHERE touches.project = ? GROUP BY touches.card_id""",
                self.project,
            )
        }
        before = {
            card_id: remote_card.queued
            for card_id, remote_card in cards.items()
            if remote_card.queued
        }
        for card_id in queues.keys() | before.keys():
            if (queued := queues.get(card_id)) == before.get(card_id):
                continue
            card = self.replica.card(self.project, card_id)
            shows_server = not queued or (queued.refused and not self._is_unsynced_create(card_id))
            if not card and shows_server and not (card := self._fetch(card_id)) and self.outage:
                continue
            if card:
                self._record(card)
            elif not queued:
                self._record_vanished(card_id)
            if card_id in cards:
                cards[card_id].queued = queued

    def _is_unsynced_create(self, card_id: str) -> bool:
        return any(
            operation.kind == "create"
            for operation in self.replica.outbox.line(self.project, card_id)
        )

    def _record(self, card: Json) -> None:
        card_id = card["id"]
        queued = remote_card.queued if (remote_card := self.state.cards.get(card_id)) else None
        if is_tombstone(card):
            state = "moved" if card.get("moved") else "forgotten"
            self.state.cards[card_id] = RemoteCard(card["version"], state, queued=queued)
            self._contents.pop(card_id, None)
        else:
            self.state.cards[card_id] = RemoteCard(
                card["version"], card["state"], digests_of(card), queued
            )
            self._contents[card_id] = card

    def _record_vanished(self, card_id: str) -> None:
        """It was forgotten or discarded before any server had it, which leaves no tombstone.

        A card that was made from a file is forgotten with one, and so this one was discarded.
        """
        remote_card = self.state.cards.pop(card_id)
        if not ((tracked := self.state.files.get(card_id)) and tracked.made_card):
            self.state.cards[card_id] = RemoteCard(remote_card.version, "forgotten")

    def _fetch(self, card_id: str) -> Json | None:
        if card := self._get("cards", card_id, expect="version"):
            with self.replica.database.transaction():
                return self._with_queued_writes(card)
        return None

    def _get(self, *route: str, expect: str, **query: int) -> Json | None:
        if not self.is_online:
            return None
        path = project_path(self.project, *route)
        try:
            return self.account.call("GET", path, query=query, expect=expect, deadline=math.inf)
        except NotFound:
            return None
        except Forgotten as refusal:
            return refusal.details["card"]
        except MemseaError as error:
            if not is_outage(error):
                raise
            self.outage = error
            return None


def _epoch(cursor: str) -> str:
    """The part that a restore changes. Empty if nothing has been read."""
    return "" if cursor == "0.0" else cursor.partition(".")[0]
