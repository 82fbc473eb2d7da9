"""Describes the local files without changing them."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memsea.client import account
from memsea.client.configuration import load_connection, read_saved
from memsea.client.store import database
from memsea.client.store.outbox import Operation, Outbox
from memsea.core.errors import MemseaError, Unavailable


class Queue(NamedTuple):
    path: Path
    owner: str
    in_use: bool
    is_local: bool
    pending: int
    conflicts: int
    blocked: int
    oldest: float | None

    @property
    def unsent(self) -> int:
        return self.pending + self.conflicts + self.blocked


def count(operations: list[Operation]) -> dict[str, int]:
    counts = Counter(operation.status for operation in operations)
    failed = counts["blocked"] + counts["rejected"]
    return {"pending": counts["pending"], "conflicts": counts["conflict"], "blocked": failed}


def queues() -> list[Queue]:
    owners = _owners_in_use()
    found = []
    for path in sorted(database.folder().glob("*.sqlite3")):
        copy = database.Database(path, copy=True)
        if copy.value("PRAGMA quick_check(1)") != "ok" or copy.is_damaged:
            raise Unavailable(f"{path} is damaged.", code="local_storage")
        outbox = Outbox(copy)
        is_local = path.name == account.LOCAL_FILE
        owner = (
            "no server" if is_local else owners.get(path, "a token that is no longer configured")
        )
        counts = count(outbox.all())
        found.append(Queue(path, owner, path in owners, is_local, **counts, oldest=outbox.oldest()))
    return found


def _owners_in_use() -> dict[Path, str]:
    owners = {}
    with suppress(MemseaError):
        for client in [None, *read_saved().get("client_tokens", {})]:
            connection = load_connection(client)
            identity = connection and account.read_binding(connection).get("identity")
            owner = f"the agent {identity['agent']}" if identity else "a token not yet confirmed"
            for path in account.file_of(connection, identity), account.file_of(connection, None):
                owners[path] = owner
    return owners
