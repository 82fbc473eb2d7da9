"""Kills and freezes real processes under load. MEMSEA_TEST_FAULTS=long does so longer and again."""

import sqlite3
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest
from django.conf import settings

from benchmarks.servers import Caller, Deployment, wait_for
from tests.system.mixed_load import IS_LONG, NO_ANSWER, WORDS, Load
from tests.system.own_services import PASSWORD, OwnMySQL, OwnRedis

pytestmark = [
    pytest.mark.skipif(settings.TEAM, reason="it starts its own services, so once is enough"),
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits"),
]

ROUNDS, FAULT_SECONDS = (3, 8) if IS_LONG else (1, 0)
# Far above the usual, so that only a wait for the database fails it, and not a busy machine.
QUICK_SECONDS = 8


class Web:
    def __init__(self, deployment):
        self.deployment, self.url = deployment, ""
        self.start()

    def start(self):
        self.url = self.deployment.start_server(urlsplit(self.url).port or 0)
        self.process = self.deployment.processes[-1]

    def status(self, path):
        return Caller(self.url).send("GET", path).status


@contextmanager
def stopped_at_the_end(deployment):
    try:
        yield deployment
    finally:
        for process in list(deployment.processes):
            kill(deployment, process)


def kill(deployment, process):
    process.kill()
    process.wait()
    deployment.processes.remove(process)


def check_logs(deployment, token):
    logs = deployment.logs()
    assert not [private for private in [token, PASSWORD, *WORDS] if private in logs]
    assert "A request failed" not in logs and "raised unexpected" not in logs


def test_a_team_survives_the_loss_of_each_process(tmp_path, default_model):
    with OwnRedis(tmp_path) as redis, OwnMySQL(tmp_path) as mysql:
        addresses = {"MEMSEA_DATABASE_URL": mysql.url, "MEMSEA_REDIS_URL": redis.url}
        # High, but not off: counting is the one use of Redis in every request.
        team = Deployment(tmp_path / "home", MEMSEA_RATE_LIMIT="1000000", **addresses)
        with stopped_at_the_end(team):
            worker, _ = team.spawn("worker")
            team.spawn("beat")
            webs, token = [Web(team), Web(team)], team.token("codex")
            with Load([web.url for web in webs], token) as load:
                for _ in range(ROUNDS):
                    load.expect_progress(FAULT_SECONDS)
                    kill(team, worker)
                    load.expect_progress(FAULT_SECONDS)
                    worker, _ = team.spawn("worker")
                    for web in webs:
                        kill(team, web.process)
                        load.expect_progress(FAULT_SECONDS)
                        web.start()
                    for fault in redis.killed, redis.frozen:
                        with fault():
                            expect_service_as_usual(load, webs)
                    for fault in mysql.killed, mysql.frozen:
                        with fault():
                            expect_quick_refusals(load, webs)
                        wait_for(lambda: {web.status("/readyz") for web in webs} == {200}, 30)
                        load.expect_progress()
            load.check_every_server()
            print(load.summary())

            assert [process.poll() for process in team.processes] == [None] * 4
            with mysql.frozen(), redis.frozen():
                assert team.stop() == [0] * 4
            if IS_LONG:
                for command in "worker", "beat":
                    team.spawn(command)
                Web(team)
                wait_for(lambda: team.logs().count("has started") == ROUNDS + 4, 60)
                with mysql.killed(), redis.killed():
                    assert team.stop() == [0] * 3
            check_logs(team, token)


def expect_service_as_usual(load, webs):
    attempts = load.expect_progress(FAULT_SECONDS)
    assert 503 not in {each.status for each in attempts}
    assert max(each.seconds for each in attempts) < QUICK_SECONDS
    assert {web.status("/readyz") for web in webs} == {200}


def expect_quick_refusals(load, webs):
    attempts = load.watch(lambda own: sum(each.status == 503 for each in own) > 2, FAULT_SECONDS)
    # A connection that was kept from before a web process's restart fails once.
    assert {each.status for each in attempts} - {NO_ANSWER} == {503}
    assert max(each.seconds for client in load.clients for each in client.attempts[-20:]) < (
        QUICK_SECONDS
    )
    for web in webs:
        wait_for(lambda web=web: web.status("/readyz") == 503, QUICK_SECONDS)
        assert web.status("/healthz") == 200


def test_sqlite_survives_being_killed_and_a_full_disk(tmp_path, default_model):
    with stopped_at_the_end(Deployment(tmp_path)) as alone:
        web, token = Web(alone), alone.token("codex")
        with Load([web.url], token) as load:
            for _ in range(ROUNDS):
                load.expect_progress(FAULT_SECONDS)
                kill(alone, web.process)
                web.start()
                load.expect_progress()
                with full_disk(web.process):
                    refused = load.watch(lambda own: own and own[-1].status == 503, FAULT_SECONDS)
                    assert all(each.is_write for each in refused if each.status == 503)
                    reader = Caller(web.url, token)
                    assert reader.call("kiln", "search", {"query": WORDS[0]})["results"]
            load.expect_progress()
        load.check_every_server()
        print(load.summary())
        assert alone.stop() == [0]
    with closing(sqlite3.connect(tmp_path / "memsea.sqlite3")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert "SQLITE_IOERR" in alone.logs()
    check_logs(alone, token)


@contextmanager
def full_disk(process):
    """No file can be written past its first 32 KB, which leaves room for the log."""
    import resource

    _, hard = usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (32 * 1024, hard))
    yield
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)
