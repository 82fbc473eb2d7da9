"""`memsea import`."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

import msgspec
from tqdm import tqdm

from memsea.cli import display
from memsea.cli.cards.options import PROJECT_HELP
from memsea.client.memory import Memory
from memsea.client.workspace.projects import chosen_project
from memsea.core.errors import InvalidInput
from memsea.core.formats.decoding import encoding_option
from memsea.core.types import Json
from memsea.importers.entries import ImportIssue, Summary
from memsea.importers.loader import import_entries
from memsea.importers.membridge import import_outboxes
from memsea.importers.membridge_files import local_files
from memsea.importers.readers.contents import read_entries
from memsea.importers.readers.files import Listing
from memsea.importers.reporting import group_by_reason, has_failed

LISTED_ORIGINS = 20


def run(name: str, summary: str, arguments: list[str]) -> None:
    parser = ArgumentParser(prog=f"memsea {name}", description=summary)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a file, a folder or a zip")
    add("--project", help=PROJECT_HELP)
    add("--dry-run", action="store_true", help="only say what would happen")
    add("--encoding", type=encoding_option, default="", help="for files that are not UTF-8")
    add("--json", action="store_true", help="print the summary, with every reason")
    options = parser.parse_intermixed_args(arguments)
    with display.showing_errors(as_json=options.json):
        where, outcome = _import(Memory(via="cli"), options)
    reply = {**where, "dry_run": options.dry_run, **msgspec.to_builtins(outcome)}
    display.show(reply, "\n".join(_lines(reply, outcome)), as_json=options.json)
    if has_failed(outcome):
        sys.stdout.flush()
        sys.exit(1)


def _import(memory: Memory, options: Namespace) -> tuple[dict[str, str], Summary]:
    paths, listing = [path.expanduser() for path in options.paths], Listing()
    for path in paths:
        listing.add_path(path)
    # A database that merely lies among notes must not keep them from being read.
    searched = filter(Path.is_file, paths) if listing.files else paths
    if outboxes := [file for path in searched for file in local_files(path)]:
        if options.project or not all(map(local_files, paths)):
            advice = "Import them by themselves, and without --project."
            raise InvalidInput(f"MemBridge's local files name their own projects. {advice}")
        return {}, import_outboxes(memory, outboxes, dry_run=options.dry_run)

    project = chosen_project(options.project)
    with _progress_bar(listing.size) as bar:
        entries = read_entries(listing, options.encoding, bar.update)
        outcome = import_entries(memory, project, entries, dry_run=options.dry_run)
    outcome.notes += listing.ignored
    return {"project": project}, outcome


def _progress_bar(size: int) -> tqdm:
    # Left to itself, tqdm shows nothing on a terminal that states no size.
    columns, rows = shutil.get_terminal_size()
    shape = {"ncols": min(columns - 1, 100), "nrows": rows, "unit": "B", "unit_scale": True}
    return tqdm(total=size, leave=False, disable=not sys.stderr.isatty(), **shape)


def _lines(reply: Json, outcome: Summary) -> Iterator[str]:
    yield from _remarks("Skipped", outcome.problems)
    yield from _remarks("Note", outcome.notes)
    if not (outcome.created or outcome.unchanged or outcome.skipped):
        yield "There was nothing to import."
    where = f" into {reply['project']}" if "project" in reply else ""
    counts = ("created", "unchanged", "redacted", "skipped")
    tally = ", ".join(f"{reply[name]} {name}" for name in counts)
    if reply["dry_run"]:
        yield f"Dry run{where}, so nothing was saved: {tally}."
        return
    yield f"Import{where}: {tally}."
    if outcome.queued:
        yield f"Queued locally: {outcome.queued}. `memsea sync` sends them."


def _remarks(label: str, remarks: list[ImportIssue]) -> Iterator[str]:
    for reason, origins in group_by_reason(remarks).items():
        for origin in origins[:LISTED_ORIGINS]:
            yield f"{label}: {origin}: {reason}" if origin else f"{label}: {reason}"
        if (more := len(origins) - LISTED_ORIGINS) > 0:
            yield f"{label}: {more} more for that reason, which --json lists"
