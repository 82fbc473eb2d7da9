"""Django's MySQL backend, with tables that do not depend on the server's defaults."""

from django.db.backends.mysql import base, schema


class DatabaseSchemaEditor(schema.DatabaseSchemaEditor):
    # This collation compares exactly: case, accents and trailing spaces all count, as in SQLite.
    sql_create_table = (
        "CREATE TABLE %(table)s (%(definition)s) "
        "ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin"
    )


class DatabaseWrapper(base.DatabaseWrapper):
    SchemaEditorClass = DatabaseSchemaEditor
    operators = base.DatabaseWrapper.operators | dict.fromkeys(
        ["iexact", "icontains", "istartswith", "iendswith"], "LIKE %s COLLATE utf8mb4_0900_as_ci"
    )
