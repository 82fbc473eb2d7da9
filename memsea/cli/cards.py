"""The card commands. Each returns the server's reply, and the same for people to read."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from memsea.cli import display
from memsea.cli.card_options import parser_for
from memsea.client.configuration import load_connection
from memsea.client.http import Server
from memsea.client.memory import Json, Memory
from memsea.client.project import resolve_project
from memsea.core.errors import InvalidInput, MemseaError

Output = tuple[Json, str]

CONTENT = ("title", "kind", "tags", "sources", "thread", "occurred_at", "expires_at")
FILTERS = ("limit", "kind", "tags", "pinned", "thread", "author", "since", "until")


def run(name: str, summary: str, arguments: list[str]) -> None:
    options = parser_for(name, summary).parse_intermixed_args(arguments)
    try:
        server = Server(load_connection(), via="cli")
        memory = Memory(server, resolve_project(options.project, Path.cwd()))
        reply, text = _COMMANDS[name](memory, options)
    except MemseaError as error:
        if options.json:
            problem = {"code": error.code, "message": error.message, "details": error.details}
            print(json.dumps({"error": problem}, ensure_ascii=False, indent=2))
        raise
    if options.json:
        print(json.dumps(reply, ensure_ascii=False, indent=2))
        return
    if text:
        print(display.inert(text))
    for note in display.notes(reply):
        print(note, file=sys.stderr)


def _add(memory: Memory, options: Namespace) -> Output:
    fields = _content(options) | _given(options, "id", "pinned")
    fields["supersedes"] = [
        {"id": old, "version": memory.get(old)["version"]} for old in options.supersedes
    ]
    card = memory.add(fields)
    return card, display.outcome(card)


def _edit(memory: Memory, options: Namespace) -> Output:
    if not (fields := _content(options)):
        raise InvalidInput("Give the new text, or an option to change. See `memsea edit --help`.")
    card = memory.edit(options.id, fields | {"expected_version": _version(memory, options)})
    return card, display.outcome(card)


def _pin(memory: Memory, options: Namespace) -> Output:
    version = memory.get(options.id)["version"]
    card = memory.edit(options.id, {"pinned": not options.undo, "expected_version": version})
    return card, display.outcome(card)


def _archive(memory: Memory, options: Namespace) -> Output:
    card = memory.change_state(options.id, "restore" if options.undo else "archive")
    return card, display.outcome(card)


def _forget(memory: Memory, options: Namespace) -> Output:
    version = _version(memory, options)
    if sys.stdin.isatty() and sys.stdout.isatty() and not options.yes:
        print(display.inert(display.card_line(memory.get(options.id), memory.project)))
        if input("Erase this card and its history for good? [y/N] ").lower() not in ("y", "yes"):
            raise InvalidInput("Nothing was forgotten.")
    return memory.forget(options.id, version), f"Forgot {options.id} in {memory.project}."


def _search(memory: Memory, options: Namespace) -> Output:
    options.limit = options.limit if options.count is None else options.count
    reply = memory.search(_given(options, "query", "also", "explain", *FILTERS))
    return reply, display.card_lines(reply["results"], memory.project)


def _list(memory: Memory, options: Namespace) -> Output:
    reply = memory.cards(_given(options, "state", *FILTERS))
    return reply, display.card_lines(reply["results"], memory.project)


def _show(memory: Memory, options: Namespace) -> Output:
    if options.history:
        reply = memory.revisions(options.id)
        return reply, display.history(reply["results"])
    card = memory.get(options.id)
    return card, display.whole_card(card)


def _context(memory: Memory, options: Namespace) -> Output:
    reply = memory.context(_given(options, "prompt", "session", "reset", "also"))
    return reply, reply["text"]


def _stats(memory: Memory, options: Namespace) -> Output:
    reply = memory.stats()
    return reply, display.fields(reply)


def _given(options: Namespace, *names: str) -> Json:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _content(options: Namespace) -> Json:
    if options.words is not None and options.text is not None:
        raise InvalidInput("Give the text once: as an argument, or with --text.")
    fields = _given(options, *CONTENT)
    if (text := options.text if options.words is None else options.words) is not None:
        fields["text"] = _read_standard_input() if text == "-" else text
    if fields.get("expires_at") == "never":
        fields["expires_at"] = None
    return fields


def _read_standard_input() -> str:
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as stream:
            return stream.read().strip()
    except UnicodeDecodeError:
        raise InvalidInput.of_field("text", "standard input is not UTF-8") from None


def _version(memory: Memory, options: Namespace) -> int:
    given = options.expected_version
    return memory.get(options.id)["version"] if given is None else given


_COMMANDS = {
    "add": _add,
    "search": _search,
    "list": _list,
    "show": _show,
    "edit": _edit,
    "pin": _pin,
    "archive": _archive,
    "forget": _forget,
    "context": _context,
    "stats": _stats,
}
