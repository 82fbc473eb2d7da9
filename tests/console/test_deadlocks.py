"""A write that MySQL rolls back to end a real deadlock is tried again, and lands once."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from django.conf import settings
from django.db import connection

from benchmarks.mysql import connect
from benchmarks.servers import wait_for
from memory.models import Store
from tests.console.conftest import KILN
from tests.membridge import Bridge
from tests.memsea.mcp.callers import McpCaller
from tests.services import service_url

pytestmark = [
    pytest.mark.skipif(not settings.TEAM, reason="SQLite has one writer, and so no deadlocks"),
    pytest.mark.django_db(transaction=True),
]

TEXT = "The kiln fires on Tuesdays"
WAITING = (
    "SELECT 1 FROM information_schema.innodb_trx JOIN information_schema.processlist"
    " ON trx_mysql_thread_id = id WHERE trx_state = 'LOCK WAIT' AND db = DATABASE()"
)


@contextmanager
def one_deadlock():
    """Another program holds the revisions, and asks for the projects once a write waits for it."""
    url = f"{service_url('MySQL')}/{connection.settings_dict['NAME']}"
    with closing(connect(url)) as other, ThreadPoolExecutor(1) as thread:
        cursor = other.cursor()
        # MySQL rolls back the transaction that has changed fewer rows.
        cursor.executemany("INSERT INTO auth_group (name) VALUES (%s)", [[n] for n in range(500)])
        cursor.execute("SELECT id FROM memory_revision FORCE INDEX (PRIMARY) FOR UPDATE")

        def close_the_circle():
            try:
                wait_for(lambda: cursor.execute(WAITING), 30, pause=0.2)
                cursor.execute("SELECT * FROM memory_store FOR UPDATE")
            finally:
                other.rollback()

        closing_it = thread.submit(close_the_circle)
        yield
        closing_it.result()


@pytest.fixture(autouse=True)
def old(agent):
    return agent.add("The kiln is new", id="old")


def add_in_the_admin(agent, owner):
    form = {"project": Store.objects.get().pk, "text": TEXT, "kind": "fact"}
    assert owner.post("/admin/memory/card/add/", form).status_code == 302


CREATES = {
    "rest": lambda agent, _: agent.add(TEXT),
    "bulk": lambda agent, _: agent.ok("POST", "bulk/", {"cards": [{"text": TEXT}]}),
    "mcp": lambda agent, _: McpCaller(agent, "/mcp?project=kiln").ok("remember", body=TEXT),
    "membridge": lambda agent, _: Bridge(agent.token).add(body=TEXT),
    "console": lambda _, owner: owner.post(f"{KILN}new/", {"text": TEXT, "kind": "fact"}),
    "admin": add_in_the_admin,
}


@pytest.mark.parametrize("interface", CREATES)
def test_a_new_card(agent, owner, interface):
    with one_deadlock():
        CREATES[interface](agent, owner)
    assert sorted(agent.listed()) == [TEXT, "The kiln is new"]


def test_an_edit_and_a_forget(agent, old):
    with one_deadlock():
        edited = agent.edit(old, text=TEXT)
    assert edited["version"] == 2
    with one_deadlock():
        agent.forget(edited)
    assert agent.listed() == []


def test_an_import_counts_its_cards_once(agent):
    with one_deadlock():
        summary = agent.ok("POST", "import/", {"id": "new", "text": TEXT})
    assert (summary["created"], summary["unchanged"]) == (1, 0)
    assert sorted(agent.listed()) == [TEXT, "The kiln is new"]


def test_a_move_between_two_projects(agent, owner):
    agent.add(TEXT, project="ferry")
    with one_deadlock():
        owner.post(f"{KILN}act/", {"action": "move", "target": "ferry", "card": "old@1"})
    assert agent.listed() == []
    assert sorted(agent.listed(project="ferry")) == [TEXT, "The kiln is new"]
