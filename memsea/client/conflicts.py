"""What a person or agent can do about a refused write: discard it, or rebase it."""

import hmac
import time

from memsea.client.account import Account
from memsea.client.store import projection
from memsea.client.store.outbox import Operation, Touch, new_key
from memsea.client.transport.server import project_path
from memsea.client.writes import Writer
from memsea.core.errors import Conflict, Forgotten, InvalidInput, NotFound
from memsea.core.types import Json

CONFIRM_SECONDS = 600
READ_SECONDS = 5


def discard(account: Account, project: str, card_id: str) -> int:
    account.take_over_early_writes()
    replica = account.replica
    with replica.database.transaction(durable=True):
        line = replica.outbox.line(project, card_id)
        own = [operation for operation in line if operation.card_id == card_id]
        if not own:
            raise NotFound(f"No write to '{card_id}' is queued in '{project}'.")
        # Nothing can supersede a card that is now never made.
        is_unborn = own[0].kind == "create" and not replica.server_copy(project, card_id)
        replica.withdraw(project, card_id, line if is_unborn else own)
        replica.database.plan_scrub()
    return len(own)


def preview(account: Account, project: str, card_id: str) -> Json:
    replica, operation = account.replica, _conflict_of(account, project, card_id)
    own, *replaced = replica.outbox.touches_of(operation)
    current = {touch.card_id: _fetch(account, project, touch.card_id) for touch in (own, *replaced)}
    theirs = current[card_id]
    if projection.is_tombstone(theirs):
        raise Forgotten(f"The card '{card_id}' was forgotten. Discard this write.")
    if theirs is None and operation.kind != "create":
        raise NotFound(f"The server has no card '{card_id}'. Discard this write.")

    versions = {
        name: card["version"]
        for name, card in current.items()
        if card and (name == card_id or card["state"] in ("active", "archived"))
    }
    offer = {"token": new_key(), "expires_at": time.time() + CONFIRM_SECONDS, "versions": versions}
    with replica.database.transaction():
        replica.outbox.update(operation, preview=offer)
    version = versions.get(card_id, 0)
    # Everything that waits behind the conflict goes with it, so all of that is shown.
    local = theirs
    for queued, touch in replica.outbox.touching(project, card_id):
        if queued.key == operation.key or touch.follows:
            local = projection.apply(
                queued, touch._replace(shown=version + 1), local, replica.author
            )
    return {
        "local": local,
        "server": theirs,
        "superseded": [current[name] for name in versions if name != card_id],
        "expected_version": version,
        "confirm_token": offer["token"],
    }


def confirm(writer: Writer, card_id: str, version: int | None, token: str) -> Json:
    """Send the write again on top of exactly the versions that the preview showed."""
    replica, project = writer.replica, writer.project
    with replica.database.transaction(durable=True):
        operation = _conflict_of(writer.account, project, card_id)
        offer = operation.preview
        is_offered = offer and hmac.compare_digest(offer["token"].encode(), token.encode())
        if not offer or not is_offered or offer["expires_at"] < time.time():
            raise InvalidInput(
                "That confirm token is wrong, used or expired. Preview the rebase again.",
                code="invalid_confirm_token",
            )
        versions = offer["versions"]
        if version is None or version != versions.get(card_id, 0):
            raise Conflict(f"The preview was of version {versions.get(card_id, 0)}, not {version}.")

        before = [touch.card_id for touch in replica.outbox.touches_of(operation)]
        touches = [Touch(card_id, version or None, shown=version + 1)]
        kind, fields = operation.kind, operation.fields
        if kind == "create" and version:  # its id is taken, so it becomes an edit of that card
            kind, fields = "edit", {name: fields[name] for name in fields if name != "id"}
        others = (name for name in versions if name != card_id)
        touches += [Touch(name, versions[name], shown=versions[name] + 1) for name in others]
        changes: Json = {"key": new_key(), "kind": kind, "fields": fields, "status": "pending"}
        changes |= {"error": None, "preview": None}
        replica.outbox.set_touches(operation, touches)
        replica.outbox.update(operation, **changes)
        replica.refresh(project, before)
    return writer.deliver(operation._replace(**changes))


def _conflict_of(account: Account, project: str, card_id: str) -> Operation:
    for operation in account.replica.outbox.line(project, card_id):
        if operation.card_id == card_id and operation.status == "conflict":
            return operation
    raise NotFound(f"No write to '{card_id}' is in conflict in '{project}'.")


def _fetch(account: Account, project: str, card_id: str) -> Json | None:
    path, deadline = project_path(project, "cards", card_id), time.monotonic() + READ_SECONDS
    try:
        return account.call("GET", path, expect="version", deadline=deadline)
    except NotFound:
        return None
    except Forgotten as refusal:
        return refusal.details["card"]
