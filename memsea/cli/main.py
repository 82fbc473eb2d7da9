"""The `memsea` command. A command's module is imported only when it runs."""

import importlib
import io
import os
import sys

from memsea import __version__
from memsea.core.errors import MemseaError

# Name: (module, summary). Each module has `run(name, summary, arguments)`.
COMMANDS = {
    "serve": ("server", "Run the server"),
    "worker": ("server", "Run background jobs from Redis"),
    "beat": ("server", "Send the nightly work to the workers"),
    "token": ("server", "Create, list and revoke agents' tokens"),
    "login-link": ("server", "Print a one-time sign-in link"),
    "service": ("setup.service", "Start the local server at login"),
    "reindex": ("server", "Rebuild search indexes and vectors"),
    "import-membridge": ("server", "Import a MemBridge server's tokens and records"),
    "backup": ("server", "Write the whole database to a file"),
    "restore": ("server", "Replace the database with a backup"),
    "manage": ("server", "Run a Django management command"),
    "add": ("cards.commands", "Save a card"),
    "search": ("cards.commands", "Find cards"),
    "list": ("cards.commands", "List cards, newest first"),
    "show": ("cards.commands", "Show a card, or its history"),
    "edit": ("cards.commands", "Change a card"),
    "pin": ("cards.commands", "Send a card to every session"),
    "archive": ("cards.commands", "Take a card out of recall"),
    "forget": ("cards.commands", "Erase a card for good"),
    "context": ("cards.commands", "Print the block that an agent would get with a prompt"),
    "stats": ("cards.commands", "Count a project's cards"),
    "project": ("setup.project", "Show this folder's project, or choose another"),
    "import": ("files.importing", "Import cards, notes, diaries or an export"),
    "consolidate": ("cards.consolidate", "Merge repeats, and propose close cards for review"),
    "export": ("files.export", "Write a project to JSON Lines, or to Markdown files"),
    "folder": ("files.folder", "Keep a folder of Markdown files and a project in step"),
    "capture": ("files.capture", "Archive the chat in Claude Code's and Codex's transcripts"),
    "login": ("setup.login", "Save a server's address and token"),
    "connect": ("setup.connect", "Set up an agent client"),
    "disconnect": ("setup.connect", "Undo connect"),
    "mcp": ("mcp", "Serve MCP tools on standard input and output"),
    "hook": ("hook", "Answer an agent client's hook event"),
    "sync": ("cards.queue", "Send queued writes and refresh the replica"),
    "status": ("cards.queue", "Show the server, the replica and queued writes"),
    "pending": ("cards.queue", "Inspect, discard or rebase a queued write"),
    "doctor": ("setup.doctor", "Check the set-up and name the fixes"),
}


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    name, *arguments = sys.argv[1:] or ["--help"]
    if name not in COMMANDS:
        _print_usage(name)
    module, summary = COMMANDS[name]
    try:
        importlib.import_module(f"memsea.cli.{module}").run(name, summary, arguments)
        sys.stdout.flush()
    except MemseaError as error:
        from memsea.cli.display import inert  # the hook does without it

        sys.exit(f"memsea: {inert(error.message)}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `memsea list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_usage(argument: str) -> None:
    import argparse  # slow to import, and the hook does without it

    parser = argparse.ArgumentParser(prog="memsea", description="Long-term memory for AI agents.")
    parser.add_argument("--version", action="version", version=f"memsea {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args([argument])
