"""Copies every row from one database to another, of the same kind or not."""

from collections.abc import Iterable
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from infra.db.paging import pages
from infra.db.prepared import columns_of, insert_statement
from memsea.core.errors import InvalidInput

ROWS_PER_READ = 1000


def copy_from_mysql(target: str) -> None:
    """Copies the default database with the schema that it has, which may await an upgrade."""
    applied = applied_migrations(MigrationLoader(connection))
    executor = MigrationExecutor(connections[target])
    # Each app's migrations are numbered in a line, so the last of each is its highest.
    leaves = list(dict(sorted(applied)).items())
    models = executor.migrate(leaves).apps.get_models(include_auto_created=True)
    with connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    with transaction.atomic(), transaction.atomic(using=target):
        copy_rows(models, DEFAULT_DB_ALIAS, target)


def upgrade(alias: str) -> None:
    executor = MigrationExecutor(connections[alias])
    applied_migrations(executor.loader)
    executor.migrate(executor.loader.graph.leaf_nodes())


def applied_migrations(loader: MigrationLoader) -> set[tuple[str, str]]:
    """The applied migrations. Refuses a later release's database, which this one could damage."""
    applied = set(loader.applied_migrations)
    if unknown := applied.difference(loader.graph.nodes):
        app, name = max(unknown)
        raise InvalidInput(f"The data is from a newer Memsea ({app}.{name}). Upgrade this one.")
    return applied


def copy_rows(models: Iterable[Any], source: str, target: str) -> None:
    """Replaces the target's rows. Call it in a transaction that checks no foreign key early."""
    database = connections[target]
    quote = database.ops.quote_name
    for model in models:
        table, fields = quote(model._meta.db_table), model._meta.concrete_fields
        # Not `bulk_create`, which would stamp rows with the present time.
        insert = insert_statement(model, fields, target)
        originals = model._base_manager.using(source)
        with database.cursor() as cursor:
            cursor.execute(f"DELETE FROM {table}")
            for page in pages(originals, "pk", *columns_of(model), size=ROWS_PER_READ):
                rows = [
                    [
                        field.get_db_prep_save(value, database)
                        for field, value in zip(fields, row[1:], strict=True)
                    ]
                    for row in page
                ]
                cursor.executemany(insert, rows)
        if originals.count() != model._base_manager.using(target).count():
            raise InvalidInput(f"Not every row of {model._meta.db_table} was copied.")
