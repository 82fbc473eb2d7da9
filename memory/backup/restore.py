"""Replaces the database's contents with a backup's, in one transaction."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.management.sql import emit_post_migrate_signal
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction

from accounts.models import Invitation, LoginLink, Namespace, PasswordReset
from infra.db import table_copy
from memory.backup.forgets import Forgets
from memory.backup.revocations import Revocations
from memory.models import Store, new_epoch
from memory.services import erasure


def restore(backup: str, *, save_present: Callable[[], None]) -> int:
    """Restore from a database alias. Returns how many of its cards had been forgotten since."""
    table_copy.upgrade(backup)
    try:
        forgotten = _replace_rows(backup, save_present)
    finally:  # even a rollback leaves the backup's pages there
        erasure.purge_wal()
    emit_post_migrate_signal(0, False, DEFAULT_DB_ALIAS)  # the permissions of newer tables
    return forgotten


def _replace_rows(backup: str, save_present: Callable[[], None]) -> int:
    with connection.constraint_checks_disabled(), transaction.atomic():
        # No write or forget may land between being saved or looked for, and being replaced.
        for locked in Store, Namespace:
            list(locked.objects.select_for_update().values_list("pk"))
        _on_another_connection(save_present)
        forgets, revocations = Forgets(backup), Revocations()
        models = apps.get_models(include_auto_created=True)
        table_copy.copy_rows(models, backup, DEFAULT_DB_ALIAS)
        # Whether these have been used or ended since, the backup cannot tell.
        for model in Session, LoginLink, Invitation, PasswordReset:
            model.objects.all().delete()
        revocations.apply()
        forgotten = forgets.apply()
        # Cursors and indexes of the old history must not be taken for this one's.
        for pk in list(Store.objects.values_list("pk", flat=True)):
            Store.objects.filter(pk=pk).update(epoch=new_epoch())
    return forgotten


def _on_another_connection(work: Callable[[], None]) -> None:
    """Run `work` on another thread's connection: no snapshot can be taken inside a write."""
    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(work).result()
        finally:
            thread.submit(connections.close_all)
