import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext

from memory.models import Facet, Store
from memory.queries.filters import filter_cards, newest_cards

FILTERS = [
    *("", "tag=a", "tag=b", "tags=a,b", "tag=gone", "tag=absent", "tag=a&thread=t", "thread=t"),
    *("kind=decision", "kind=message", "kind=message&kind=fact", "kind=fact&kind=decision"),
    *("pinned=true", "pinned=false", "expired=true", "author=nobody", "via=api"),
    *("state=archived", "state=any", "state=any&tag=a", "state=archived&kind=message"),
]


@pytest.fixture
def store(agent, teammate):
    agent.add("one", tags=["a"], thread="t", pinned=True, occurred_at="2020-01-01")
    teammate.add("two", tags=["a", "b"], kind="decision", occurred_at="2020-01-01")
    agent.add("three", kind="message", tags=["a"])
    agent.add("four", expires_at="2001-01-01")
    edited = agent.add("five", tags=["gone"])
    teammate.edit(edited, tags=["a"], kind="decision", occurred_at="2019-01-01")
    for kind in ("fact", "message"):
        card = agent.add("six", kind=kind, tags=["a"])
        agent.ok("POST", f"cards/{card['id']}/archive/", {"expected_version": 1})
    agent.forget(agent.add("seven", tags=["a"]))
    return Store.objects.get()


def test_facets_change_neither_what_a_list_holds_nor_its_order(store):
    author = filter_cards(store, QueryDict("tag=b")).get().current.author
    for text in [*FILTERS, f"author={author}"]:
        parameters = QueryDict(text)
        expected = list(filter_cards(store, parameters).order_by("-occurred_at", "-pk"))
        assert newest_cards(store, parameters, limit=40) == expected, text
        for position, card in enumerate(expected, 1):
            later = newest_cards(store, parameters, limit=40, after=card)
            assert later == expected[position:], text


@pytest.mark.skipif(connection.vendor != "sqlite", reason="reads SQLite's plans")
def test_no_filter_makes_a_list_sort_or_walk_every_card(store):
    for text in set(FILTERS) - {"state=any", "kind=message&kind=fact"}:
        with CaptureQueriesContext(connection) as queries:
            newest_cards(store, QueryDict(text), limit=40)
        with connection.cursor() as cursor:
            plan = str(cursor.execute(f"EXPLAIN QUERY PLAN {queries[-1]['sql']}").fetchall())
        assert "card_by_time" not in plan, text
        assert "ORDER BY" not in plan, text


def test_a_forgotten_card_has_no_facets(agent):
    agent.forget(agent.add("words", tags=["a"]))
    assert not Facet.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_an_older_database_gains_its_facets(agent, store):
    old = agent.add("eight", tags=["运维"])
    agent.add("nine", supersedes=[{"id": old["id"], "version": 1}])
    facets = Facet.objects.values_list("store", "digest", "occurred_at", "card")
    written = sorted(facets.all())
    MigrationExecutor(connection).migrate([("memory", "0002_usage")])
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    assert sorted(facets.all()) == written
