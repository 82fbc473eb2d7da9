"""Real processes: SQLite alone, or MySQL, Redis and a worker under MEMSEA_TEST_DEPLOYMENT=team."""

from contextlib import contextmanager

import pytest
from django.conf import settings

from benchmarks.servers import Caller, Deployment
from tests.services import scratch_mysql_database, scratch_redis_database


@contextmanager
def deployment_in(home, *, team=None, **variables):
    """Not yet started."""
    if not (settings.TEAM if team is None else team):
        yield Deployment(home, **variables)
        return
    with scratch_mysql_database() as database_url, scratch_redis_database() as redis_url:
        shared = {"MEMSEA_DATABASE_URL": database_url, "MEMSEA_REDIS_URL": redis_url}
        yield Deployment(home, **shared | variables)


@pytest.fixture(scope="package")
def server(tmp_path_factory, default_model):
    with deployment_in(tmp_path_factory.mktemp("home")) as deployment, deployment:
        yield deployment


@pytest.fixture(scope="package")
def token(server):
    return server.token("codex")


@pytest.fixture
def caller(server, token):
    return Caller(server.url, token)


@pytest.fixture
def project(request):
    """A project of the test's own."""
    return f"p{abs(hash(request.node.nodeid))}"
