"""Links, syncs and unlinks a folder. The CLI, the console and the background thread call this."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from memsea.client.memory import Memory
from memsea.core.errors import Conflict, InvalidInput, MemseaError, NotFound
from memsea.core.names import check_name
from memsea.folder import links
from memsea.folder.disk.directory import Directory
from memsea.folder.links import VIA, Busy, LinkedFolder
from memsea.folder.project.account_check import check_account
from memsea.folder.report import Report
from memsea.folder.state import StateFile
from memsea.folder.sync.runner import FolderSync, Missing

WAIT_SECONDS = 120
RESCAN_WAIT_SECONDS = 5
MAX_UNSEEN_NOTES = 200

_FILE_IN_NOTE = re.compile(r".*?\.md(?=[ :])", re.IGNORECASE | re.DOTALL)


def link(
    memory: Memory, project: str, directory: Path, *, encoding: str = "", relink: bool = False
) -> LinkedFolder:
    """Link a folder to a project, without syncing it. `relink` replaces an earlier link."""
    check_name(project, "project")
    with links.locked(directory, WAIT_SECONDS):
        linked = None if relink else links.find(directory)
        if linked and linked.project != project:
            raise Conflict(
                f"{directory} is linked to the project {linked.project}. "
                f"Add --relink to copy its cards into {project} and follow that instead.",
                code="folder_linked",
            )
        if linked is None:
            outbox = memory.account.replica.database.path.name
            folder = links.canonical_path(directory)
            linked = LinkedFolder(folder=folder, project=project, outbox=outbox)
            Directory(linked.path).create()
            links.stored_path(directory, ".state").unlink(missing_ok=True)
        linked.encoding = encoding or linked.encoding
        links.save(linked)
    return linked


def unlink(directory: Path) -> None:
    """Remove the link and its sync state. The files and the cards stay as they are."""
    with links.locked(directory, WAIT_SECONDS):
        if not links.stored_path(directory, ".json").exists():
            raise NotFound(f"{directory} is not linked. See `memsea folder --list`.")
        with suppress(InvalidInput):  # a broken folder can be unlinked too
            files = Directory(directory.expanduser())
            files.recover()
            files.keep_late_saves(is_unlinking=True)
        for suffix in ".json", ".state":
            links.stored_path(directory, suffix).unlink(missing_ok=True)


def sync(
    memory: Memory,
    directory: Path,
    *,
    missing: Missing | None = None,
    is_interactive: bool = True,
    is_shown: bool = True,
    wait: float = WAIT_SECONDS,
) -> LinkedFolder:
    """Sync a folder once. Errors go into the link's report, but `Busy` is raised.

    `is_interactive` means that a person started it, and `is_shown` that one will read the report.
    """
    with links.locked(directory, wait):
        if (linked := links.find(directory)) is None:
            raise NotFound(f"{directory} is no longer linked.")
        before = msgspec.structs.replace(linked)
        try:
            file = StateFile(links.stored_path(directory, ".state"))
            check_account(memory.account, linked, file, is_interactive=is_interactive)
            folder = FolderSync(memory, linked.project, linked.path, file, linked.encoding)
            report = folder.run(missing=missing, is_interactive=is_interactive)
        except Busy:
            raise
        except MemseaError as error:
            report = Report(stopped=error.message)
        except OSError as error:
            report = Report(stopped=f"{error.filename}: {error.strerror}.")
        linked.report = _printable(report)
        _hand_over_notes(linked, is_shown)
        if linked != before:
            links.save(linked)
    return linked


def rescan(link: LinkedFolder) -> str:
    """Sync for the console, over HTTP like any client, and return the outcome as a sentence."""
    try:
        link = sync(
            Memory(VIA), link.path, is_interactive=False, is_shown=False, wait=RESCAN_WAIT_SECONDS
        )
    except MemseaError as error:
        return error.message
    return link.report.summary


def _hand_over_notes(link: LinkedFolder, is_shown: bool) -> None:
    """Hold a background sync's notes until a report is shown.

    A note is dropped with its file, whose name may be text of a forgotten card.
    """

    def has_file(note: str) -> bool:
        name = _FILE_IN_NOTE.match(note)
        return bool(name and os.path.lexists(link.path / "cards" / name[0]))

    notes = link.report.notes
    if is_shown:
        link.report.notes = list(dict.fromkeys([*filter(has_file, link.unseen), *notes]))
        link.unseen = []
    else:
        link.unseen = list(filter(has_file, dict.fromkeys(link.unseen + notes)))[-MAX_UNSEEN_NOTES:]


def _printable(report: Report) -> Report:
    """Escape the file names in a report that are not valid Unicode."""

    def printable(line: str) -> str:
        return line.encode(errors=sys.getfilesystemencodeerrors()).decode(errors="backslashreplace")

    report.problems = list(map(printable, dict.fromkeys(report.problems)))
    report.notes, report.stopped = list(map(printable, report.notes)), printable(report.stopped)
    return report
