from urllib.parse import urlencode

import pytest

from memory.models import Store, new_epoch
from tests.agents import texts


@pytest.fixture
def stocked(agent, teammate):
    agent.add("note a", kind="decision", tags=["ops", "运维"], occurred_at="2026-01-01")
    agent.add("note b", tags=["Ops"], pinned=True, thread="chat", occurred_at="2026-02-01")
    teammate.add("note c", kind="pitfall", tags=["ops", 'a, "b"'], occurred_at="2026-03-01")
    agent.add("note d", kind="message", thread="chat", occurred_at="2026-04-01")
    return agent


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "abc"),
        ({"kind": "message"}, "d"),
        ({"kind": ["decision", "message"]}, "ad"),
        ({"tag": "ops"}, "ac"),
        ({"tag": 'a, "b"'}, "c"),
        ({"tag": "op"}, ""),
        ({"tags": "ops, 运维"}, "a"),
        ({"pinned": True}, "b"),
        ({"pinned": False}, "ac"),
        ({"thread": "chat"}, "b"),
        ({"thread": "Chat"}, ""),
        ({"author": "gemini"}, "c"),
        ({"author": "Gemini"}, ""),
        ({"since": "2026-02-01"}, "bc"),
        ({"until": "2026-02-01T08:00:00+08:00"}, "ab"),
    ],
)
def test_lists_and_searches_filter_alike(stocked, filters, expected):
    wanted = [f"note {letter}" for letter in expected]
    assert sorted(stocked.listed(urlencode(filters, doseq=True))) == wanted
    assert sorted(stocked.found("note", **filters)) == wanted


@pytest.mark.parametrize("ordering", ["-occurred_at", "occurred_at", "-updated_at"])
def test_pages_cover_cards_of_one_time_exactly_once(agent, ordering):
    cards = [{"text": f"fact {number}", "occurred_at": "2026-01-01"} for number in range(137)]
    agent.ok("POST", "bulk/", {"cards": cards})
    seen, route = [], f"cards/?limit=50&kind=fact&ordering={ordering}"
    while route:
        page = agent.ok("GET", route)
        seen, route = seen + texts(page["results"]), page["next"]
    assert seen == texts(cards)[:: -1 if ordering[0] == "-" else 1]


def test_more_cards_cost_no_more_queries(agent, django_assert_max_num_queries):
    agent.ok("POST", "bulk/", {"cards": [{"text": f"fact {number}"} for number in range(100)]})
    with django_assert_max_num_queries(4):
        assert len(agent.listed("limit=200")) == 100
    with django_assert_max_num_queries(5):
        assert len(agent.found("fact", limit=100)) == 100


def test_an_unwritten_project_reads_as_empty_and_is_not_created(agent):
    assert agent.listed() == agent.found("anything") == []
    assert agent.context(prompt="anything at all")["text"] == ""
    assert agent.ok("GET", "stats/")["cards"] == 0
    cursor = agent.ok("GET", "changes/")["cursor"]
    agent.refused(404, "POST", "cards/c/archive/")
    agent.refused(400, "POST", "cards/", {"text": ""})
    assert agent.ok("GET", "/api/v1/projects/")["results"] == []
    agent.add("first")
    assert texts(agent.ok("GET", f"changes/?cursor={cursor}")["results"]) == ["first"]


def test_the_change_feed_carries_edits_and_tombstones_in_order(agent):
    first, second, _ = (agent.add(name, id=name) for name in "abc")
    start = agent.ok("GET", "changes/?limit=2")
    assert (texts(start["results"]), start["more"]) == (["a", "b"], True)
    agent.forget(second)
    agent.edit(first, text="edited")
    rest = agent.ok("GET", f"changes/?cursor={start['cursor']}")
    assert [(card["id"], card["state"], card.get("text")) for card in rest["results"]] == [
        *(("c", "active", "c"), ("b", "forgotten", None), ("a", "active", "edited"))
    ]
    idle = agent.ok("GET", f"changes/?cursor={rest['cursor']}")
    assert (idle["results"], idle["cursor"], idle["more"]) == ([], rest["cursor"], False)
    assert agent.ok("GET", "cards/")["cursors"] == {"kiln": rest["cursor"]}


@pytest.mark.parametrize("restored", [{"epoch": new_epoch()}, {"last_change": 0}])
def test_a_cursor_from_before_a_restore_is_refused(agent, restored):
    agent.add("one")
    cursor = agent.ok("GET", "changes/")["cursor"]
    Store.objects.update(**restored)
    assert agent.refused(409, "GET", f"changes/?cursor={cursor}")["code"] == "cursor_invalid"


def test_stats_count_each_state(stocked):
    stocked.ok("POST", f"cards/{stocked.add('archived')['id']}/archive/")
    stocked.add("expired", expires_at="2020-01-01")
    stocked.forget(stocked.add("forgotten"))
    stats = stocked.ok("GET", "stats/")
    counts = {"cards": 4, "pinned": 1, "archived": 1, "expired": 1, "forgotten": 1, "superseded": 0}
    assert stats.items() >= counts.items()
    assert stats["kinds"] == {"fact": 1, "decision": 1, "pitfall": 1, "message": 1}


def test_settings_change_one_at_a_time_and_null_restores_a_default(agent):
    agent.ok("PATCH", "settings/", {"half_life_days": 30, "min_score": 0.5})
    agent.ok("PATCH", "settings/", {"min_score": None})
    settings = agent.ok("GET", "settings/")
    assert (settings["half_life_days"], settings["min_score"]) == (30, 0.25)
    assert agent.ok("GET", "settings/", project="ferry")["half_life_days"] == 180
