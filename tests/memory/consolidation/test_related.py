import threading

import pytest

from memory.models import Store
from memory.search.index import registry
from tests.consolidating import consolidate


def related(agent, text, **fields):
    card = agent.add(text, **fields)
    results = agent.ok("GET", f"cards/{card['id']}/related/")["results"]
    return [(each["text"], each["relation"]) for each in results]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Queue moved to NATS", [("Queue runs on RabbitMQ", "conflict")]),
        ("周五不可以发布", [("周五可以发布", "conflict")]),
        ("Billing is owned by Maria", [("Maria owns billing", "duplicate")]),
        ("Maria plays the cello", []),
        ("🎉", []),
    ],
)
def test_a_new_card_is_told_what_it_repeats_or_replaces(agent, text, expected):
    for old in "Queue runs on RabbitMQ", "周五可以发布", "Maria owns billing", "Use pnpm":
        agent.add(old)
    assert related(agent, text) == expected


def test_only_this_projects_notes_in_recall_are_offered(agent):
    agent.add("Standup is at 08:00", project="other")
    agent.add("Standup is at 08:15", kind="message")
    agent.add("Standup is at 08:30", expires_at="2020-01-01")
    agent.forget(agent.add("Standup is at 08:45"))
    assert related(agent, "Standup is at 09:00") == []
    assert related(agent, "Standup is at 09:15", kind="message") == []


def test_a_busy_index_is_not_waited_for(agent):
    agent.add("Standup is at 09:15")
    with registry.current_index(Store.objects.get(), None):
        assert related(agent, "Standup is at 10:45") == [("Standup is at 09:15", "conflict")]


@pytest.mark.django_db(transaction=True)
def test_a_large_index_loads_in_the_background(agent, monkeypatch):
    monkeypatch.setattr(registry, "QUICK_ROWS", 10)
    agent.add("Queue runs on RabbitMQ", occurred_at="2020-01-01")
    agent.ok("POST", "bulk/", {"cards": [{"text": f"Note {number}"} for number in range(40)]})
    card = agent.add("Queue moved to NATS")
    route = f"cards/{card['id']}/related/"
    assert agent.ok("GET", route)["results"] == []
    for thread in threading.enumerate():
        if thread.name == "index":
            thread.join()
    assert [each["text"] for each in agent.ok("GET", route)["results"]] == [
        "Queue runs on RabbitMQ"
    ]


def test_a_card_in_an_open_conflict_is_related_and_marked(agent):
    agent.add("Standup is at 09:15", id="old", occurred_at="2026-03-01")
    agent.add("Standup is at 10:45", id="new", occurred_at="2026-06-01")
    consolidate(agent)
    (old,) = agent.ok("GET", "cards/new/related/")["results"]
    assert (old["relation"], old["disagrees_with"][0]["id"]) == ("conflict", "new")
