import re
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.utils import timezone

from accounts import members, provisioning
from accounts.access import actor_for
from accounts.links import invitations
from accounts.models import Invitation, Member, PasswordReset
from memsea.core.errors import MemseaError
from tests.console.conftest import signed_in_as
from tests.console.test_sign_in import PASSWORD, is_signed_in, sign_in, twice

MEMBERS = "/n/default/members/"
NEWCOMER = {"username": "fourth", **twice(PASSWORD, prefix="")}


def member(username):
    return Member.objects.get(user__username=username, namespace__name="default")


def page_of(username):
    return f"{MEMBERS}{member(username).pk}/"


def link_from(client, path, **form):
    page = client.post(path, {"once": uuid.uuid4().hex, **form})
    found = re.search(r"/(join|reset)/[\w-]+/", page.text)
    return found and found[0]


def invite(client, role="editor", **form):
    return link_from(client, MEMBERS, role=role, **form)


def succeeded_of(action, arguments):
    def attempt(argument):
        try:
            return bool(action(argument))
        except MemseaError:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return sum(pool.map(attempt, arguments))


def test_a_role_applies_to_tokens_at_once(owner, teammate):
    owner.post(f"{page_of('second')}role/", {"role": "viewer"})
    teammate.refused(403, "POST", "cards/", {"text": "x"})
    assert (
        "valid choice" in owner.post(f"{page_of('second')}role/", {"role": "x"}, follow=True).text
    )


def test_only_owners_of_this_namespace_manage_it(owner, editor, stranger):
    links = invite(owner, note="<b>loud</b>"), link_from(owner, page_of("second"))
    assert "&lt;b&gt;loud" in owner.get(MEMBERS).text
    assert "loud" not in editor.get(MEMBERS).text
    paths = [
        *(f"members/{member('second').pk}/{action}" for action in ("", "role/", "remove/")),
        f"invitations/{Invitation.objects.get().pk}/revoke/",
        f"resets/{PasswordReset.objects.get().pk}/revoke/",
    ]
    for path in ["members/", *paths]:
        form = {"role": "owner", "once": uuid.uuid4().hex}
        assert editor.post(f"/n/default/{path}", form).status_code == 403
        assert stranger.post(f"/n/default/{path}", form).status_code == 404
    for path in paths:
        stranger.post(f"/n/elsewhere/{path}", {"role": "owner", "once": uuid.uuid4().hex})
    assert (member("second").role, member("second").is_active) == ("editor", True)
    assert [Client().get(link).status_code for link in links] == [200, 200]


@pytest.mark.parametrize("action", ["role/", "remove/"])
def test_the_last_owner_stays(owner, teammate, action):
    def step_down():
        return owner.post(page_of("admin") + action, {"role": "viewer"}, follow=True)

    assert "needs an owner" in step_down().text
    owner.post(f"{page_of('second')}role/", {"role": "owner"})
    User.objects.filter(username="second").update(is_active=False)
    assert "needs an owner" in step_down().text
    User.objects.update(is_active=True)
    step_down()
    assert list(members.owners()) == [member("second")]


@pytest.mark.django_db(transaction=True)
def test_two_owners_cannot_remove_each_other(teammate):
    Member.objects.update(role="owner")
    one, other = member("admin"), member("second")
    removals = [(actor_for(one), other.pk), (actor_for(other), one.pk)]
    assert succeeded_of(lambda removal: members.remove(*removal), removals) == 1
    assert members.owners().count() == 1


@pytest.mark.parametrize("where", ["console", "database"])
def test_a_removed_member_returns_to_their_cards_but_not_their_tokens(
    owner, editor, teammate, where
):
    teammate.add("I prefer tabs", project="personal")
    if where == "console":
        owner.post(f"{page_of('second')}remove/")
    else:
        Member.objects.filter(user__username="second").update(is_active=False)
    teammate.refused(401, "GET", "cards/")
    assert editor.get(MEMBERS).status_code == 404
    editor.post(invite(owner, "viewer"))
    assert (member("second").role, editor.get(MEMBERS).status_code) == ("viewer", 200)
    teammate.refused(401, "GET", "cards/")
    assert type(teammate)("new", username="second").listed(project="personal") == ["I prefer tabs"]


def test_a_removal_in_the_admin_site_is_as_final(owner, teammate):
    path = f"/admin/accounts/member/{member('second').pk}/change/"
    owner.post(path, {"role": "editor"})
    owner.post(path, {"role": "editor", "is_active": "on"})
    assert member("second").is_active
    teammate.refused(401, "GET", "cards/")


