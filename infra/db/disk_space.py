"""Tells whether the database's disk is full."""

import threading
from contextlib import closing
from pathlib import Path
from typing import Any

from django.db import connection

from infra.db.watchdog import short_timeouts
from memsea import disk
from memsea.core.errors import Unavailable

_MYSQL_FULL = (1021, 1114)  # the disk, or a table on it

# MySQL's disk is out of sight, so it is tried only after it has refused a write.
_mysql_refused = threading.Event()


def full_error() -> Unavailable:
    message = "The database's disk is full, so nothing can be saved until there is room."
    return Unavailable(message, details={"cause": disk.DISK_FULL})


def check_failure(error: BaseException) -> bool:
    """Whether a full disk caused this database error. On MySQL, it also makes `is_full` probe."""
    if connection.vendor == "sqlite":
        return getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_FULL" or is_full()
    if is_caused := _is_disk_full_error(error):
        _mysql_refused.set()
    return is_caused


def is_full() -> bool:
    if connection.vendor == "sqlite":
        return disk.is_full(Path(connection.settings_dict["NAME"]).resolve().parent)
    if _mysql_refused.is_set() and not _mysql_is_full():
        _mysql_refused.clear()
    return _mysql_refused.is_set()


def _mysql_is_full() -> bool:
    """Probes with a temporary table on a new connection, which needs new space and frees it."""
    backend: Any = connection
    try:
        with closing(backend.get_unwatched_connection(short_timeouts())) as own:
            own.query(f"CREATE TEMPORARY TABLE probe SELECT REPEAT('x', {disk.NEEDED_BYTES}) AS x")
    except backend.Database.Error as error:
        return _is_disk_full_error(error)
    return False


def _is_disk_full_error(error: BaseException) -> bool:
    return bool(error.args) and error.args[0] in _MYSQL_FULL
