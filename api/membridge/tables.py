"""Reads MemBridge's MySQL tables, a page at a time, from one read-only snapshot."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import dj_database_url

from memsea.core.errors import InvalidInput, Unavailable

PAGE_ROWS = 200


class Operation(NamedTuple):
    agent: str
    id: str
    request_hash: str
    result: str


class Row(NamedTuple):
    id: str
    version: int
    deleted: int
    updated_at: int
    payload: str
    operations: list[Operation]


class Page(NamedTuple):
    namespace: str
    project: str
    rows: list[Row]


def read_pages(url: str) -> Iterator[Page]:
    """Yields every record. No error message holds the URL, which has the password."""
    try:
        import MySQLdb
    except ImportError:
        raise Unavailable('Reading MySQL needs its driver: pip install ".[mysql]".') from None
    try:
        with closing(MySQLdb.connect(**_connection_options(url))) as connection:
            yield from _pages(connection.cursor())
    except MySQLdb.Error as error:
        raise Unavailable(f"Cannot read MemBridge's database: {error.args[-1]}") from None


def _connection_options(url: str) -> dict[str, Any]:
    try:
        parts = dj_database_url.parse(url) if url.startswith("mysql://") else {}
    except ValueError:
        parts = {}
    if not (parts.get("NAME") and parts.get("HOST")) or "@" in parts["NAME"]:
        raise InvalidInput(
            "MemBridge's database must look like mysql://USER:PASSWORD@HOST:3306/NAME, "
            "with special characters percent-encoded."
        )
    options = parts.get("OPTIONS", {})
    if options.keys() - {"ssl", "ssl_mode", "charset"} or isinstance(options.get("ssl"), str):
        raise InvalidInput("The database's URL takes only ssl-ca=FILE and ssl_mode=MODE after '?'.")
    return options | {
        "host": parts["HOST"],
        "port": parts["PORT"] or 3306,
        "user": parts["USER"],
        "password": parts["PASSWORD"],
        "database": parts["NAME"],
        "charset": "utf8mb4",
        "connect_timeout": 10,
    }


def _pages(cursor: Any) -> Iterator[Page]:
    def rows(sql: str, *parameters: Any) -> list[Any]:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())

    rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    rows("START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT")
    projects = defaultdict(list)
    for namespace, project in rows("SELECT DISTINCT namespace, project FROM mb_memories"):
        projects[namespace].append(project)

    for namespace, names in projects.items():
        # No index leads from a record to its operations, so their keys are read once.
        keys = defaultdict(list)
        for project, memory_id, *key in rows(
            "SELECT project, memory_id, agent, id FROM mb_operations WHERE namespace = %s",
            namespace,
        ):
            keys[project, memory_id].append(tuple(key))
        for project in names:
            last_id = ""
            while page := rows(
                "SELECT id, version, deleted, updated_at, payload FROM mb_memories "
                "WHERE namespace = %s AND project = %s AND id > %s ORDER BY id LIMIT %s",
                *(namespace, project, last_id, PAGE_ROWS),
            ):
                last_id = page[-1][0]
                wanted = [(namespace, *key) for row in page for key in keys[project, row[0]]]
                operations = defaultdict(list)
                for memory_id, *columns in wanted and rows(
                    "SELECT memory_id, agent, id, request_hash, result FROM mb_operations "
                    f"WHERE (namespace, agent, id) IN ({', '.join(['%s'] * len(wanted))})",
                    *wanted,
                ):
                    operations[memory_id].append(Operation(*columns))
                found = [Row._make([*row, operations[row[0]]]) for row in page]
                yield Page(namespace, project, found)
