import re
import uuid
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts import project_aliases
from accounts.models import Agent, Project, Token
from accounts.provisioning import create_token

AGENTS = "/n/default/agents/"


def create(client, **changes):
    form = {"once": uuid.uuid4().hex, "agent": "cursor", "access": "rw", "covers": "all"}
    return client.post(AGENTS, form | changes)


def identity(secret):
    return Client().get("/api/v1/me/", headers={"Authorization": f"Bearer {secret}"}).json()


def secret_in(page):
    return re.search(r"msea_[\w-]{43}", page.text)[0]


def page_of(agent_name):
    return f"{AGENTS}tokens/{Token.objects.get(agent__name=agent_name).pk}/"


def test_a_token_is_shown_once_with_its_scope_and_expiry(agent, editor):
    agent.add("first")
    form = {"covers": "listed", "projects": ["kiln"], "new_projects": "ferry", "days": 30}
    page = create(editor, once="same", **form)
    secret = secret_in(page)
    expected = {"user": "second", "agent": "cursor", "access": "rw", "projects": ["kiln", "ferry"]}
    assert identity(secret).items() >= expected.items()
    assert page["Cache-Control"] == "no-store"

    assert create(editor, once="same", **form).status_code == 302
    lifetime = Token.objects.get(agent__name="cursor").expires_at - timezone.now()
    assert timedelta(days=29) < lifetime <= timedelta(days=30)
    later = editor.get(AGENTS).text
    assert "Last used" in later
    assert secret not in later + str([each.get_decoded() for each in Session.objects.all()])


@pytest.mark.parametrize(
    ("public_url", "command"),
    [
        ("https://memory.example.com", "memsea login https://memory.example.com"),
        ("http://memory.example.com", "memsea login http://memory.example.com --allow-http"),
        ("http://127.0.0.1:8765", "memsea login http://127.0.0.1:8765"),
    ],
)
def test_the_command_holds_the_address_and_not_the_token(owner, settings, public_url, command):
    settings.MEMSEA_PUBLIC_URL = public_url
    assert f"<code>{command} --client cursor</code>" in create(owner).text


@pytest.mark.parametrize(("name", "client"), [("My-Cursor", "cursor"), ("nightly", "claude-code")])
def test_the_client_to_connect_follows_the_agents_name(owner, name, client):
    assert f"<code>memsea connect {client}</code>" in create(owner, agent=name).text


@pytest.mark.parametrize(
    ("field", "changes"),
    [
        ("agent", {"agent": "<b>loud</b>"}),
        ("projects", {"covers": "listed"}),
        ("covers", {"covers": ""}),
        ("new_projects", {"covers": "listed", "new_projects": "no spaces"}),
        ("days", {"days": "99999999999"}),
    ],
)
def test_bad_input_makes_nothing(owner, field, changes):
    page = create(owner, **changes)
    assert list(page.context["form"].errors) == [field]
    assert "<b>loud" not in page.text
    assert Agent.objects.count() == Token.objects.count() == 1


def test_a_viewer_gets_only_read_only_tokens(viewer):
    assert "access" in create(viewer).context["form"].errors
    create(viewer, access="ro")
    viewer.post(page_of("cursor"), {"access": "rw", "covers": "all"})
    assert Token.objects.get(agent__name="cursor").access == "ro"


def test_a_member_changes_the_scope_of_their_token(editor, teammate):
    editor.post(page_of("gemini"), {"access": "ro", "covers": "listed", "new_projects": "ferry"})
    assert identity(teammate.token).items() >= {"access": "ro", "projects": ["ferry"]}.items()
    assert re.search(r'value="ferry"[^>]* checked', editor.get(page_of("gemini")).text)
    editor.post(page_of("gemini"), {"access": "rw", "covers": "all", "projects": ["ferry"]})
    assert identity(teammate.token).items() >= {"access": "rw", "projects": None}.items()


def test_a_former_name_in_a_scope_means_the_project(agent, owner):
    agent.add("first")
    project_aliases.rename(Project.objects.get(), "oven")
    secret = secret_in(create(owner, covers="listed", new_projects="kiln"))
    assert identity(secret)["projects"] == ["oven"]


def test_an_owner_sees_and_revokes_but_cannot_widen_anothers_token(owner, editor, teammate):
    assert "gemini" in owner.get(AGENTS).text
    scope = {"access": "rw", "covers": "all"}
    assert owner.post(page_of("gemini"), scope).status_code == 403
    assert owner.get(f"{page_of('gemini')}revoke/").status_code == 405
    owner.post(f"{page_of('gemini')}revoke/")
    teammate.refused(401, "GET", "cards/")
    assert editor.post(page_of("gemini"), scope).status_code == 403


def test_others_neither_see_nor_revoke_a_token(editor, stranger):
    secret = create_token(agent="cursor")
    for client, namespace in (editor, "default"), (stranger, "elsewhere"):
        assert "cursor" not in client.get(f"/n/{namespace}/agents/").text
        path = page_of("cursor").replace("default", namespace)
        assert client.get(path).status_code == client.post(f"{path}revoke/").status_code == 404
    assert identity(secret)["agent"] == "cursor"


@pytest.mark.parametrize("path", [AGENTS, "/n/default/members/"])
def test_more_rows_take_no_more_queries(owner, teammate, path, django_assert_num_queries):
    with CaptureQueriesContext(connection) as few:
        owner.get(path)
    count = len(few)
    for number in range(10):
        create_token(agent="codex", username=f"user{number}")
    with django_assert_num_queries(count):
        assert "user9" in owner.get(path).text
