"""Stores which folders are linked to which projects, in MEMSEA_HOME/folders."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from memsea.client.store.files import fingerprint
from memsea.core.errors import Conflict, InvalidInput
from memsea.core.types import Json
from memsea.folder.report import Report
from memsea.home import home, make_private_folder, write_private

VIA = "folder"  # the `via` of every write that comes from a file


class LinkedFolder(Struct, kw_only=True):
    """A folder's link to a project. Its field names are the keys of the stored JSON."""

    folder: str
    project: str
    encoding: str = ""
    server: str = ""  # its host, namespace and member, once they are known
    outbox: str = ""  # the name of the client's database file
    former_outboxes: list[str] = []  # of the member's other agents, on the same server
    is_read_only: bool = False  # whether a person last synced it with a read-only token
    unseen: list[str] = []  # notes of background syncs, for the next person who syncs it
    report: Report = msgspec.field(default_factory=Report)

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.folder.encode()))

    def describe(self) -> str:
        return f"{Path(self.folder, 'cards')} ({self.project}): {self.report.summary}"

    def as_json(self) -> Json:
        return {"path": self.folder, "project": self.project} | msgspec.to_builtins(self.report)


class Busy(Conflict):
    code = "folder_busy"


def all_links() -> list[LinkedFolder]:
    links = map(_read, (home() / "folders").glob("*.json"))
    return sorted(filter(None, links), key=lambda link: link.folder)


def find(directory: Path) -> LinkedFolder | None:
    return _read(stored_path(directory, ".json"))


@contextmanager
def locked(directory: Path, wait: float) -> Iterator[None]:
    """Hold the folder's lock, or raise `Busy` after `wait` seconds. A crash releases it."""
    from filelock import FileLock, Timeout  # slow to import, and most callers only list links

    path = stored_path(directory, ".lock")
    make_private_folder(path.parent)
    try:
        lock = FileLock(path, mode=0o600).acquire(timeout=wait)
    except Timeout:
        raise Busy(f"Another process is syncing {directory}. Try again later.") from None
    with lock:
        yield


def canonical_path(directory: Path) -> str:
    """The folder's absolute path, as a string that is the same in every locale."""
    try:
        return os.fsencode(directory.expanduser().resolve()).decode()
    except UnicodeError:
        raise InvalidInput(f"The path {directory} is not UTF-8.") from None


def stored_path(directory: Path, suffix: str) -> Path:
    """Where the folder's link (.json), sync state (.state) or lock (.lock) is kept."""
    return home() / "folders" / (fingerprint(os.path.normcase(canonical_path(directory))) + suffix)


def _read(path: Path) -> LinkedFolder | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=LinkedFolder)
    return None


def save(link: LinkedFolder) -> None:
    write_private(stored_path(link.path, ".json"), msgspec.json.encode(link))
