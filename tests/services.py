"""Real services for tests: a missing one skips the test, or fails it where all must be present."""

import os
import uuid
from contextlib import closing, contextmanager
from urllib.parse import unquote, urlsplit

import pytest


def missing(reason):
    (pytest.fail if os.environ.get("MEMSEA_TEST_REQUIRE_SERVICES") else pytest.skip)(reason)


def service_url(name):
    variable = f"MEMSEA_TEST_{name.upper()}_URL"
    return os.environ.get(variable) or missing(f"needs {name}: set {variable}")


@contextmanager
def scratch_mysql_database():
    url = service_url("MySQL")
    import MySQLdb

    server, name = urlsplit(url), f"memsea_{uuid.uuid4().hex}"
    login = {"user": server.username, "password": unquote(server.password or "")}
    with closing(MySQLdb.connect(host=server.hostname, port=server.port, **login)) as connection:
        connection.query(f"CREATE DATABASE {name}")
        try:
            yield f"{url}/{name}"
        finally:
            connection.query(f"DROP DATABASE {name}")
