"""Temporary folders for copies of the database, and the removal of those that killed runs left.

A copy keeps data that is erased later. A run holds the lock in its folder for as long as it
lives, and lists the folder in the home, so that it is found wherever it lies.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from memsea.home import make_private_folder

_PREFIX = ".memsea-scratch-"


@contextmanager
def temp_dir(parent: Path) -> Iterator[Path]:
    folder = parent.absolute() / f"{_PREFIX}{secrets.token_hex(8)}"
    lock = FileLock(folder / "lock")
    for other in parent.glob(f"{_PREFIX}*"):  # perhaps those of another home
        _remove_if_abandoned(other)
    try:
        with _home_lock():
            with suppress(OSError):  # a full home must not stop a backup to another disk
                make_private_folder(_registry())
                (_registry() / folder.name).write_bytes(os.fsencode(folder))
            folder.mkdir(mode=0o700)
            lock.acquire()
        yield folder
    finally:
        lock.release()
        with suppress(OSError):  # it is listed, so a later sweep tries again
            _remove(folder)


def remove_abandoned() -> bool:
    """Removes the folders of killed runs. Returns whether there were any."""
    folders = set(settings.MEMSEA_HOME.glob(f"backups/{_PREFIX}*"))
    for entry in _registry().glob(f"{_PREFIX}*"):
        with suppress(OSError):
            folders.add(Path(os.fsdecode(entry.read_bytes())))
    return sum(map(_remove_if_abandoned, folders)) > 0


def _remove_if_abandoned(folder: Path) -> bool:
    """Removes an unlocked folder. One that is out of reach stays listed, for when it returns."""
    with suppress(OSError), _home_lock():  # its run is alive, or is another user's
        if folder.name.startswith(_PREFIX) and folder.is_dir() and not folder.is_symlink():
            with FileLock(folder / "lock", blocking=False):
                pass  # Windows cannot delete a held lock
            _remove(folder)
            return True
    return False


def _remove(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
    (_registry() / folder.name).unlink(missing_ok=True)


def _registry() -> Path:
    return settings.MEMSEA_HOME / "scratch"


def _home_lock() -> FileLock:
    """Keeps a folder from being judged before its run has locked it."""
    return FileLock(settings.MEMSEA_HOME / "scratch.lock", timeout=10)
