"""Databases on a throwaway MySQL server, for benchmarks and tests."""

import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit


def connect(url: str) -> Any:
    import MySQLdb

    server = urlsplit(url)
    return MySQLdb.connect(
        host=server.hostname,
        port=server.port,
        user=server.username,
        password=unquote(server.password or ""),
        database=server.path.lstrip("/"),
        charset="utf8mb4",
    )


@contextmanager
def scratch_database(server_url: str) -> Iterator[str]:
    name = f"memsea_{uuid.uuid4().hex}"
    with closing(connect(server_url)) as connection:
        connection.query(f"CREATE DATABASE {name}")
        try:
            yield f"{server_url}/{name}"
        finally:
            connection.query(f"DROP DATABASE {name}")
