"""SQL, the search index and `CardFilter.matches` must select the same cards."""

import random
from datetime import UTC, datetime
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import pytest

from memsea.core.filters import list_filter, search_filter, timeline_filter
from memsea.core.requests import parse_search

ZONE = ZoneInfo("Asia/Shanghai")
TIMES = ["2026-03-01", "2026-03-01T23:59:59.999999", "2026-03-02", "2026-03-01T20:00:00Z"]
SEARCH_VALUES = {
    "kind": ["fact", "message", ["decision"], ["fact", "message"]],
    "tag": ["ops", "Ops", " ops ", "a,b", ""],
    "tags": ["ops,运维", "运维", "a,b"],
    "pinned": [True, False],
    "thread": ["chat", "Chat", "chat ", ""],
    "author": ["codex", "Codex", "gemini", ""],
    "since": TIMES,
    "until": TIMES,
}
LIST_VALUES = SEARCH_VALUES | {
    "id": ["c1", [f"c{number}" for number in range(30)]],
    "state": ["active", "archived", "superseded", "any", ""],
    "expired": [True, False],
    "via": ["cli", "CLI"],
}


@pytest.fixture
def cards(agent, teammate):
    """Cards of every state, and tombstones, as a replica receives them."""
    chance = random.Random(1)
    agent.ok("PATCH", "settings/", {"time_zone": ZONE.key})
    for number in range(60):
        fields = {
            "id": f"c{number}",
            "text": f"relay {number}",
            "kind": chance.choice(["fact", "fact", "decision", "message"]),
            "tags": chance.sample(["ops", "Ops", "运维", "a,b"], chance.randrange(4)),
            "pinned": chance.random() < 0.4,
            "thread": chance.choice(["", "chat", "Chat", "chat "]),
            "occurred_at": chance.choice(TIMES),
            "expires_at": chance.choice([None, None, "2001-01-01", "2999-01-01"]),
            "supersedes": [{"id": f"c{number - 1}", "version": 1}] * (number % 10 == 1),
        }
        via = {"Memsea-Via": chance.choice(["cli", "mcp"])}
        card = chance.choice([agent, teammate]).ok("POST", "cards/", fields, **via)
        if number % 10 == 2:
            agent.ok("POST", f"cards/{card['id']}/archive/", {})
        elif number % 10 == 3:
            agent.forget(card)
    return agent.ok("GET", "changes/")["results"]


def random_filters(values, count):
    chance = random.Random(2)
    for _ in range(count):
        names = chance.sample(list(values), chance.randrange(4))
        yield {name: chance.choice(values[name]) for name in names}


def ids(cards):
    return {card["id"] for card in cards}


def matching(cards, filters):
    return ids(card for card in cards if filters.matches(card, datetime.now(UTC)))


def test_a_list_holds_the_cards_that_match(agent, cards):
    seen = set()
    for values in random_filters(LIST_VALUES, 200):
        listed = ids(agent.ok("GET", f"cards/?limit=200&{urlencode(values, True)}")["results"])
        assert listed == matching(cards, list_filter(values, ZONE)), values
        seen |= listed
    assert len(seen) > 45


def test_a_search_finds_the_cards_that_match(agent, cards):
    sizes = set()
    for values in random_filters(SEARCH_VALUES, 120):
        request = {"query": "relay", "limit": 100} | values
        found = ids(agent.ok("POST", "search/", request)["results"])
        assert found == matching(cards, search_filter(parse_search(request), ZONE)), values
        sizes.add(len(found))
    assert len(sizes) > 10


def test_a_timeline_holds_the_cards_that_match(agent, cards):
    for card in (card for card in cards[:30] if card["state"] != "forgotten"):
        shown = ids(agent.ok("GET", f"cards/{card['id']}/timeline/?depth=50")["results"])
        assert shown == matching(cards, timeline_filter(card["kind"], card["thread"])) | {
            card["id"]
        }
