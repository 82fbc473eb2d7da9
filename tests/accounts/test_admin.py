import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission, User
from django.utils import timezone

from accounts.links import login_links
from accounts.models import Agent, LoginLink, Project, Token
from memory.models import Card

CARDS = "/admin/memory/card/"


@pytest.fixture
def browser(agent, client):
    client.force_login(User.objects.get(username="admin"))
    return client


def row(key):
    return Card.objects.get(key=key).pk


def submit(browser, path, **changes):
    """Post a form back as a browser would, with some fields changed."""
    form = browser.get(path).context["adminform"].form
    shown = {field.name: field.value() for field in form}
    return browser.post(path, {name: value for name, value in shown.items() if value} | changes)


def test_every_page_opens_and_shows_agents_text_as_text(agent, browser):
    agent.add("<b>loud</b>", title="<b>loud</b>", tags=["<b>loud</b>"])
    for model, options in admin.site._registry.items():
        base = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        pages = [
            base,
            f"{base}?q=LOUD",
            *(f"{base}{each.pk}/change/" for each in model.objects.all()),
        ]
        if type(options).__name__ != "SettingsAdmin":
            pages.append(f"{base}add/")
        for page in pages:
            response = browser.get(page)
            assert (response.status_code, "<b>loud" in response.text) == (200, False), page
    assert "&lt;b&gt;loud" in browser.get(f"{CARDS}?q=LOUD").text


def test_adding_and_editing_go_through_the_services(agent, browser):
    agent.add("first")
    new = {"project": Project.objects.get().pk, "kind": "fact", "tags": "a, b"}
    submit(browser, f"{CARDS}add/", text="The password is Xk29!mq7Lp", **new)
    card = agent.ok("GET", "cards/")["results"][0]
    assert (card["text"], card["tags"]) == ("The password is [redacted]", ["a", "b"])
    submit(browser, f"{CARDS}{row(card['id'])}/change/", text="Line one\r\nLine two")
    edited = agent.ok("GET", f"cards/{card['id']}/")
    assert (edited["version"], edited["author"], edited["via"]) == (2, "admin", "admin")
    assert agent.found("line") == ["Line one\nLine two"]


def test_an_edit_leaves_alone_what_a_form_cannot_carry(agent, browser):
    fields = {"tags": ["a, b"], "sources": ["x\ny"], "thread": " t "}
    agent.add("  indented\n", id="c", **fields)
    submit(browser, f"{CARDS}{row('c')}/change/", pinned="on")
    card = agent.ok("GET", "cards/c/")
    assert card.items() >= (fields | {"text": "  indented\n", "pinned": True}).items()


def test_an_edit_that_meets_a_newer_version_loses_neither(agent, browser):
    agent.edit(agent.add("one", id="c"), text="from the agent", tags=["theirs"])
    path, first_shown = f"{CARDS}{row('c')}/change/", {"tags": "", "shown_version": 1}
    page = submit(browser, path, text="typed", expected_version=1, **first_shown)
    assert "from the agent" in page.text and "typed" in page.text
    assert agent.listed() == ["from the agent"]
    assert page.context["adminform"].form["expected_version"].value() == 2
    submit(browser, path, text="typed", expected_version=2, **first_shown)
    assert agent.listed("tag=theirs") == ["typed"]


def test_staff_see_only_their_namespace_and_viewers_cannot_write(agent, teammate, outsider, client):
    agent.add("ours", id="c")
    outsider.add("not ours")
    staff = User.objects.get(username="second")
    staff.user_permissions.set(Permission.objects.filter(codename__endswith="_card"))
    User.objects.filter(pk=staff.pk).update(is_staff=True)
    staff.memberships.update(role="viewer")
    client.force_login(staff)
    assert [card.key for card in client.get(CARDS).context["cl"].result_list] == ["c"]
    assert "may only read" in submit(client, f"{CARDS}{row('c')}/change/", text="typed").text


def test_an_agent_cannot_take_a_siblings_name(agent, browser):
    other = Agent.objects.create(member=Agent.objects.get().member, name="other")
    page = browser.post(f"/admin/accounts/agent/{other.pk}/change/", {"name": "codex"})
    assert "already has an agent" in page.text


def test_actions_archive_restore_and_forget_after_asking(agent, browser):
    agent.add("Door code", id="c")
    chosen = {"_selected_action": row("c")}
    browser.post(CARDS, chosen | {"action": "archive"})
    assert agent.listed() == []
    browser.post(CARDS, chosen | {"action": "restore"})
    question = browser.post(CARDS, chosen | {"action": "forget"})
    browser.post(CARDS, chosen | {"action": "forget", "confirmed": f"{row('c')}@1"})
    assert agent.listed() == ["Door code"]
    confirmed = re.search(r'name="confirmed" value="(.*?)"', question.text)[1]
    browser.post(CARDS, chosen | {"action": "forget", "confirmed": confirmed})
    agent.refused(410, "GET", "cards/c/")


def test_rows_cannot_be_deleted_behind_the_services(agent, browser):
    agent.add("kept", id="c")
    browser.post(f"{CARDS}{row('c')}/delete/", {"post": "yes"})
    browser.post(f"/admin/accounts/project/{Project.objects.get().pk}/delete/", {"post": "yes"})
    assert agent.listed() == ["kept"]


def test_another_members_personal_cards_are_hidden(teammate, browser):
    teammate.add("My own business", id="c", project="personal")
    for page in CARDS, f"{CARDS}{row('c')}/change/":
        assert "My own business" not in browser.get(page, follow=True).text


def test_project_settings_are_checked(agent, browser):
    agent.add("first")
    page = f"/admin/memory/store/{Project.objects.get().pk}/change/"
    assert "IANA" in submit(browser, page, time_zone="Mars/Olympus").text
    submit(browser, page, half_life_days=30)
    assert agent.ok("GET", "settings/")["half_life_days"] == 30


def test_a_token_is_shown_once_and_can_be_revoked(browser):
    form = {"agent": Agent.objects.get().pk, "access": "ro", "projects": "kiln, ferry"}
    secret = re.search(r"msea_[\w-]+", browser.post("/admin/accounts/token/add/", form).text)[0]
    token, headers = Token.objects.latest("pk"), {"Authorization": f"Bearer {secret}"}
    assert browser.get("/api/v1/me/", headers=headers).json()["projects"] == ["kiln", "ferry"]
    assert secret not in browser.get(f"/admin/accounts/token/{token.pk}/change/").text
    browser.post("/admin/accounts/token/", {"action": "revoke", "_selected_action": token.pk})
    assert browser.get("/api/v1/me/", headers=headers).status_code == 401


@pytest.mark.parametrize("name", ["kiln", "personal", "no spaces"])
def test_a_project_needs_a_free_and_valid_name(agent, browser, name):
    agent.add("first")
    form = {"namespace": Project.objects.get().namespace_id, "name": name}
    assert "name" in browser.post("/admin/accounts/project/add/", form).context["adminform"].errors


def test_a_login_link_works_once_and_expires(agent, client):
    link, old_link = (login_links.create(User.objects.get(), "") for _ in range(2))
    assert (client.get(link).url, client.get(CARDS).status_code) == ("/", 200)
    LoginLink.objects.update(expires_at=timezone.now())
    assert [client.get(each).status_code for each in (link, old_link)] == [403, 403]
