"""Links, syncs and unlinks a folder. The CLI, the console and the background thread call this."""

import os
import re
import sys
import time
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
UNSEEN_NOTES = 200

_FILE_NOTED = re.compile(r".*?\.md(?=[ :])", re.IGNORECASE | re.DOTALL)


def link(
    memory: Memory, project: str, directory: Path, *, encoding: str = "", again: bool = False
) -> LinkedFolder:
    """Remember the link, for `sync` to act on. `again` replaces an earlier one."""
    check_name(project, "project")
    with links.locked(directory, WAIT_SECONDS):
        made = None if again else links.find(directory)
        if made and made.project != project:
            raise Conflict(
                f"{directory} is linked to the project {made.project}. "
                f"Add --relink to copy its cards into {project} and follow that instead.",
                code="folder_linked",
            )
        if made is None:
            outbox = memory.account.replica.database.path.name
            made = LinkedFolder(
                folder=links.canonical_path(directory), project=project, outbox=outbox
            )
            Directory(made.path).create()
            links.stored_path(directory, ".state").unlink(missing_ok=True)
        made.encoding = encoding or made.encoding
        links.save(made)
    return made


def unlink(directory: Path) -> None:
    """The files and the cards stay as they are."""
    with links.locked(directory, WAIT_SECONDS):
        if not links.stored_path(directory, ".json").exists():
            raise NotFound(f"{directory} is not linked. See `memsea folder --list`.")
        with suppress(InvalidInput):  # a folder that is out of order can be unlinked too
            files = Directory(directory.expanduser())
            files.recover()
            files.keep_late_saves(is_last_chance=True)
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
    """What stops it is in the link's report. Raises `Busy` if it is for another process."""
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
        _pass_notes_on(linked, is_shown)
        if linked != before:
            linked.reported_at = time.time()
            links.save(linked)
    return linked


def rescan(link: LinkedFolder) -> str:
    """For the console. It syncs over HTTP, as any client, and tells the outcome in a sentence."""
    try:
        link = sync(
            Memory(VIA), link.path, is_interactive=False, is_shown=False, wait=RESCAN_WAIT_SECONDS
        )
    except MemseaError as error:
        return error.message
    return link.report.summary


def _pass_notes_on(link: LinkedFolder, is_shown: bool) -> None:
    """A note goes with its file, whose name may be words of a forgotten card."""

    def has_file(note: str) -> bool:
        name = _FILE_NOTED.match(note)
        return bool(name and os.path.lexists(link.path / "cards" / name[0]))

    notes = link.report.notes
    if is_shown:
        link.report.notes = list(dict.fromkeys([*filter(has_file, link.unseen), *notes]))
        link.unseen = []
    else:
        link.unseen = list(filter(has_file, dict.fromkeys(link.unseen + notes)))[-UNSEEN_NOTES:]


def _printable(report: Report) -> Report:
    """A file's name need not be Unicode."""

    def printable(line: str) -> str:
        return line.encode(errors=sys.getfilesystemencodeerrors()).decode(errors="backslashreplace")

    report.problems = list(map(printable, dict.fromkeys(report.problems)))
    report.notes, report.stopped = list(map(printable, report.notes)), printable(report.stopped)
    return report
