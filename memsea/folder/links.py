"""The folders that are linked to projects, as remembered in MEMSEA_HOME."""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from memsea.client.account import fingerprint
from memsea.client.memory import Memory
from memsea.core.errors import Conflict, InvalidInput, MemseaError, NotFound
from memsea.core.names import check_name
from memsea.core.types import Json
from memsea.folder.report import Report
from memsea.home import home, make_private_folder, write_private

if TYPE_CHECKING:
    from memsea.folder.syncing import Missing

VIA = "folder"
WAIT_SECONDS = 120
RESCAN_WAIT_SECONDS = 5
UNSEEN_NOTES = 200

_FILE_NOTED = re.compile(r".*?\.md(?=[ :])", re.IGNORECASE | re.DOTALL)


class Link(Struct, kw_only=True):
    folder: str
    project: str
    encoding: str = ""
    server: str = ""  # its host, namespace and member, once they are known
    outbox: str = ""  # the name of the client's file
    former_outboxes: list[str] = []  # of the member's other agents, on the same server
    is_read_only: bool = False  # the token that a person last synced it with
    unseen: list[str] = []  # notes from the background, for the next person who syncs it
    report: Report = msgspec.field(default_factory=Report)
    reported_at: float | None = None

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.folder.encode()))

    def described(self) -> str:
        return f"{Path(self.folder, 'cards')} ({self.project}): {self.report.summary}"

    def as_json(self) -> Json:
        return {"path": self.folder, "project": self.project} | msgspec.to_builtins(self.report)


class Busy(Conflict):
    code = "folder_busy"


def all_links() -> list[Link]:
    links = map(_read, (home() / "folders").glob("*.json"))
    return sorted(filter(None, links), key=lambda link: link.folder)


def local_links(project: str) -> list[Link]:
    return [link for link in all_links() if link.project == project]


def find(directory: Path) -> Link | None:
    return _read(_file(directory, ".json"))


def link(
    memory: Memory, project: str, directory: Path, *, encoding: str = "", again: bool = False
) -> Link:
    """Remember the link, for `sync` to act on. `again` replaces an earlier one."""
    from memsea.folder.directory import Directory

    check_name(project, "project")
    with _locked(directory, WAIT_SECONDS):
        made = None if again else find(directory)
        if made and made.project != project:
            raise Conflict(
                f"{directory} is linked to the project {made.project}. "
                f"Add --relink to copy its cards into {project} and follow that instead.",
                code="folder_linked",
            )
        if made is None:
            outbox = memory.account.replica.database.path.name
            made = Link(folder=_spelt(directory), project=project, outbox=outbox)
            Directory(made.path).create()
            _file(directory, ".state").unlink(missing_ok=True)
        made.encoding = encoding or made.encoding
        _save(made)
    return made


def unlink(directory: Path) -> None:
    """The files and the cards stay as they are."""
    from memsea.folder.directory import Directory

    with _locked(directory, WAIT_SECONDS):
        if not _file(directory, ".json").exists():
            raise NotFound(f"{directory} is not linked. See `memsea folder --list`.")
        with suppress(InvalidInput):  # a folder that is out of order can be unlinked too
            files = Directory(directory.expanduser())
            files.recover()
            files.keep_late_saves(is_last_chance=True)
        for suffix in ".json", ".state":
            _file(directory, suffix).unlink(missing_ok=True)


def sync(
    memory: Memory,
    directory: Path,
    *,
    missing: "Missing | None" = None,
    is_attended: bool = True,
    is_shown: bool = True,
    wait: float = WAIT_SECONDS,
) -> Link:
    """What stops it is in the link's report. Raises `Busy` if it is for another process."""
    from memsea.folder.binding import bind
    from memsea.folder.state import StateFile
    from memsea.folder.syncing import FolderSync

    with _locked(directory, wait):
        if (linked := find(directory)) is None:
            raise NotFound(f"{directory} is no longer linked.")
        before = msgspec.structs.replace(linked)
        try:
            file = StateFile(_file(directory, ".state"))
            bind(memory.account, linked, file, is_attended=is_attended)
            folder = FolderSync(memory, linked.project, linked.path, file, linked.encoding)
            report = folder.run(missing=missing, is_attended=is_attended)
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
            _save(linked)
    return linked


def rescan(link: Link) -> str:
    """For the console. It syncs over HTTP, as any client, and tells the outcome in a sentence."""
    try:
        link = sync(
            Memory(VIA), link.path, is_attended=False, is_shown=False, wait=RESCAN_WAIT_SECONDS
        )
    except MemseaError as error:
        return error.message
    return link.report.summary


def _pass_notes_on(link: Link, is_shown: bool) -> None:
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


@contextmanager
def _locked(directory: Path, wait: float) -> Iterator[None]:
    """The system frees it if its holder dies."""
    from filelock import FileLock, Timeout

    path = _file(directory, ".lock")
    make_private_folder(path.parent)
    lock = FileLock(path, timeout=wait, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        raise Busy(f"Another process is syncing {directory}. Try again later.") from None
    try:
        yield
    finally:
        lock.release()


def _spelt(directory: Path) -> str:
    """Its full path, the same in every locale."""
    try:
        return os.fsencode(directory.expanduser().resolve()).decode()
    except UnicodeError:
        raise InvalidInput(f"The path {directory} is not UTF-8.") from None


def _file(directory: Path, suffix: str) -> Path:
    return home() / "folders" / (fingerprint(os.path.normcase(_spelt(directory))) + suffix)


def _read(path: Path) -> Link | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=Link)
    return None


def _save(link: Link) -> None:
    write_private(_file(link.path, ".json"), msgspec.json.encode(link))


def _printable(report: Report) -> Report:
    """A file's name need not be Unicode."""

    def printable(line: str) -> str:
        return line.encode(errors=sys.getfilesystemencodeerrors()).decode(errors="backslashreplace")

    report.problems = list(map(printable, dict.fromkeys(report.problems)))
    report.notes, report.stopped = list(map(printable, report.notes)), printable(report.stopped)
    return report
