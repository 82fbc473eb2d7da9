import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from accounts import tokens
from accounts.models import Member, Token
from tests.agents import Agent

READS = [
    *(("GET", route) for route in ("cards/", "changes/", "stats/", "settings/", "records/")),
    ("GET", "proposals/"),
    *(("GET", f"cards/c/{route}") for route in ("", "revisions/", "timeline/", "related/")),
    ("POST", "search/", {"query": "vault"}),
    ("POST", "context/", {"prompt": "where is the vault"}),
]
WRITES = [
    ("POST", "cards/", {"text": "x"}),
    ("POST", "bulk/", {"cards": [{"text": "x"}]}),
    ("PATCH", "cards/c/", {"expected_version": 1, "text": "x"}),
    ("DELETE", "cards/c/?expected_version=1"),
    ("POST", "cards/c/archive/"),
    ("POST", "cards/c/restore/"),
    ("POST", "import/", {"id": "x", "text": "x"}),
    ("POST", "consolidate/"),
    ("POST", "proposals/1/", {"decision": "merge"}),
    ("PATCH", "settings/", {"min_score": 1}),
]
OPEN_PATHS = {"/healthz", "/health", "/sign-in/", "/sign-out/", "/language/"}


@pytest.fixture
def card(agent):
    return agent.add("The vault is under the stairs", id="c", pinned=True)


def all_paths(patterns=None, prefix="/"):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + re.sub(
            r"\(\?P<.*?\)|<.*?>|[\^$]", "", str(entry.pattern).replace("<", "1<")
        )
        if isinstance(entry, URLResolver):
            yield from all_paths(entry.url_patterns, path)
        else:
            yield path


def test_every_route_is_closed_unless_listed(card, client):
    paths = {path for path in all_paths() if "(" not in path}
    one_of_each = {"/api/v1/projects/1/cards/1/", "/admin/memory/card/", "/n/1/p/1/", "/join/1/"}
    assert one_of_each | OPEN_PATHS | {"/v1/1"} <= paths
    for path in paths - OPEN_PATHS:
        for method in "GET", "POST", "PATCH", "DELETE", "OPTIONS":
            response = client.generic(method, path, follow=False)
            if path.startswith(("/api/", "/mcp")) or (path, method) == ("/v1/1", "POST"):
                assert response.status_code == 401, (method, path)
            elif response.status_code == 302:
                assert response.url.startswith(("/admin/", "/sign-in/")), (method, path)
            else:
                assert response.status_code in (403, 405), (method, path)


def test_every_console_page_is_closed_to_other_namespaces(card, outsider, client):
    client.force_login(User.objects.get(username="third"))
    inside = {path for path in all_paths() if path.startswith("/n/1/")}
    assert "/n/1/members/" in inside
    for path in inside:
        path = path.replace("/n/1/", "/n/default/").replace("/p/1/", "/p/kiln/")
        answers = [client.get(path), client.post(path)]
        assert {each.status_code for each in answers} - {405} == {404}, path
        assert any("not a member" in each.text for each in answers), path


def test_health_is_open(client, fresh_process):
    health = client.get("/healthz").json()
    assert (health["status"], health["semantic"]) == ("ok", "off")


def test_another_namespace_sees_and_changes_nothing(agent, card, outsider):
    for request in READS + WRITES:
        assert "stairs" not in outsider.send(*request).text
    assert agent.ok("GET", "cards/c/")["version"] == 1
    assert agent.ok("GET", "settings/")["min_score"] == 0.25


def test_a_token_for_other_projects_is_refused(card):
    limited = Agent("limited", projects=["ferry", "Kiln"])
    for request in READS + WRITES:
        limited.refused(403, *request)
    limited.refused(403, "POST", "search/", {"query": "vault", "also": ["kiln"]}, project="ferry")
    limited.refused(403, "POST", "context/", {"also": ["personal"]}, project="ferry")
    assert limited.listed(project="Kiln") == limited.ok("GET", "/api/v1/projects/")["results"] == []


@pytest.mark.parametrize("how", ["token", "role"])
def test_read_only_access_changes_nothing(agent, card, how):
    reader = Agent("reader", username="second", access="ro" if how == "token" else "rw")
    if how == "role":
        Member.objects.filter(user__username="second").update(role="viewer")
    before = agent.ok("GET", "changes/")
    for request in WRITES:
        assert reader.refused(403, *request)["code"] == "read_only"
    for request in READS:
        reader.ok(*request)
    assert agent.ok("GET", "changes/") == before
    assert reader.ok("GET", "/api/v1/me/")["access"] == "ro"


@pytest.mark.parametrize(
    "end",
    [
        lambda: tokens.revoke(Token.objects.all()),
        lambda: Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        lambda: Member.objects.update(is_active=False),
        lambda: User.objects.update(is_active=False),
    ],
    ids=["revoked", "expired", "member removed", "user disabled"],
)
def test_an_ended_token_stops_at_once(agent, card, end):
    end()
    for request in [*READS, *WRITES, ("GET", "/api/v1/me/")]:
        agent.refused(401, *request)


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
