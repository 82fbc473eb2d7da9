"""Asks the server, falls back to a snapshot or the replica, and says which it was."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

from memsea.client.account import Account
from memsea.client.store import sessions, snapshots
from memsea.client.store.projection import epoch_seconds
from memsea.client.store.replica import Replica
from memsea.client.sync import feed
from memsea.client.transport.server import is_outage, project_path
from memsea.core.errors import Forgotten, MemseaError, NotFound, Unavailable
from memsea.core.names import MAX_SENT_CARDS, PERSONAL, check_name, version_stamp
from memsea.core.redaction import redact
from memsea.core.types import Json

CardNames = set[tuple[str, str]]


def _offline() -> ModuleType:
    # Slow to import, and not needed while the server answers and nothing is queued.
    from memsea.client import offline

    return offline


class Reader:
    """One read. `cursors` is left holding where the server's feeds end, if it answered."""

    def __init__(
        self,
        account: Account,
        project: str,
        *,
        deadline: float,
        refresh: bool = False,
        also: Sequence[str] = (),
    ):
        self.account = account
        self.also = also
        self.project = check_name(project, "project")
        self.deadline = deadline
        self.refresh = refresh
        self.cursors: dict[str, str] | None = None
        self.projects = [project]
        self._outage: MemseaError | None = None
        self._session: tuple[str, set[str]] | None = None
        with self._noting_outage():
            account.confirm(deadline)

    def search(self, request: Json) -> Json:
        request = self._recall_request(request)

        def overlay(reply: Json, pending: CardNames) -> Json:
            replica, kept = self.account.replica, {}
            exact = _offline().in_project_zone(replica, self.project, request)
            for hit in _offline().search(replica, self.projects, request, pending)["results"]:
                kept[hit["project"], hit["id"]] = hit
            for hit in reply["results"]:
                name = hit["project"], hit["id"]
                own = (name in pending and replica.card(*name)) or hit
                if own is hit or (_offline().passes(own, exact) and own["text"] == hit["text"]):
                    kept[name] = hit | own
            best = sorted(kept.values(), key=lambda hit: -hit["score"])
            return reply | {"results": best[: request.get("limit", 8)]}

        return self._answer(
            ("POST", project_path(self.project, "search"), request, None),
            lambda: _offline().search(self.account.replica, self.projects, request),
            overlay,
        )

    def cards(self, filters: Json) -> Json:
        filters = _masked(filters)

        def overlay(reply: Json, pending: CardNames) -> Json:
            own = {name[1]: card for name in pending if (card := self.account.replica.card(*name))}
            exact = _offline().in_project_zone(self.account.replica, self.project, filters)
            found = [card for card in own.values() if _offline().passes(card, exact)]
            found += [card for card in reply["results"] if card["id"] not in own]
            return reply | {"results": _offline().page_of(found, filters)["results"]}

        return self._answer(
            ("GET", project_path(self.project, "cards"), None, filters),
            lambda: _offline().cards(self.account.replica, self.project, filters),
            overlay,
        )

    def card(self, card_id: str) -> Json:
        replica = self.account.replica
        is_pending = (self.project, card_id) in replica.pending_cards([self.project])
        try:
            theirs = self._ask(
                "GET", project_path(self.project, "cards", card_id), expect="version"
            )
        except NotFound:
            if not is_pending:
                raise
            theirs = None
        except Forgotten as refusal:
            with replica.database.transaction():
                feed.receive(replica, refusal.details["card"])
            replica.database.scrub_if_planned()
            raise
        if theirs and not (is_pending and replica.card(self.project, card_id)):
            return theirs
        return self._from_replica(lambda: _offline().card(replica, self.project, card_id))

    def timeline(self, card_id: str, depth: int) -> Json:
        replica = self.account.replica
        path = project_path(self.project, "cards", card_id, "timeline")
        if not replica.pending_cards([self.project]) and (
            reply := self._ask("GET", path, query={"depth": depth})
        ):
            return reply | self._provenance("server", set())
        return self._from_replica(
            lambda: _offline().timeline(replica, self.project, card_id, depth)
        )

    def stats(self) -> Json:
        def count() -> Json:
            return {"project": self.project, "cards": self.account.replica.count(self.project)}

        reply = self._ask("GET", project_path(self.project, "stats"), expect="cards")
        return reply or self._from_replica(count)

    def context(self, request: Json) -> Json:
        request = self._recall_request(request)
        replica = self.account.replica
        session = f"{self.project}/{request['session']}" if request.get("session") else ""
        continues = session and not request.get("reset")
        earlier = sessions.load_sent(replica.database, session) if continues else None
        if earlier is not None and len(earlier) <= MAX_SENT_CARDS and not replica.database.problem:
            # The server's record misses an outage, and counts an answer that came too late.
            request = request | {"sent": sorted(earlier)}
        pending = replica.pending_cards(self.projects)
        reply = self._ask("POST", project_path(self.project, "context"), request, expect="text")

        def local() -> Json:
            return _offline().context(replica, self.projects, request, earlier)

        # The server cannot choose a card that it lacks, nor leave out one that it will lose.
        if reply and not (pending and pending.intersection(_injected(reply) | _injected(local()))):
            reply |= self._provenance("server", pending)
        else:
            reply = self._from_replica(local)
        stamps = {version_stamp(*name, version) for name, version in _injected(reply).items()}
        if session and (earlier is None or not stamps <= earlier):
            self._session = session, stamps.union(earlier or ())
        return reply

    def record_session(self) -> None:
        """A step of its own, so that a hook can answer before it waits for the file."""
        if self._session:
            sessions.record_sent(self.account.replica.database, *self._session)

    def _recall_request(self, request: Json) -> Json:
        """`personal` and the workspace's other projects are added where the token covers them."""
        request = _masked(request)
        if "also" not in request:
            request = request | {"also": list(filter(self.account.covers, [*self.also, PERSONAL]))}
        self.projects = list(dict.fromkeys([self.project, *request["also"]]))
        return request

    def _answer(
        self,
        call: tuple[str, str, Json | None, Json | None],
        from_replica: Callable[[], Json],
        overlay: Callable[[Json, CardNames], Json],
    ) -> Json:
        replica, connection = self.account.replica, self.account.connection
        # Read first: a write acknowledged during the request could be missing from both sides.
        pending = replica.pending_cards(self.projects)
        key = snapshots.key_of(*call)

        def present(reply: Json, source: str, age: float = 0) -> Json:
            shown = overlay(reply, pending) if pending else reply
            return shown | self._provenance(source, pending, age)

        snapshot = snapshots.load(replica.database, key)
        prefers_cache = connection and connection.cache_first and not self.refresh
        if not (snapshot and connection and prefers_cache and snapshot[1] <= connection.cache_ttl):
            method, path, body, query = call
            if reply := self._ask(method, path, body, query=query):
                with suppress(Unavailable), replica.database.transaction():
                    if not _is_outdated(replica, reply):
                        snapshots.save(replica.database, key, reply)
                return present(reply, "server")
        if snapshot is None:
            return self._from_replica(from_replica)
        self.account.require_access(self.projects)
        reply, age = snapshot
        now = time.time()
        reply["results"] = [
            card
            for card in reply["results"]
            if not now - age < (epoch_seconds(card["expires_at"]) or 0) <= now
        ]
        return present(reply, "snapshot", age)

    def _ask(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        expect: str = "results",
        query: Json | None = None,
    ) -> Json | None:
        """None in an outage."""
        if self._outage is None:
            with self._noting_outage():
                reply = self.account.call(
                    method, path, body, query=query, expect=expect, deadline=self.deadline
                )
                self.cursors = reply.get("cursors", {})
                return reply
        return None

    @contextmanager
    def _noting_outage(self) -> Iterator[None]:
        try:
            yield
        except MemseaError as error:
            if not is_outage(error):
                raise
            self._outage = error

    def _from_replica(self, answer: Callable[[], Json]) -> Json:
        replica = self.account.replica
        self.account.require_access(self.projects)
        outage = self._outage if self.account.connection else None
        followed = [replica.project(name) for name in self.projects]
        if outage and not any(project.number for project in followed):
            raise outage
        try:
            reply = answer()
        except NotFound as absence:
            raise outage or absence from None  # an outage proves nothing
        if outage and not followed[0].number and reply.get("results") == []:
            raise outage
        pulled_at = followed[0].pulled_at
        age = None if pulled_at is None else time.time() - pulled_at
        return reply | self._provenance("replica", replica.pending_cards(self.projects), age)

    def _provenance(self, source: str, pending: CardNames, age: float | None = 0) -> Json:
        connection = self.account.connection
        if connection is None:
            server, is_stale = "not_configured", False
        else:
            asked = "not_checked" if self.cursors is None else "fresh"
            server = "unavailable" if self._outage else asked
            is_stale = age is None or age > connection.cache_ttl
        origin = {"source": source, "server": server, "stale": is_stale}
        origin["age_seconds"] = age and round(age, 1)
        origin["cause"] = self._outage.message if self._outage else ""
        return {"origin": origin, "pending_ids": sorted(card_id for _, card_id in pending)}


def _masked(request: Json) -> Json:
    def mask(value: Any) -> Any:
        if isinstance(value, list):
            return [mask(item) for item in value]
        return redact(value).text if isinstance(value, str) else value

    worded = request.keys() & {"query", "prompt", "tag", "tags", "thread"}
    return request | {name: mask(request[name]) for name in worded}


def _injected(reply: Json) -> dict[tuple[str, str], int]:
    cards = reply.get("standing", []) + reply.get("relevant", [])
    return {(card["project"], card["id"]): card["version"] for card in cards}


def _is_outdated(replica: Replica, reply: Json) -> bool:
    """Whether a card in it was changed or forgotten while it was on its way."""
    known = ((card, replica.server_copy(card["project"], card["id"])) for card in reply["results"])
    return any(own and own["version"] > card["version"] for card, own in known)
