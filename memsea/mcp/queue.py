"""The tools that look after writes which the server has not accepted yet."""

from memsea.client.memory import Memory
from memsea.client.types import QueuedWrite, RebasePreview, Status
from memsea.core.errors import InvalidInput
from memsea.core.types import Json
from memsea.mcp import replies
from memsea.mcp.arguments import flag, integer, text
from memsea.mcp.tool import PROJECT, Call, Tool

MAX_OPERATIONS = 100

_COPIED = ("configured", "namespace", "agent", "access", "pending", "conflicts", "blocked")


def status(call: Call[Memory]) -> Json:
    return _report(call, call.backend.status())


def sync(call: Call[Memory]) -> Json:
    retry_failed = call.arguments.get("retryFailed", False)
    return _report(call, call.backend.sync(retry_failed=retry_failed, projects=[call.project]))


def discard_pending(call: Call[Memory]) -> Json:
    discarded = call.backend.discard(*call.locate(call.arguments["id"]))
    return {"discarded": discarded} | status(call)


def rebase_pending(call: Call[Memory]) -> Json:
    project, card_id = call.locate(call.arguments["id"])
    token, version = call.arguments.get("confirmToken"), call.arguments.get("confirmVersion")
    if token is None and not version:
        return _preview(call.backend.preview_rebase(project, card_id))
    if token is None or version is None:
        cause = "confirming takes both the token and the expectedVersion of a preview"
        raise InvalidInput.of_field("confirmVersion" if token else "confirmToken", cause)
    written = call.backend.rebase(project, card_id, confirm_version=version, confirm_token=token)
    return {"expectedVersion": version, "requiresConfirmation": False} | replies.saved(written)


def _preview(sides: RebasePreview) -> Json:
    replaced = [replies.in_full(card) for card in sides["superseded"]]
    return ({"supersedes": replaced} if replaced else {}) | {
        "localMemory": replies.in_full(sides["local"]),
        "cloudMemory": replies.in_full(sides["server"]),
        "expectedVersion": sides["expected_version"],
        "requiresConfirmation": True,
        "confirmToken": sides["confirm_token"],
        "next": "To replace cloudMemory with localMemory, call again with confirmToken, and "
        "expectedVersion as confirmVersion. To merge them, call discard_pending, then remember.",
    }


def _report(call: Call[Memory], state: Status) -> Json:
    # Those that need a decision come first, so a long queue cannot hide them.
    operations = sorted(state["operations"], key=lambda operation: operation["status"] == "pending")
    report = {name: value for name, value in state.items() if name in _COPIED} | {
        "project": call.project,
        "cloudStatus": state["server"],
        "operations": [_operation(operation) for operation in operations[:MAX_OPERATIONS]],
    }
    if len(operations) > MAX_OPERATIONS:
        report["operationsOmitted"] = len(operations) - MAX_OPERATIONS
    return report | ({"notice": state["cause"]} if state["cause"] else {})


def _operation(operation: QueuedWrite) -> Json:
    shown = {
        "project": operation["project"],
        "memory_id": operation["id"],
        "status": operation["status"],
        "kind": "put" if operation["kind"] in ("create", "edit") else operation["kind"],
    }
    if operation["status"] != "pending" and operation["error"]:
        shown["reason"] = operation["error"]["message"]
    return shown


TOOLS = {
    "sync": Tool(
        handler=sync,
        title="Send queued writes",
        effect="adds",
        description="Send queued writes now, and report as status does. Rarely needed.",
        properties={"retryFailed": flag("Also retry blocked and rejected ones.")},
    ),
    "status": Tool(
        handler=status,
        title="Show sync status",
        effect="reads",
        description="Show the current project, the connection and writes not yet on the server.",
    ),
    "discard_pending": Tool(
        handler=discard_pending,
        title="Discard unsent writes",
        effect="erases",
        description="Drop a memory's unsent writes, and keep the server's copy. Ask the user "
        "before dropping work that is not yours.",
        properties={"id": text()} | PROJECT,
        required=["id"],
    ),
    "rebase_pending": Tool(
        handler=rebase_pending,
        title="Resolve a conflict",
        effect="erases",
        is_idempotent=False,
        description="Resolve a conflict. Call with the id to see both sides. To make the local "
        "side win, call again with that preview's confirmToken and expectedVersion.",
        properties={
            "id": text(),
            "confirmVersion": integer("The preview's expectedVersion."),
            "confirmToken": text(),
        }
        | PROJECT,
        required=["id"],
    ),
}
