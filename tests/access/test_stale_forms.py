"""A page that was opened before access ended cannot bring it back."""

from html.parser import HTMLParser

import pytest
from django.contrib.auth.models import Group, Permission, User

from accounts.models import Member, Token
from tests.access import world
from tests.console.conftest import signed_in_as

MEMBER = Member.objects.filter(user__username="second")
USER = User.objects.filter(username="second")
TOKEN = Token.objects.filter(agent__name="gemini")
NAMESPACE_PAGE = "/admin/accounts/namespace/{member.namespace_id}/change/"
MEMBER_PAGE = "/admin/accounts/member/{member.pk}/change/"
USER_PAGE = "/admin/auth/user/{member.user_id}/change/"
TOKEN_PAGE = "/admin/accounts/token/{token.pk}/change/"
SCOPE_PAGE = "/n/default/agents/tokens/{token.pk}/"
ROLE_PAGE = "/n/default/members/{member.pk}/"

ENDINGS = {
    "removed": (lambda: MEMBER.update(is_active=False), NAMESPACE_PAGE, MEMBER_PAGE, ROLE_PAGE),
    "lowered": (lambda: MEMBER.update(role="viewer"), NAMESPACE_PAGE, MEMBER_PAGE, ROLE_PAGE),
    "disabled": (lambda: USER.update(is_active=False), USER_PAGE),
    "not staff": (lambda: USER.update(is_staff=False), USER_PAGE),
    "no permission": (lambda: USER.get().user_permissions.clear(), USER_PAGE),
    "no group": (lambda: USER.get().groups.clear(), USER_PAGE),
    "group narrowed": (
        lambda: Group.objects.get().permissions.clear(),
        "/admin/auth/group/{group.pk}/change/",
    ),
    "read only": (lambda: TOKEN.update(access="ro"), TOKEN_PAGE, SCOPE_PAGE),
    "narrowed": (lambda: TOKEN.update(projects=["kiln"]), TOKEN_PAGE, SCOPE_PAGE),
    "expired": (lambda: TOKEN.update(expires_at="2020-01-01T00:00Z"), TOKEN_PAGE, SCOPE_PAGE),
    "revoked": (lambda: TOKEN.update(revoked_at="2020-01-01T00:00Z"), TOKEN_PAGE, SCOPE_PAGE),
}


class FormValues(HTMLParser):
    """What a browser would send for the fields of a page."""

    def __init__(self, page):
        super().__init__()
        self.values, self.select = {}, None
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        is_unticked = given.get("type") in ("checkbox", "radio") and "checked" not in given
        if tag == "select":
            self.select = given["name"]
        elif tag == "option" and "selected" in given:
            self.values.setdefault(self.select, []).append(given["value"])
        elif tag == "input" and "name" in given and given["type"] != "submit" and not is_unticked:
            default = "on" if given["type"] == "checkbox" else ""
            self.values.setdefault(given["name"], []).append(given.get("value", default))


@pytest.fixture
def open_page(teammate):
    """Returns a function that saves the page as it was shown."""
    user, permissions = USER.get(), Permission.objects.filter(codename__endswith="_token")
    user.groups.create(name="helpers").permissions.set(permissions)
    user.user_permissions.set(permissions)
    USER.update(is_staff=True)

    def open_page(page):
        browser = signed_in_as("second" if page == SCOPE_PAGE else "admin")
        path = page.format(member=MEMBER.get(), token=TOKEN.get(), group=Group.objects.get())
        values = FormValues(browser.get(path)).values
        action = path + "role/" * (page == ROLE_PAGE)
        return lambda **changes: browser.post(action, values | changes, follow=True)

    return open_page


def access():
    return {row for row in world.contents() if not row.startswith("LogEntry")}


@pytest.mark.parametrize(
    ("ending", "page"), [(name, page) for name, (_, *pages) in ENDINGS.items() for page in pages]
)
def test_a_stale_page_changes_nothing(open_page, ending, page):
    save = open_page(page)
    ENDINGS[ending][0]()
    before = access()
    reply = save()
    assert access() == before
    if reply.status_code == 200 and ending != "revoked":
        assert "Someone changed this" in reply.text


@pytest.mark.parametrize(
    ("page", "changes"),
    [
        (NAMESPACE_PAGE, {"members-1-role": "viewer"}),
        (MEMBER_PAGE, {"role": "viewer"}),
        (ROLE_PAGE, {"role": "viewer"}),
        (TOKEN_PAGE, {"access": "ro"}),
        (SCOPE_PAGE, {"access": "ro"}),
        (USER_PAGE, {"is_active": []}),
    ],
)
def test_a_page_saves_although_its_user_and_token_were_used(open_page, teammate, page, changes):
    save = open_page(page)
    signed_in_as("second")
    teammate.add("Allowed")
    save(**changes)
    assert teammate.send("POST", "cards/", {"text": "Refused"}).status_code in (401, 403)
