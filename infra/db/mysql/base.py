"""Django's MySQL backend, with tables that do not depend on the server's defaults."""

from typing import Any

from django.db import NotSupportedError
from django.db.backends.mysql import base, schema

from infra.db import watchdog
from infra.db.mysql.tls import connect_encrypted

# The first with the collation below.
OLDEST_VERSION = (8, 0, 17)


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

    def get_new_connection(self, conn_params: Any) -> Any:
        watchdog.raise_if_unresponsive()
        opened = self.get_unwatched_connection(conn_params)
        opened.watched_socket = watchdog.watch_socket(opened.fileno())
        return opened

    def get_unwatched_connection(self, conn_params: Any) -> Any:
        if conn_params.get("ssl_mode") == "REQUIRED":  # the libraries enforce the stricter modes
            return connect_encrypted(super().get_new_connection, conn_params)
        return super().get_new_connection(conn_params)

    def _close(self) -> None:
        with self.connection.watched_socket:
            super()._close()  # type: ignore[misc]

    def check_database_version_supported(self) -> None:
        if self.mysql_is_mariadb or self.mysql_version < OLDEST_VERSION:
            raise NotSupportedError(
                f"Memsea needs MySQL {'.'.join(map(str, OLDEST_VERSION))} or later, "
                f"and this is {self.display_name} {self.mysql_server_info}"
            )
