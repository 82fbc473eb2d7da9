"""A staff user with every admin permission stays within their namespaces, and out of `personal`."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.utils import timezone

from accounts.models import Agent, Member, Project, Token
from tests import agents
from tests.access.probes import AUTOCOMPLETE, JOINED, NEW_PASSWORD, NO_ROWS
from tests.access.test_closed_personal import SECRET, reads
from tests.console.conftest import signed_in_as
from tests.console.test_members import member

ACCOUNTS = "/admin/accounts/"
KILN = "/api/v1/projects/kiln/cards/"


def staff_user(username, **permissions):
    user = User.objects.get(username=username)
    user.user_permissions.set(Permission.objects.filter(**permissions))
    User.objects.filter(pk=user.pk).update(is_staff=True)
    return signed_in_as(username)


@pytest.fixture
def victim(teammate):
    teammate.add(SECRET, id="job-hunt", project="personal")
    teammate.add(SECRET)
    return Agent.objects.get(name="gemini")


@pytest.fixture
def colleague(victim):
    agents.Agent("own", username="staff").add(SECRET, project="personal")
    return staff_user("staff")


def add_token(browser, agent, **form):
    page = browser.post(f"{ACCOUNTS}token/add/", {"agent": agent.pk, "access": "rw"} | form)
    found = re.search(r"msea_[\w-]{43}", page.text)
    return found and found[0]


def test_another_namespaces_agent_gets_no_token(victim, outsider):
    assert not add_token(staff_user("third", codename="add_token"), victim)


def test_no_page_names_anything_of_another_namespace(victim, outsider):
    Group.objects.create(name="second-line")
    browser = staff_user("third")
    pages = [AUTOCOMPLETE, "/admin/auth/user/", "/admin/auth/group/", "/admin/memory/card/add/"]
    for model in "namespace", "member", "project", "agent", "token":
        pages += [f"{ACCOUNTS}{model}/", f"{ACCOUNTS}{model}/add/"]
    for path in pages:
        page = browser.get(path)
        assert page.status_code == 200
        assert not re.findall(r">[^<]*\b(?:default|second|gemini)\b[^<]*<|\"gemini", page.text), (
            path
        )
    assert "codex (third in elsewhere)" in browser.get(AUTOCOMPLETE).text


def test_a_colleagues_token_leaves_out_their_personal(victim, colleague):
    token = add_token(colleague, victim)
    assert (reads(token, KILN), reads(token)) == (True, False)
    assert not add_token(colleague, victim, projects="kiln, personal")
    assert reads(add_token(colleague, Agent.objects.get(name="own")))
    assert reads(add_token(signed_in_as("admin"), victim))


def test_its_member_cannot_unwittingly_widen_it(victim, colleague):
    token = add_token(colleague, victim, projects="ferry")
    page = f"/n/default/agents/tokens/{Token.objects.latest('pk').pk}/"
    signed_in_as("second").post(page, {"access": "rw", "covers": "all"})
    assert (reads(token, KILN), reads(token)) == (True, False)


@pytest.mark.parametrize("projects", ["", "personal"])
def test_a_colleagues_token_is_not_widened_to_personal(victim, colleague, projects):
    token = agents.Agent("ci", username="second", projects=["kiln"]).token
    page = f"{ACCOUNTS}token/{Token.objects.latest('pk').pk}/change/"
    colleague.post(page, {"access": "rw", "projects": projects})
    assert (reads(token, KILN), reads(token)) == (True, False)


def test_a_token_for_anothers_personal_is_only_narrowed(victim, colleague, teammate):
    row = victim.tokens.get()
    page = f"{ACCOUNTS}token/{row.pk}/change/"
    colleague.post(page, {"access": "ro"})
    colleague.post(page, {"access": "rw"})
    assert reads(teammate.token)
    teammate.refused(403, "POST", "cards/", {"text": "x"}, project="personal")
    victim.tokens.update(expires_at=timezone.now() - timedelta(days=1))
    colleague.post(page, {"access": "ro"})
    assert not reads(teammate.token)


def test_no_row_is_pointed_at_someone_else(victim, colleague):
    own, theirs = Agent.objects.get(name="own"), victim.member
    for model, row, form in [
        ("agent", own, {"name": "own", "member": theirs.pk}),
        ("token", own.tokens.get(), {"access": "rw", "agent": victim.pk}),
        ("member", theirs, {"role": "editor", "is_active": "on", "user": own.member.user_id}),
        ("project", Project.objects.get(owner=theirs), {"owner": own.member_id}),
    ]:
        before = type(row).objects.values().get(pk=row.pk)
        assert colleague.post(f"{ACCOUNTS}{model}/{row.pk}/change/", form).status_code == 302
        assert type(row).objects.values().get(pk=row.pk) == before


def test_only_a_superuser_changes_users_and_groups(victim, colleague):
    staff, group = User.objects.get(username="staff"), Group.objects.create(name="helpers")
    staff.groups.add(group)
    promotion = JOINED | {"username": "staff", "is_superuser": "on", "is_active": "on"}
    for path, form in [
        (f"user/{staff.pk}/change/", promotion),
        (f"user/{victim.member.user_id}/password/", NEW_PASSWORD),
        (f"user/{victim.member.user_id}/delete/", {"post": "yes"}),
        ("user/add/", NEW_PASSWORD | {"username": "new"}),
        (f"group/{group.pk}/change/", {"name": "helpers", "permissions": 1}),
    ]:
        assert colleague.post(f"/admin/auth/{path}", form).status_code == 403, path
    page = colleague.get(f"/admin/auth/user/{victim.member.user_id}/change/")
    assert "second" in page.text and "field-password" not in page.text


def test_nobody_gives_more_than_their_own_role(victim, colleague):
    Member.objects.filter(user__username="staff").update(role="viewer")
    for name, role in ("staff", "editor"), ("second", "owner"), ("second", "viewer"):
        page = f"{ACCOUNTS}member/{member(name).pk}/change/"
        colleague.post(page, {"role": role, "is_active": "on"})
        assert (member(name).role == role) == (role == "viewer")
    assert not add_token(colleague, Agent.objects.get(name="codex"))
    assert add_token(colleague, Agent.objects.get(name="codex"), access="ro")


def test_nobody_joins_another_namespace_but_one_that_they_add(victim, outsider):
    browser, user = staff_user("third"), User.objects.get(username="third")
    form = {"namespace": victim.member.namespace_id, "user": user.pk, "role": "viewer"}
    browser.post(f"{ACCOUNTS}member/add/", form | {"is_active": "on"})
    browser.post(f"{ACCOUNTS}namespace/add/", NO_ROWS | {"name": "new"})
    assert [browser.get(f"/n/{name}/members/").status_code for name in ("default", "new")] == [
        404,
        200,
    ]


def test_a_refused_deletion_names_no_personal_card(victim, colleague):
    for browser in colleague, signed_in_as("admin"):
        page = browser.post(f"{ACCOUNTS}member/{victim.member_id}/delete/", {"post": "yes"})
        assert "Cannot delete" in page.text and "job-hunt" not in page.text
