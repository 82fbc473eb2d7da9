"""Binds a token to the local file of the identity that the server says it has."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from memsea.client.configuration import Connection
from memsea.client.store import database
from memsea.client.store.handover import move_outbox
from memsea.client.store.replica import Replica
from memsea.client.transport.server import Server
from memsea.core.errors import Forbidden, Unauthorized, Unavailable
from memsea.core.names import PERSONAL
from memsea.core.types import Json
from memsea.home import write_private

LOCAL_FILE = "local.sqlite3"
LONGEST_REQUEST_SECONDS = 10


def fingerprint(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:24]


def read_binding(connection: Connection) -> Json:
    """What the server last said of this token: `identity`, and `refusal` if it turned it down."""
    try:
        return json.loads(_binding_path(connection).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def file_of(connection: Connection | None, identity: Json | None) -> Path:
    """Until the server confirms a token, its writes wait in a file of their own."""
    if connection is None:
        return database.folder() / LOCAL_FILE
    if identity:
        # A copy of a server has its identities too, so the host counts. A local port may change.
        return database.folder() / agent_pattern(identity, fingerprint(connection.remote_host))
    return database.folder() / unconfirmed_pattern(connection.url, fingerprint(connection.token))


def agent_pattern(identity: Json, host_id: str) -> str:
    return f"agent-{fingerprint(identity['agent_uid'])}-{host_id}.sqlite3"


def unconfirmed_pattern(url: str, token_id: str) -> str:
    return f"unconfirmed-{fingerprint(url)}-{token_id}.sqlite3"


def _binding_path(connection: Connection) -> Path:
    return database.folder() / f"token-{fingerprint(connection.url, connection.token)}.json"


class Account:
    """A connection, or none, and its local file."""

    def __init__(self, connection: Connection | None):
        self.connection = connection
        self.token_id = fingerprint(connection.token) if connection else ""
        self._server = Server(connection) if connection else None
        self._binding = read_binding(connection) if connection else {}
        self._replicas: dict[Path, Replica] = {}

    @property
    def identity(self) -> Json | None:
        if self.connection and not self._binding.get("identity"):
            self._binding = read_binding(self.connection) or self._binding  # another process's
        return self._binding.get("identity")

    @property
    def replica(self) -> Replica:
        return self.replica_at(file_of(self.connection, self.identity))

    def replica_at(self, path: Path) -> Replica:
        if path not in self._replicas:
            author = self.identity["agent"] if self.identity else "local"
            self._replicas.setdefault(path, Replica(database.Database(path), author))
        return self._replicas[path]

    def call(
        self, method: str, path: str, body: object = None, *, deadline: float, **options: Any
    ) -> Json:
        """`deadline` is on the monotonic clock."""
        if self._server is None:
            raise Unavailable("No server is configured. See `memsea login`.", code="not_configured")
        try:
            seconds = min(deadline - time.monotonic(), LONGEST_REQUEST_SECONDS)
            reply = self._server.call(method, path, body, seconds=seconds, **options)
        except Unauthorized as refusal:
            self._bind(refusal=refusal.as_dict())
            raise
        self._bind(refusal=None)
        return reply

    def confirm(self, deadline: float, *, again: bool = False) -> None:
        if again or not self.identity:
            self._bind(
                identity=self.call("GET", "/api/v1/me/", expect="agent_uid", deadline=deadline)
            )
        self.take_over_early_writes()

    def take_over_early_writes(self) -> None:
        """Those queued before the token was confirmed must be in line before any later one."""
        if self.identity and (early := file_of(self.connection, None)).exists():
            move_outbox(self.replica_at(early), self.replica)

    def covers(self, project: str) -> bool:
        if project == PERSONAL and self.identity and self.identity.get("excludes_personal"):
            return False
        projects = self.identity and self.identity["projects"]
        return projects is None or project in projects

    def require_access(self, projects: list[str]) -> None:
        """What the server would refuse this token is not served from the local file either."""
        if refusal := self.connection and read_binding(self.connection).get("refusal"):
            raise Unauthorized(refusal["message"], code=refusal["code"])
        for project in projects:
            if not self.covers(project):
                raise Forbidden(f"This token does not cover the project '{project}'.")

    def _bind(self, **facts: Json | None) -> None:
        if self.connection and any(self._binding.get(name) != facts[name] for name in facts):
            self._binding = self._binding | read_binding(self.connection) | facts
            with suppress(OSError):
                write_private(_binding_path(self.connection), json.dumps(self._binding))
