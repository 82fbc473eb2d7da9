"""The client that the CLI, the hook and the MCP shim share.

Reads return the server's reply plus `origin` and `pending_ids`. Writes return the card plus
`sync_status`, and `error` unless that is `synced`. Some imports wait until they are needed,
because a hook starts a new process for every prompt.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from memsea.client.account import Account
from memsea.client.configuration import load_connection
from memsea.client.reads import Reader
from memsea.client.store import aliases
from memsea.client.sync import upkeep
from memsea.client.transport.server import project_path
from memsea.client.workspace.projects import Projects, find_projects, token_scope
from memsea.core.errors import Forbidden, MemseaError, NotFound, Unavailable
from memsea.core.types import Json

if TYPE_CHECKING:
    from memsea.client.bulk import Queued
    from memsea.client.writes import Writer

READ_SECONDS = 4
RELATED_SECONDS = 0.3
LONGEST_CATCH_UP_SECONDS = 2

T = TypeVar("T")


class Memory:
    """Safe to share between threads."""

    def __init__(self, via: str, client: str | None = None):
        self.via = via
        self.client = client
        self.read_seconds: float = READ_SECONDS
        self._account: Account | None = None
        self._background: upkeep.Background | None = None
        self._also: dict[str, tuple[str, ...]] = {}

    @property
    def account(self) -> Account:
        """Follows the configuration, which a login can change under a running shim."""
        connection = load_connection(self.client)
        if self._account is None or self._account.connection != connection:
            self._account = Account(connection)
        return self._account

    def use_workspace(self, directory: Path, given: str | None = None) -> Projects:
        """From now on, reads of the directory's project take in the others that it reads."""
        projects = find_projects(
            given, directory, lambda: token_scope(self.account, self.read_seconds / 3)
        )
        if not given:
            self._also[projects.current] = projects.also
        return projects

    def projects_read(self, project: str) -> list[str]:
        """Those that the token covers. It may cover an upstream's project and not the fork's."""
        names = project, *self._also.get(project, ())
        return list(filter(self.account.covers, names)) or [project]

    def in_any(self, project: str, read: Callable[[str], Json]) -> Json:
        """Reads a card from the first of `projects_read` that has it."""
        first, *others = self.projects_read(project)
        try:
            return read(first)
        except (NotFound, Unavailable):
            for other in others:
                with suppress(NotFound, Unavailable):
                    return read(other)
            raise

    def search(self, project: str, request: Json, *, refresh: bool = False) -> Json:
        return self._read(project, lambda reader: reader.search(request), refresh, widely=True)

    def cards(self, project: str, filters: Json, *, refresh: bool = False) -> Json:
        first, *others = self.projects_read(project)
        reply = self._cards(first, filters, refresh)
        for other in others:
            with suppress(Unavailable):  # an outage, with no replica of it
                if (more := self._cards(other, filters, refresh))["results"]:
                    from memsea.client import offline

                    reply = offline.merged(reply, more, filters)
        return reply

    def _cards(self, project: str, filters: Json, refresh: bool) -> Json:
        if ids := filters.get("id"):
            named = [ids] if isinstance(ids, str) else ids
            filters = filters | {"id": [aliases.resolve(project, each) for each in named]}
        return self._read(project, lambda reader: reader.cards(filters), refresh)

    def get(self, project: str, card_id: str) -> Json:
        return self._read(project, lambda reader: reader.card(aliases.resolve(project, card_id)))

    def timeline(self, project: str, card_id: str, depth: int) -> Json:
        def ask(reader: Reader) -> Json:
            return reader.timeline(aliases.resolve(reader.project, card_id), depth)

        return self.in_any(project, lambda name: self._read(name, ask, send_first=True))

    def context(
        self, project: str, request: Json, *, deliver: Callable[[Json], None] | None = None
    ) -> Json:
        """`deliver` gets the answer before the replica is brought up to date."""
        return self._read(
            project,
            lambda reader: reader.context(request),
            send_first=True,
            widely=True,
            deliver=deliver,
        )

    def stats(self, project: str) -> Json:
        return self._read(project, Reader.stats)

    def related(self, project: str, card: Json) -> list[Json]:
        """From the replica if the server lacks the card, or is slow."""
        if card["sync_status"] == "synced":
            path = project_path(project, "cards", card["id"], "related")
            deadline = time.monotonic() + RELATED_SECONDS
            with suppress(MemseaError):
                reply = self.account.call("GET", path, expect="results", deadline=deadline)
                own = self.account.replica.pending_cards([project])
                return [each for each in reply["results"] if (project, each["id"]) not in own]
        from memsea.client import offline

        return offline.related(self.account.replica, project, card)

    def revisions(self, project: str, card_id: str) -> Json:
        """Only the server has a card's history."""
        path = project_path(project, "cards", aliases.resolve(project, card_id), "revisions")
        deadline = time.monotonic() + self.read_seconds
        return self.account.call("GET", path, expect="results", deadline=deadline)

    def add(self, project: str, fields: Json) -> Json:
        return self._write(project, lambda writer: writer.add(fields))

    def queue_new(
        self,
        project: str,
        cards: Iterable[Json],
        *,
        dry_run: bool = False,
        queued_at: float | None = None,
    ) -> list["Queued | MemseaError"]:
        """Commit cards with derived ids to the outbox, for `sync` to send."""
        from memsea.client.bulk import queue_new

        return queue_new(self.account, project, cards, self.via, dry_run, queued_at or time.time())

    def edit(self, project: str, card_id: str, fields: Json) -> Json:
        return self._write(project, lambda writer: writer.edit(card_id, fields))

    def archive(
        self, project: str, card_id: str, expected_version: int, *, undo: bool = False
    ) -> Json:
        kind = "restore" if undo else "archive"
        return self._write(
            project, lambda writer: writer.change(kind, card_id, expected_version, {})
        )

    def forget(self, project: str, card_id: str, expected_version: int) -> Json:
        reply = self._write(project, lambda writer: writer.forget(card_id, expected_version))
        self._scrub()
        return reply

    def discard(self, project: str, card_id: str) -> int:
        from memsea.client import conflicts

        dropped = conflicts.discard(self.account, project, card_id)
        self._scrub()
        return dropped

    def rebase(
        self,
        project: str,
        card_id: str,
        *,
        confirm_version: int | None = None,
        confirm_token: str | None = None,
    ) -> Json:
        from memsea.client import conflicts

        if confirm_token is None:
            return conflicts.preview(self.account, project, card_id)
        return self._write(
            project,
            lambda writer: conflicts.confirm(writer, card_id, confirm_version, confirm_token),
        )

    def sync(self, *, retry_failed: bool = False, projects: Sequence[str] = ()) -> Json:
        return self._status_after(
            lambda account: upkeep.sync(account, projects, retry_failed=retry_failed)
        )

    def status(self) -> Json:
        deadline = time.monotonic() + self.read_seconds / 2
        return self._status_after(lambda account: account.confirm(deadline, again=True))

    def keep_in_step(self, projects: Sequence[str]) -> None:
        self._background = self._background or upkeep.Background(lambda: self.account, projects)

    def local_cards(self) -> list[Json]:
        from memsea.client import local_cards

        return local_cards.listed(self.account)

    def upload_local(self) -> None:
        from memsea.client import local_cards

        local_cards.upload(self.account)

    def _read(
        self,
        project: str,
        ask: Callable[[Reader], Json],
        refresh: bool = False,
        *,
        send_first: bool = False,
        widely: bool = False,
        deliver: Callable[[Json], None] | None = None,
    ) -> Json:
        account, started = self.account, time.monotonic()
        deadline = started + self.read_seconds

        def attempt() -> tuple[Json, Reader]:
            if send_first:
                upkeep.send_briefly(account, self.read_seconds / 3)
            first, *also = self.projects_read(project) if widely else [project]
            reader = Reader(account, first, deadline=deadline, refresh=refresh, also=also)
            return ask(reader), reader

        try:
            reply, reader = _despite_damage(account, attempt)
        except Forbidden:
            # The token's projects may have changed: what is served offline must follow.
            with suppress(Unavailable):
                account.confirm(deadline, again=True)
            reply, reader = attempt()
        if deliver:
            deliver(reply)
        reader.record_session()
        if reader.cursors is not None:
            self._catch_up(account, dict(reader.cursors), started)
        return reply

    def _write(self, project: str, write: Callable[["Writer"], Json]) -> Json:
        from memsea.client.writes import Writer

        account, started = self.account, time.monotonic()
        reply = _despite_damage(account, lambda: write(Writer(account, project, self.via)))
        if reply["sync_status"] == "synced" and account.connection:
            self._catch_up(account, {project: None}, started)
        return reply

    def _catch_up(self, account: Account, cursors: dict[str, str | None], started: float) -> None:
        if self._background:
            self._background.notice(account, cursors)
        else:
            # Time for a few requests like the last, so that a slow link is kept up to date too.
            seconds = min(3 * (time.monotonic() - started), LONGEST_CATCH_UP_SECONDS)
            upkeep.catch_up(account, cursors, max(seconds, upkeep.CATCH_UP_SECONDS))

    def _scrub(self) -> None:
        with suppress(MemseaError):  # it stays planned
            self.account.replica.database.scrub_if_planned()

    def _status_after(self, contact: Callable[[Account], None]) -> Json:
        from memsea.client.status import describe

        account, trouble = self.account, None
        try:
            contact(account)
        except MemseaError as error:
            trouble = error
        return describe(account, trouble)


def _despite_damage(account: Account, work: Callable[[], T]) -> T:
    """A file that is found damaged is left aside, and the work is done again without it."""
    was_damaged = account.replica.database.is_damaged
    try:
        return work()
    except Unavailable:
        if was_damaged or not account.replica.database.is_damaged:
            raise
    return work()
