"""The base class of the server's commands, which migrates the database first."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from infra import temp_dirs
from infra.backup_file import write_automatic_backup
from infra.db.sqlite import truncate_wal
from infra.db.table_copy import applied_migrations
from memsea.core.errors import MemseaError

MYSQL_TLS_FAILED = 2026


class ServerCommand(BaseCommand):
    """Runs on an up-to-date database, and reports refusals without a traceback."""

    needs_current_schema = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback"),
        *("--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if temp_dirs.remove_abandoned():
                truncate_wal()  # a killed restore leaves the backup's pages there too
            if self.needs_current_schema:
                _connect()
                migrate_if_needed()
            return super().execute(*args, **options)
        except MemseaError as error:
            raise CommandError(error.message) from None
        except OperationalError as error:
            raise CommandError(f"The database is unavailable: {error}") from None


def _connect() -> None:
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        if error.args[:1] == (MYSQL_TLS_FAILED,):
            fix = (
                "Check the server's certificate, and MEMSEA_DATABASE_URL's host and ssl-ca. "
                "On a network that you trust, ?ssl-mode=DISABLED connects without encryption"
            )
        elif connection.vendor == "mysql":
            fix = "Check that MySQL is running, and MEMSEA_DATABASE_URL's host, user and database"
        else:
            fix = f"Check {connection.settings_dict['NAME']}, its folder's permissions and the disk"
        raise CommandError(f"The database is unavailable: {error}. {fix}.") from None


def migrate_if_needed() -> None:
    if not _needs_migration():
        return
    with setup_lock():
        if _needs_migration():  # another process may have done it meanwhile
            if has_users():
                path = write_automatic_backup("upgrade")
                print(f"Upgrading the database. Its backup is {path}.", file=sys.stderr)
            call_command("migrate", verbosity=0, skip_checks=True)


def has_users() -> bool:
    """Whether anyone has set the database up, whichever release did."""
    is_there = User._meta.db_table in connection.introspection.table_names()
    return is_there and User.objects.exists()


def _needs_migration() -> bool:
    loader = MigrationLoader(connection)
    return not applied_migrations(loader).issuperset(loader.graph.nodes)


@contextmanager
def setup_lock() -> Iterator[None]:
    """Locks out other processes, since servers, workers and commands may all start at once."""
    if connection.vendor != "mysql":
        with FileLock(settings.MEMSEA_HOME / "setup.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT GET_LOCK(DATABASE(), -1)")
        try:
            yield
        finally:
            cursor.execute("SELECT RELEASE_LOCK(DATABASE())")