def test_a_new_person_joins_once(owner, client):
    link = invite(owner, "viewer")
    assert link.split("/")[2] not in str(Invitation.objects.values()) + owner.get(MEMBERS).text
    assert [client.get(link).status_code, client.head(link).status_code] == [200, 200]
    assert "is taken" in client.post(link, NEWCOMER | {"username": "Admin"}).text
    client.post(link, NEWCOMER)
    assert (is_signed_in(client), member("fourth").role) == (True, "viewer")
    assert sign_in(PASSWORD, "fourth").status_code == 302
    assert Client().post(link, NEWCOMER | {"username": "fifth"}).status_code == 403
    assert not User.objects.filter(username="fifth").exists()


@pytest.mark.django_db(transaction=True)
def test_a_race_for_an_invitation_has_one_winner(agent):
    secret = invitations.issue(actor_for(member("admin")), role="editor")
    assert succeeded_of(lambda name: invitations.accept(secret, User(username=name)), "abcd") == 1
    assert User.objects.count() == Member.objects.count() == 2


def test_a_member_neither_spends_an_invitation_nor_changes_role(owner, editor, stranger):
    link = invite(owner, "owner")
    editor.post(link)
    stranger.get(link)
    assert stranger.get(MEMBERS).status_code == 404
    stranger.post(link)
    assert (member("second").role, member("third").role) == ("editor", "owner")


def test_a_reload_makes_no_second_link(owner, teammate):
    for path in MEMBERS, page_of("second"):
        first, second = (link_from(owner, path, role="editor", once=path) for _ in range(2))
        assert (Client().get(first).status_code, second) == (200, None)
    assert Invitation.objects.count() == 1


@pytest.mark.parametrize("model", [Invitation, PasswordReset])
@pytest.mark.parametrize("end", ["revoked", "expired", "issuer demoted"])
def test_links_end(owner, teammate, client, model, end):
    link = invite(owner) if model is Invitation else link_from(owner, page_of("second"))
    if end == "revoked":
        owner.post(re.search(r'action="(.*/revoke/)"', owner.get(MEMBERS).text)[1])
    elif end == "expired":
        model.objects.update(expires_at=timezone.now())
    else:
        owner.post(f"{page_of('second')}role/", {"role": "owner"})
        for role in "editor", "owner":
            signed_in_as("second").post(f"{page_of('admin')}role/", {"role": role})
    assert client.post(link, NEWCOMER | twice(PASSWORD)).status_code == 403
    assert "/revoke/" not in owner.get(MEMBERS).text


def test_a_reset_works_once_ends_sessions_and_leaves_a_trace(owner, editor, teammate, client):
    earlier, link = (link_from(owner, page_of("second")) for _ in range(2))
    assert link.split("/")[2] not in str(PasswordReset.objects.values())
    assert [client.get(each).status_code for each in (earlier, link, link)] == [403, 200, 200]
    assert is_signed_in(editor)
    client.post(link, twice(PASSWORD))
    assert "Issued by admin" in client.get("/n/default/account/").text
    assert not is_signed_in(editor)
    assert Client().post(link, twice("another-long-one")).status_code == 403
    assert sign_in(PASSWORD, "second").status_code == 302
    assert teammate.listed() == []


def test_a_change_of_password_ends_a_reset_link(owner, editor, client):
    link = link_from(owner, page_of("second"))
    editor.post("/n/default/account/", twice(PASSWORD))
    assert client.get(link).status_code == 403


@pytest.mark.parametrize("reach", ["is_staff", "is_superuser", "member elsewhere", "was elsewhere"])
def test_an_owner_cannot_take_over_an_account_that_reaches_further(owner, teammate, client, reach):
    link = link_from(owner, page_of("second"))
    if reach.startswith("is_"):
        User.objects.filter(username="second").update(**{reach: True})
    else:
        elsewhere = provisioning.ensure_member(member("second").user, "elsewhere")
        elsewhere.is_active = reach == "member elsewhere"
        elsewhere.save()
    assert client.post(link, twice(PASSWORD)).status_code == 403
    assert owner.post(page_of("second"), {"once": "x"}).status_code == 403
    assert not member("second").user.has_usable_password()


def test_an_owner_cannot_skip_their_own_old_password(stranger):
    own = Member.objects.get(user__username="third")
    assert stranger.post(f"/n/elsewhere/members/{own.pk}/", {"once": "x"}).status_code == 403
