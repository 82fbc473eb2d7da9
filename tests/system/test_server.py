import http.client
import os
import re
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from benchmarks.servers import Caller, Deployment, wait_for
from memsea.client.transport.api import project_path
from memsea.core.cards import MAX_BODY_BYTES
from tests.agents import texts
from tests.system.conftest import deployment_in

QUESTION = {"query": "How is the orders database backed up?"}
ANSWER = "每晚用rsync备份订单库"


def at_once(server, token, requests):
    start = threading.Barrier(len(requests))

    def send(request):
        caller = Caller(server.url, token)
        caller.connection.connect()
        start.wait()
        return caller.send(*request[:3], **(request[3:] or [{}])[0])

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(send, requests))


def test_one_agents_chinese_card_answers_anothers_english_question(server, caller, project):
    for text in ANSWER, "团队周五不发布新版本", "会议室在三楼":
        caller.call(project, "cards", {"text": text})
    caller.wait_until_embedded(project)
    reader = Caller(server.url, server.token("gemini", "--access", "ro", "--project", project))
    best = reader.call(project, "search", QUESTION)["results"][0]
    assert (best["text"], best["author"]) == (ANSWER, "codex")
    assert "orders" not in server.logs() and "订单" not in server.logs()


def test_twenty_edits_of_one_version_have_one_winner(server, token, caller, project):
    caller.call(project, "cards", {"id": "c", "text": "start"})
    path = project_path(project, "cards", "c")
    edits = [("PATCH", path, {"expected_version": 1, "text": f"edit {n}"}) for n in range(20)]
    replies = at_once(server, token, edits)
    assert sorted(reply.status for reply in replies) == [200] + [409] * 19
    winner = next(reply.body["text"] for reply in replies if reply.status == 200)
    assert texts(caller.send("GET", f"{path}revisions/").body["results"]) == [winner, "start"]


def test_racing_first_writes_make_one_project_and_one_card_each(server, token, caller, project):
    path = project_path(project, "cards")
    equal = [("POST", path, {"text": "equal"})] * 10
    keyed = [("POST", path, {"text": "keyed", "thread": "t"}, {"Idempotency-Key": "k"})] * 10
    replies = at_once(server, token, equal + keyed)
    assert sorted(reply.status for reply in replies) == [200] * 9 + [201] * 11
    assert sorted(texts(caller.call(project, "cards")["results"])) == ["equal", "keyed"]


def test_a_second_process_reads_every_acknowledged_write(server, token, caller, project):
    second = Deployment(server.home / "second", **server.environment | {"MEMSEA_MODEL": "off"})
    second.environment["MEMSEA_HOME"] = str(second.home)
    second.environment.setdefault("MEMSEA_DATABASE_URL", f"sqlite:///{server.home}/memsea.sqlite3")
    try:
        other = Caller(second.start_server(), token)
        for word in "alpha", "bravo", "charlie":
            caller.call(project, "cards", {"text": word})
            assert texts(other.call(project, "search", {"query": word})["results"]) == [word]
    finally:
        second.stop()


@pytest.mark.parametrize("chunked", [False, True])
def test_bodies_are_limited_with_or_without_a_length(server, token, project, chunked):
    def post(body):
        connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
        headers = {"Authorization": f"Bearer {token}", "Connection": "close"}
        path = project_path(project, "cards")
        connection.request("POST", path, iter([body]) if chunked else body, headers)
        return connection.getresponse()

    assert post(b'{"text": "x"}'.ljust(MAX_BODY_BYTES)).status == 201
    refusal = post(b'{"text": "x"}'.ljust(MAX_BODY_BYTES * 2))
    assert refusal.status == 413 and b"too_large" in refusal.read()


def test_the_first_start_sets_up_and_a_restart_loses_nothing(tmp_path, default_model):
    with deployment_in(tmp_path, MEMSEA_MODEL="off") as deployment, deployment:
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        page = browser.open(re.search(r"Sign in: (\S+)", deployment.logs())[1])
        assert page.url.endswith("/n/default/p/personal/")
        assert browser.open(f"{deployment.url}/static/memsea/admin.css").status == 200
        assert deployment.run("add", ANSWER, "--project", "kiln").returncode == 0
        if os.name == "posix":
            state = [path for path in tmp_path.iterdir() if path.suffix != ".log"]
            assert {path.stat().st_mode & 0o077 for path in state} == {0}

        for process in deployment.processes:
            process.kill()
        deployment.stop()
        del deployment.environment["MEMSEA_MODEL"]
        deployment.url = ""
        deployment.start()
        question = "search", QUESTION["query"], "--project", "kiln"
        assert wait_for(lambda: ANSWER in deployment.run(*question).stdout, 60)
        assert set(deployment.stop()) == {0}


def test_cards_wait_for_a_worker_and_the_limit_is_shared(tmp_path, default_model):
    with deployment_in(tmp_path, team=True, MEMSEA_RATE_LIMIT="1000") as deployment:
        try:
            urls = [deployment.start_server(), deployment.start_server()]
            caller = Caller(urls[0], deployment.token("codex"))
            caller.call("kiln", "cards", {"text": ANSWER})
            assert texts(caller.call("kiln", "search", {"query": "备份"})["results"]) == [ANSWER]

            busy_token = deployment.token("busy")
            callers = [Caller(url, busy_token) for url in urls]
            statuses = [callers[n % 2].send("GET", "/api/v1/me/").status for n in range(1002)]
            assert statuses.count(429) == 2

            assert caller.call("kiln", "stats")["embedding_backlog"] == 1
            deployment.spawn("worker")
            caller.wait_until_embedded("kiln")
            assert texts(caller.call("kiln", "search", QUESTION)["results"]) == [ANSWER]
        finally:
            deployment.stop()


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("MEMSEA_RATE_LIMIT", "lots"),
        ("MEMSEA_DATABASE_URL", "postgres://db/memsea"),
        ("MEMSEA_REDIS_URL", "localhost:6379"),
    ],
)
def test_a_bad_setting_stops_start_up_with_its_name(tmp_path, variable, value):
    done = Deployment(tmp_path, **{variable: value}).run("serve", "--port", "0")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert variable in done.stderr


def test_a_busy_port_is_reported(server):
    done = server.run("serve", "--port", str(urlsplit(server.url).port))
    assert done.returncode == 1 and "Try --port" in done.stderr


def test_a_new_database_gets_its_own_local_token(tmp_path):
    for name in "first", "second":
        database = f"sqlite:///{tmp_path / name}.sqlite3"
        with Deployment(tmp_path, MEMSEA_MODEL="off", MEMSEA_DATABASE_URL=database) as deployment:
            assert "synced" in deployment.run("add", name, "--json").stdout
