"""Real services for tests: a missing one skips the test, or fails it where all must be present."""

import os
from contextlib import contextmanager

import pytest
from redis import Redis

from benchmarks.mysql import scratch_database

# Each of xdist's workers takes its share of Redis's 16 databases, and keeps the first for itself.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_WORKERS = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
_own_redis_database, *_free_redis_databases = range(_WORKER % _WORKERS, 16, _WORKERS)


def missing(reason):
    (pytest.fail if os.environ.get("MEMSEA_TEST_REQUIRE_SERVICES") else pytest.skip)(reason)


def service_url(name):
    variable = f"MEMSEA_TEST_{name.upper()}_URL"
    return os.environ.get(variable) or missing(f"needs {name}: set {variable}")


def scratch_mysql_database():
    return scratch_database(service_url("MySQL"))


def own_redis_url():
    """For the code that runs inside this process."""
    return f"{service_url('Redis')}/{_own_redis_database}"


@contextmanager
def scratch_redis_database():
    server_url, number = service_url("Redis"), _free_redis_databases.pop(0)
    try:
        Redis.from_url(f"{server_url}/{number}").flushdb()
        yield f"{server_url}/{number}"
    finally:
        _free_redis_databases.append(number)
