"""Binds a token to the local file of the identity that the server says it has."""

import json
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from memsea.client.configuration import ServerConfig
from memsea.client.store import files
from memsea.client.store.database import Database
from memsea.client.store.outbox import Operation
from memsea.client.store.replica import Replica
from memsea.client.transport.api import Api
from memsea.client.transport.http import open_transport
from memsea.client.types import Identity
from memsea.core.errors import ErrorJson, Forbidden, Unauthorized, Unavailable
from memsea.core.names import PERSONAL
from memsea.home import write_private


class TokenRecord(TypedDict, total=False):
    """What the server last said of a token."""

    identity: Identity
    refusal: ErrorJson | None


def read_token_record(config: ServerConfig) -> TokenRecord:
    try:
        return json.loads(files.token_record(config).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


class Account:
    """A server and token, or none, and the local file that goes with them."""

    def __init__(self, config: ServerConfig | None):
        self.config = config
        self.token_id = files.fingerprint(config.token) if config else ""
        self._transport = open_transport(config) if config else None
        self._record = read_token_record(config) if config else TokenRecord()
        self._replicas: dict[Path, Replica] = {}

    @property
    def identity(self) -> Identity | None:
        if self.config and not self._record.get("identity"):
            self._record = read_token_record(self.config) or self._record  # another process's
        return self._record.get("identity")

    @property
    def access(self) -> str | None:
        return self.identity["access"] if self.identity else None

    @property
    def member(self) -> str:
        """Names the server and the person whose token this is. Empty until it is identified."""
        if not (self.config and (identity := self.identity)):
            return ""
        return "/".join([self.config.remote_host, identity["namespace"], identity["user"]])

    @property
    def replica(self) -> Replica:
        return self.replica_at(files.database(self.config, self.identity))

    def replica_at(self, path: Path) -> Replica:
        if path not in self._replicas:
            author = self.identity["agent"] if self.identity else "local"
            self._replicas.setdefault(path, Replica(Database(path), author))
        return self._replicas[path]

    def api(self, seconds: float = math.inf) -> Api:
        return Api(self.config, seconds, self._transport, self._note_refusal)

    def identify(self, api: Api, *, again: bool = False) -> None:
        """Ask the server whose token this is, unless that is known."""
        if again or not self.identity:
            self._note({"identity": api.identity()})
        self.adopt_early_writes()

    def adopt_early_writes(self) -> None:
        """Move what was queued before the token was identified, ahead of any later write."""
        if self.identity and (early := files.database(self.config, None)).exists():
            self.replica_at(early).move_outbox_to(self.replica)

    def covers(self, project: str) -> bool:
        if not (identity := self.identity):
            return True
        if project == PERSONAL and identity.get("excludes_personal"):
            return False
        return identity["projects"] is None or project in identity["projects"]

    def require_access(self, projects: list[str]) -> None:
        """Raise what the server would, so that the local file serves nothing more than it."""
        if refusal := self.config and read_token_record(self.config).get("refusal"):
            raise Unauthorized(refusal["message"], code=refusal["code"])
        for project in projects:
            if not self.covers(project):
                raise Forbidden(f"This token does not cover the project '{project}'.")

    def share_forgets(self) -> None:
        """Tell this person's other agents to look here. Call it in the forget's transaction."""
        if self.member:
            with suppress(OSError):
                self.replica.database.path.with_suffix(self._forgets_suffix).touch(0o600)

    def forgets_of_other_agents(self) -> list[Operation]:
        """The forgets that wait in the outboxes of this person's other agents on this machine."""
        found: list[Operation] = []
        with suppress(OSError, Unavailable):
            suffix, own = self._forgets_suffix, self.replica.database.path
            for name in os.listdir(files.folder()):  # noqa: PTH208 (the hook does without `glob`)
                if name.endswith(suffix) and (marker := own.with_name(name)).stem != own.stem:
                    other = self.replica_at(marker.with_suffix(own.suffix))
                    if forgets := other.outbox.forgets():
                        found += forgets
                        continue
                    with other.database.transaction():
                        if not other.outbox.forgets():
                            marker.unlink(missing_ok=True)
        return [forget for forget in found if self.covers(forget.project)]

    @property
    def _forgets_suffix(self) -> str:
        return f".forgets-{files.fingerprint(self.member)}"

    def _note_refusal(self, error: Unauthorized | None) -> None:
        self._note({"refusal": error.as_dict() if error else None})

    def _note(self, facts: TokenRecord) -> None:
        if self.config and any(self._record.get(name) != value for name, value in facts.items()):
            self._record = self._record | read_token_record(self.config) | facts
            with suppress(OSError):
                write_private(files.token_record(self.config), json.dumps(self._record))
