"""What the matrix in tests/access does not show."""

import pytest

from accounts import tokens
from accounts.models import Member, Token
from tests.agents import Agent


@pytest.fixture
def card(agent):
    return agent.add("The vault is under the stairs", id="c", pinned=True)


def test_health_is_open(client, fresh_process):
    health = client.get("/healthz").json()
    assert (health["status"], health["semantic"]) == ("ok", "off")


def test_a_token_lists_only_the_projects_that_it_covers(card):
    limited = Agent("limited", projects=["ferry", "Kiln"])
    assert limited.listed(project="Kiln") == limited.ok("GET", "/api/v1/projects/")["results"] == []


@pytest.mark.parametrize("how", ["token", "role"])
def test_a_reader_is_told_that_it_may_only_read(agent, how):
    reader = Agent("reader", username="second", access="ro" if how == "token" else "rw")
    if how == "role":
        Member.objects.filter(user__username="second").update(role="viewer")
    assert reader.refused(403, "POST", "cards/", {"text": "x"})["code"] == "read_only"
    assert reader.ok("GET", "/api/v1/me/")["access"] == "ro"


def test_a_token_that_was_in_use_stops_at_once(agent, card):
    tokens.revoke(Token.objects.all())
    assert agent.refused(401, "GET", "cards/")["code"] == "token_revoked"


def test_personal_is_shared_by_a_members_agents_and_nobody_else(agent, teammate):
    agent.add("I prefer tabs", project="personal", id="style")
    assert teammate.ok("GET", "/api/v1/projects/")["results"] == []
    teammate.refused(404, "GET", "cards/style/", project="personal")
    teammate.add("I prefer spaces", project="personal", id="style")
    assert Agent("cursor").found("prefer", also=["personal"]) == ["I prefer tabs"]
    assert teammate.found("prefer", also=["personal"]) == ["I prefer spaces"]


def test_names_compare_exactly(agent, card):
    agent.add("Other project", id="c", project="Kiln")
    assert Agent("codex", namespace="Default").listed() == []
    agent.refused(404, "GET", "cards/C/")
    agent.refused(404, "GET", "cards/c%20/")
    names = [each["name"] for each in agent.ok("GET", "/api/v1/projects/")["results"]]
    assert names == ["Kiln", "kiln"]


def test_identity(agent):
    me = Agent("limited", projects=["ferry"]).ok("GET", "/api/v1/me/")
    expected = {"namespace": "default", "user": "admin", "agent": "limited", "projects": ["ferry"]}
    assert me.items() >= expected.items()


def test_a_token_is_stored_as_its_hash_and_its_use_is_noted(agent):
    assert Token.objects.get().last_used_at is None
    agent.listed()
    row = Token.objects.values().get()
    assert row["sha256"] == tokens.sha256(agent.token)
    assert agent.token not in str(row)
    assert row["last_used_at"] is not None


def test_a_path_that_only_begins_like_an_agents_is_an_ordinary_missing_page(db, client):
    assert "There is nothing here" in client.get("/healthy").text
