"""Real services for tests: a missing one skips the test, or fails it where all must be present."""

import os

import pytest

from benchmarks.mysql import scratch_database


def missing(reason):
    (pytest.fail if os.environ.get("MEMSEA_TEST_REQUIRE_SERVICES") else pytest.skip)(reason)


def service_url(name):
    variable = f"MEMSEA_TEST_{name.upper()}_URL"
    return os.environ.get(variable) or missing(f"needs {name}: set {variable}")


def scratch_mysql_database():
    return scratch_database(service_url("MySQL"))
