"""Describes the connection, the replica and the outboxes on this machine."""

import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memsea.client.account import Account, read_token_record
from memsea.client.configuration import client_tokens, load_config
from memsea.client.store import files, projection
from memsea.client.store.database import Database
from memsea.client.store.outbox import Operation, Outbox
from memsea.client.types import AnyCard, Card, CardName, ReplicaStatus, ServerState, Status
from memsea.core.errors import MemseaError, Unavailable
from memsea.core.timestamps import iso_time


class Queue(NamedTuple):
    """The outbox of one local file."""

    path: Path
    owner: str
    in_use: bool
    is_local: bool
    oldest: float | None
    pending: int
    conflicts: int
    blocked: int

    @property
    def unsent(self) -> int:
        return self.pending + self.conflicts + self.blocked


def describe(account: Account, error: MemseaError | None) -> Status:
    """`error` is what contacting the server has just raised."""
    config, identity, replica = account.config, account.identity, account.replica
    account.adopt_early_writes()
    operations, file = replica.outbox.all(), replica.database
    pending, conflicts, blocked = _count(operations)
    server: ServerState = "fresh" if not error else "unavailable" if error.is_outage else "refused"

    def describe_replica(project: str) -> ReplicaStatus:
        pulled_at = replica.project(project).pulled_at
        age = pulled_at and round(time.time() - pulled_at, 1)
        return {"project": project, "cards": replica.count(project), "age_seconds": age}

    return {
        "configured": config is not None,
        "url": config.url if config else None,
        "server": server if config else "not_configured",
        "cause": error.message if error else "",
        "namespace": identity["namespace"] if identity else None,
        "agent": identity["agent"] if identity else None,
        "access": account.access,
        "pending": pending,
        "conflicts": conflicts,
        "blocked": blocked,
        "operations": [
            {
                "project": each.project,
                "id": each.card_id,
                "kind": each.kind,
                "status": each.status,
                "queued_at": iso_time(each.queued_at),
                "error": each.error,
            }
            for each in operations
        ],
        "refused_forgets": [each.forget_refusal for each in operations if each.forget_refusal],
        "replicas": list(map(describe_replica, filter(account.covers, replica.project_names()))),
        "storage_problem": file.problem and f"{file.path} cannot be used: {file.problem}.",
        "local_cards": len(local_cards(account)),
    }


def local_cards(account: Account) -> list[Card]:
    """Cards that are uploaded only if the person agrees."""
    cards: dict[CardName, AnyCard] = {}
    for path in files.databases_awaiting_consent(account.config, account.identity):
        replica = account.replica_at(path)
        for operation in replica.outbox.all():
            for change in replica.outbox.changes_of(operation):
                name = operation.project, change.card_id
                cards[name] = projection.apply(operation, change, cards.get(name), replica.author)
    return [card for card in cards.values() if card["state"] != "forgotten" and card["text"]]


def queues() -> list[Queue]:
    """Every outbox on this machine. It changes no file."""
    owners, found = _owners_in_use(), []
    for path in sorted(files.folder().glob("*.sqlite3")):
        outbox = Outbox(Database(path, copy=True))
        if not outbox.database.is_intact():
            raise Unavailable(f"{path} is damaged.", code="local_storage")
        is_local = path.name == files.LOCAL_DATABASE
        owner = owners.get(path, "a token that is no longer configured")
        owner = "no server" if is_local else owner
        counts = _count(outbox.all())
        found.append(Queue(path, owner, path in owners, is_local, outbox.oldest(), *counts))
    return found


def _count(operations: list[Operation]) -> tuple[int, int, int]:
    counts = Counter(operation.status for operation in operations)
    return counts["pending"], counts["conflict"], counts["blocked"] + counts["rejected"]


def _owners_in_use() -> dict[Path, str]:
    owners = {}
    with suppress(MemseaError):
        for client in [None, *client_tokens()]:
            config = load_config(client)
            identity = read_token_record(config).get("identity") if config else None
            owner = f"the agent {identity['agent']}" if identity else "a token not yet confirmed"
            for path in files.database(config, identity), files.database(config, None):
                owners[path] = owner
    return owners
