"""What the server's commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from memsea.core.errors import MemseaError


class ServerCommand(BaseCommand):
    """Runs on an up-to-date database, and reports refusals without a traceback."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback"),
        *("--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            migrate_if_needed()
            return super().execute(*args, **options)
        except MemseaError as error:
            raise CommandError(error.message) from None
        except OperationalError as error:
            raise CommandError(f"The database is unavailable: {error}") from None


def migrate_if_needed() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with one_process_at_a_time():
            call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def one_process_at_a_time() -> Iterator[None]:
    """For set-up that servers, workers and commands may all start at the same moment."""
    if connection.vendor != "mysql":
        with FileLock(settings.MEMSEA_HOME / "setup.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT GET_LOCK(MD5(DATABASE()), -1)")
        try:
            yield
        finally:
            cursor.execute("SELECT RELEASE_LOCK(MD5(DATABASE()))")
