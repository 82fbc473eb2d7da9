"""Writes and opens backups: zips of one SQLite database, whichever database was backed up."""

import json
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection, connections
from django.utils import timezone

from infra.db import table_copy
from infra.temp_dirs import temp_dir
from memsea import __version__
from memsea.core.errors import InvalidInput, MemseaError
from memsea.home import make_private_folder, replacing

FORMAT = 1
DATABASE_MEMBER = "memsea.sqlite3"
MANIFEST_MEMBER = "memsea-backup.json"
MAX_AUTOMATIC_BACKUPS = 3


def write_backup(path: Path) -> None:
    """Writes a consistent snapshot. An earlier backup stays until this one is checked."""
    if path.exists() and (path.is_dir() or path.stat().st_size) and not _is_backup(path):
        raise InvalidInput(f"{path} exists, and is not a backup. Choose another name.")
    manifest = {"format": FORMAT, "version": __version__, "taken_at": timezone.now().isoformat()}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # In the scratch folder, the draft is removed even if this process is killed.
        with temp_dir(path.parent) as scratch, replacing(path, scratch) as draft:
            _take_snapshot(snapshot := scratch / DATABASE_MEMBER)
            _check_database(snapshot)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
                packed.writestr(MANIFEST_MEMBER, json.dumps(manifest))
                packed.write(snapshot, DATABASE_MEMBER)
            with zipfile.ZipFile(draft) as packed:
                if packed.testzip():
                    raise OSError("it does not read back as it was written")
    except (OSError, sqlite3.Error, OperationalError) as error:
        raise MemseaError(f"No backup was written to {path}: {error}") from None


def write_automatic_backup(occasion: str) -> Path:
    folder = _automatic_folder()
    path = folder / f"before-{occasion}-{timezone.now():%Y%m%d-%H%M%S}.zip"
    write_backup(path)
    for old in sorted(folder.glob(f"before-{occasion}-*.zip"))[:-MAX_AUTOMATIC_BACKUPS]:
        old.unlink()
    return path


@contextmanager
def open_backup(path: Path) -> Iterator[str]:
    """The alias of a checked, private copy of the backup's database."""
    with ExitStack() as stack:
        try:
            snapshot = stack.enter_context(temp_dir(_automatic_folder())) / DATABASE_MEMBER
            with zipfile.ZipFile(path) as packed:
                if json.loads(packed.read(MANIFEST_MEMBER))["format"] != FORMAT:
                    raise InvalidInput(f"{path} is from a newer Memsea. Upgrade this one.")
                with packed.open(DATABASE_MEMBER) as source, snapshot.open("wb") as target:
                    shutil.copyfileobj(source, target)
            _check_database(snapshot)
        except OSError as error:
            raise InvalidInput(f"{path} cannot be unpacked: {error.strerror or error}") from None
        except (
            *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
            *(KeyError, TypeError, ValueError, sqlite3.Error),
        ) as error:
            raise InvalidInput(f"{path} is damaged, or is not a Memsea backup: {error}") from None
        with _database_alias(snapshot) as alias:
            yield alias


def _automatic_folder() -> Path:
    make_private_folder(folder := settings.MEMSEA_HOME / "backups")
    return folder


def _is_backup(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as packed:
        return MANIFEST_MEMBER in packed.namelist()


def _take_snapshot(path: Path) -> None:
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(path)) as copy:
            connection.connection.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")
    else:
        with _database_alias(path) as alias:
            table_copy.copy_from_mysql(alias)


def _check_database(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        if (verdict := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)
        if orphan := database.execute("PRAGMA foreign_key_check").fetchone():
            raise sqlite3.DatabaseError(f"a row of {orphan[0]} refers to one that is missing")
        database.execute("SELECT count(*) FROM django_migrations")


@contextmanager
def _database_alias(path: Path) -> Iterator[str]:
    # A scratch file needs no durability.
    options = {"init_command": "PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY"}
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    alias = str(path)  # a restore has one backup open while it writes another
    connections.settings[alias] = connections.configure_settings({"default": database})["default"]
    try:
        yield alias
    finally:
        connections[alias].close()
        del connections[alias], connections.settings[alias]
