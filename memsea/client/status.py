"""The state of the connection, the replica and the outbox."""

import time

from memsea.client import inspection, local_cards
from memsea.client.account import Account
from memsea.client.store.projection import iso_time
from memsea.client.transport.server import is_outage
from memsea.core.errors import MemseaError
from memsea.core.types import Json


def describe(account: Account, trouble: MemseaError | None) -> Json:
    connection, identity, replica = account.connection, account.identity or {}, account.replica
    account.take_over_early_writes()
    operations, file = replica.outbox.all(), replica.database
    if connection is None:
        server = "not_configured"
    else:
        server = "fresh" if not trouble else "unavailable" if is_outage(trouble) else "refused"

    def followed(project: str) -> Json:
        pulled_at = replica.project(project).pulled_at
        return {
            "project": project,
            "cards": replica.count(project),
            "age_seconds": pulled_at and round(time.time() - pulled_at, 1),
        }

    return {
        "configured": connection is not None,
        "url": connection and connection.url,
        "server": server,
        "cause": trouble.message if trouble else "",
        **{name: identity.get(name) for name in ("namespace", "agent", "access")},
        **inspection.count(operations),
        "operations": [
            {"project": each.project, "id": each.card_id, "kind": each.kind, "status": each.status}
            | {"queued_at": iso_time(each.queued_at), "error": each.error}
            for each in operations
        ],
        "refused_forgets": replica.outbox.refused_forgets(),
        "replicas": [followed(name) for name in replica.project_names() if account.covers(name)],
        "storage_problem": file.problem and f"{file.path} cannot be used: {file.problem}.",
        "local_cards": len(local_cards.listed(account)),
    }
