from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.access import actor_for, authorize
from accounts.models import Member
from console.activity.feed import PAGE_CARDS
from memory import tasks
from memory.models import Card
from memory.services.relocate import move_card
from tests.console.conftest import KILN

ACTIVITY = f"{KILN}activity/"
ROUTES = ["", "health/", "charts/"]


def add_many(agent, numbers):
    agent.ok("POST", "bulk/", {"cards": [{"text": f"Firing {number}"} for number in numbers]})


def test_the_feed_says_who_changed_what(agent, teammate, owner):
    card = agent.add("The kiln is hot.")
    agent.add("Wedge the clay.")
    for text in "warm", "cool", "cold":
        card = teammate.edit(card, text=f"The kiln is {text}.")
    edited, created = owner.get(ACTIVITY).context["page"].entries
    assert (edited.summary, edited.unlisted_changes) == ("The kiln is cold.", 1)
    assert [(each["action"], each["author"]) for each in edited.changes] == [("edit", "gemini")] * 3
    assert [(each["action"], each["author"]) for each in created.changes] == [("create", "codex")]


def test_a_forgotten_card_shows_no_words(agent, owner):
    agent.forget(agent.add("Zanzibar holds the key.", title="Zanzibar"))
    page = owner.get(ACTIVITY).text
    assert "Its words are erased" in page
    assert "Zanzibar" not in page


def test_a_moved_card_is_not_called_forgotten(agent, owner):
    card = agent.add("Zanzibar holds the key.")
    actor = actor_for(Member.objects.get())
    source, target = authorize(actor, "kiln"), authorize(actor, "personal")
    move_card(source, card["id"], target=target, expected_version=1)
    page = owner.get(ACTIVITY).text
    assert "Moved to another project" in page
    assert "Zanzibar" not in page


def test_older_changes_follow_without_gap(agent, owner):
    add_many(agent, range(PAGE_CARDS + 2))
    first = owner.get(ACTIVITY).context["page"]
    second = owner.get(ACTIVITY, {"before": first.older}).context["page"]
    assert [entry.summary for entry in second.entries] == ["Firing 1", "Firing 0"]
    assert (first.entries[-1].summary, second.older) == ("Firing 2", None)


@pytest.mark.parametrize("before", ["-1", "x", "9" * 30])
def test_a_broken_link_is_refused(owner, before):
    assert owner.get(ACTIVITY, {"before": before}).status_code == 400


@pytest.mark.parametrize("route", ROUTES)
def test_more_cards_take_no_more_queries(agent, owner, route):
    counts = []
    for numbers in range(2), range(2, 80):
        add_many(agent, numbers)
        with CaptureQueriesContext(connection) as queries:
            owner.get(ACTIVITY + route)
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    ("days", "unit"), [(3, "day"), (90, "week"), (600, "month"), (4000, "year"), (90_000, "year")]
)
def test_charts_count_active_cards_from_the_oldest_on(agent, teammate, owner, days, unit):
    then = timezone.now() - timedelta(days)
    agent.add("Old", kind="pitfall", occurred_at=then.isoformat())
    agent.add("New")
    teammate.add("Planned", occurred_at="2999-01-01T00:00:00Z")
    agent.forget(agent.add("Gone"))
    context = owner.get(f"{ACTIVITY}charts/").context
    assert context["timeline"].unit == unit
    assert [each.kinds for each in context["timeline"].columns if each.cards] == [[0, 1], [2, 0]]
    assert [(bar.name, bar.cards) for bar in context["authors"]] == [("codex", 2), ("gemini", 1)]


def test_failed_cards_can_be_retried_by_those_who_may_write(agent, owner, viewer, model):
    agent.add("The kiln is hot.")
    Card.objects.update(embed_retry_at=timezone.now() + timedelta(days=1))
    seen = viewer.get(f"{ACTIVITY}health/").text
    assert "1 card could not be embedded" in seen
    assert "Retry now" not in seen
    assert viewer.post(f"{ACTIVITY}retry/").status_code == 403
    assert "Retry now" in owner.get(f"{ACTIVITY}health/").text
    assert owner.get(f"{ACTIVITY}retry/").status_code == 405
    assert "1 card is queued again" in owner.post(f"{ACTIVITY}retry/", follow=True).text
    tasks.embed_pending()
    assert "No card is waiting" in owner.get(f"{ACTIVITY}health/").text


def test_without_a_model_it_says_why(owner):
    assert "Search is by keyword only." in owner.get(f"{ACTIVITY}health/").text


@pytest.mark.parametrize("route", ROUTES)
def test_only_members_see_it(viewer, stranger, client, route):
    statuses = [each.get(ACTIVITY + route).status_code for each in (viewer, stranger, client)]
    assert statuses == [200, 404, 302]
