"""`status`, `sync` and `pending`: the outbox and the replica, for people."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from memsea.cli import asking, display
from memsea.client import projection
from memsea.client.http import Json
from memsea.client.memory import Memory
from memsea.client.project import memory_is_off, resolve_project
from memsea.core.errors import InvalidInput
from memsea.hooks.activity import last_runs


def run(name: str, summary: str, arguments: list[str]) -> None:
    parser = ArgumentParser(prog=f"memsea {name}", description=summary)
    if name == "sync":
        parser.add_argument("--retry-failed", action="store_true", help="also blocked and rejected")
    if name == "pending":
        parser.add_argument("action", nargs="?", choices=["list", "discard", "rebase"])
        parser.add_argument("id", nargs="?")
        parser.add_argument("--yes", "-y", action="store_true", help="rebase without asking")
    if name != "status":
        parser.add_argument("--project")
    parser.add_argument("--client", help="the queue of a client that has its own token")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_intermixed_args(arguments)
    memory = Memory(via="cli", client=options.client)

    if name == "pending":
        return _pending(memory, options)
    if name == "sync":
        is_off = not options.project and memory_is_off(Path.cwd())
        projects = [] if is_off else [resolve_project(options.project, Path.cwd())]
        status = memory.sync(retry_failed=options.retry_failed, projects=projects)
    else:
        status = memory.status()
    display.show(status, "\n".join(_status_lines(status)), as_json=options.json)
    if name == "sync" and status["configured"] and (status["cause"] or status["pending"]):
        sys.exit(1)
    return None


def _status_lines(status: Json) -> Iterator[str]:
    if not status["configured"]:
        yield f"No server is configured. {status['local_cards']} cards are kept on this machine."
        yield "Run `memsea serve`, or `memsea login URL`, to share them."
        return
    yield f"Server   {status['url']}: {status['cause'] or 'reachable'}"
    if status["agent"]:
        yield f"Agent    {status['agent']} in {status['namespace']} ({status['access']})"
    for each in status["replicas"]:
        age = display.age(each["age_seconds"])
        yield f"Replica  {each['project']}: {each['cards']} cards, {age}"
    for client, last in last_runs().items():
        if last.problem:
            yield f"Hook     {client}, on its last run: {last.problem}"
    counts = (f"{status[name]} {name}" for name in ("pending", "conflicts", "blocked"))
    yield f"Queue    {', '.join(counts)}" + (
        ". See `memsea pending`." if status["operations"] else ""
    )
    if status["local_cards"]:
        yield f"Local    {status['local_cards']} cards are not on the server. Run `memsea login`."


def _pending(memory: Memory, options: Namespace) -> None:
    operations = [each for held in memory.account.replicas() for each in held.outbox.all()]
    operations = [each for each in operations if options.project in (None, each.project)]
    if options.action in (None, "list"):
        listed = [
            {"project": each.project, "id": each.card_id, "kind": each.kind, "status": each.status}
            | {"error": each.error, "fields": projection.content_of(each.fields)}
            for each in operations
        ]
        text = "\n".join(map(_operation_lines, listed)) or "Nothing is queued."
        return display.show({"results": listed}, text, as_json=options.json)

    projects = {each.project for each in operations if each.card_id == options.id}
    if len(projects) != 1:
        raise InvalidInput("Name one queued card by its id, and --project if it is in several.")
    project = projects.pop()
    if options.action == "discard":
        dropped = memory.discard(project, options.id)
        return display.show({"discarded": dropped}, f"Discarded {dropped}.", as_json=options.json)
    return _rebase(memory, project, options)


def _rebase(memory: Memory, project: str, options: Namespace) -> None:
    preview = memory.rebase(project, options.id)
    sides = (
        f"--- {title}\n{display.whole_card(card) if card else '(no such card)'}\n"
        for title, card in [("On the server", preview["server"]), ("Yours", preview["local"])]
    )
    if not (options.yes and options.json):
        display.show(preview, "\n".join(sides), as_json=options.json)
    if not (options.yes or asking.agrees("Replace the server's version with yours?")):
        print("Nothing was changed. Add --yes to send yours.", file=sys.stderr)
        return
    card = memory.rebase(
        project,
        options.id,
        confirm_version=preview["expected_version"],
        confirm_token=preview["confirm_token"],
    )
    display.show_write(card, as_json=options.json)


def _operation_lines(operation: Json) -> str:
    lines = ["  ".join(operation[name] for name in ("id", "project", "kind", "status"))]
    lines += [json.dumps(operation["fields"], ensure_ascii=False)] if operation["fields"] else []
    lines += [operation["error"]["message"]] if operation["error"] else []
    return "\n    ".join(lines)
