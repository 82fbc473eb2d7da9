"""Who comes, and what each should be answered."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.contrib.auth.models import Permission, User
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from accounts import tokens
from accounts.access import actor_for
from accounts.links import password_resets
from accounts.models import Member, Project, Token
from accounts.provisioning import create_token
from tests.access.probes import (
    ADMIN,
    ANYONE,
    CONSOLE,
    MCP,
    MEMBER,
    MEMBRIDGE,
    OWNER,
    READ,
    REST,
    WRITE,
    Level,
    Probe,
)

SIGN_IN = "sent to sign in"
VISITOR = "visitor"  # an editor in `default`, with a personal project


class Visitor(NamedTuple):
    probes: list[Probe]
    arrive: Callable[[], Client]
    level: Level
    # The answer to whatever needs more. None leaves it to the probe.
    refusal: int | str | None = None
    # Set for someone who sends the world's ids to a place of their own: how paths change,
    # and the namespace and name of the project that they may then write to.
    names: dict[str, str] = {}
    own_project: tuple[str, str] | None = None
    target: str = "kiln"


def bearer(*changes, **options):
    def arrive():
        secret = create_token(agent="visiting", **{"username": VISITOR} | options)
        for change in changes:
            change()
        return Client(headers={"Authorization": f"Bearer {secret}"})

    return arrive


def browser(*changes, username=VISITOR, **options):
    def arrive():
        client = Client(**options)
        client.force_login(User.objects.get(username=username))
        for change in changes:
            change()
        return client

    return arrive


def member(**fields):
    return lambda: Member.objects.filter(user__username=VISITOR).update(**fields)


def user(username=VISITOR, **fields):
    return lambda: User.objects.filter(username=username).update(**fields)


def make_staff(username=VISITOR, apps=("memory",)):
    user(username, is_staff=True)()
    permissions = Permission.objects.filter(content_type__app_label__in=apps)
    User.objects.get(username=username).user_permissions.set(permissions)


def revoke():
    tokens.revoke(Token.objects.filter(agent__name="visiting"))


def expire():
    past = timezone.now() - timedelta(seconds=1)
    Token.objects.filter(agent__name="visiting").update(expires_at=past)
    Session.objects.update(expire_date=past)


def after_a_reset(arrive):
    """The world's `personal` becomes that of an editor whose reset link an owner then uses."""

    def arrive_later():
        owner, editor = (Member.objects.get(user__username=name) for name in ("admin", VISITOR))
        Project.objects.filter(owner=editor).update(owner=None, name="spare")
        Project.objects.filter(owner=owner).update(owner=editor)
        password_resets.redeem(password_resets.issue(actor_for(owner), editor.pk), "tide-table-76")
        return arrive()

    return arrive_later


def under(prefix, probes):
    return [probe for probe in probes if probe.path.startswith(prefix)]


def in_one_project(probes):
    return [probe for probe in probes if "ferry" not in str(probe)]


API = REST + MEMBRIDGE + MCP
PAGES = CONSOLE + ADMIN
CARD_ADMIN = under("/admin/memory/", ADMIN)
viewer, removed, disabled = member(role="viewer"), member(is_active=False), user(is_active=False)
superuser = user(is_staff=True, is_superuser=True)
EVERY_APP = "accounts", "auth", "memory"
THEIR_KILN = {"own_project": ("elsewhere", "kiln")}
THEIR_PERSONAL = {"own_project": ("default", "personal"), "target": "personal"}

AGENTS = {
    "a token that writes": Visitor(API, bearer(), WRITE),
    "a token for personal": Visitor(API, bearer(username="admin"), WRITE, target="personal"),
    "a token for this project": Visitor(in_one_project(API), bearer(projects=["kiln"]), WRITE),
    "no token": Visitor(API, Client, ANYONE, 401),
    "a made-up token": Visitor(
        API, partial(Client, headers={"Authorization": "Bearer msea_x"}), ANYONE, 401
    ),
    "a cookie for a token": Visitor(API, browser(username="admin"), ANYONE, 401),
    "a revoked token": Visitor(API, bearer(revoke), ANYONE, 401),
    "an expired token": Visitor(API, bearer(expire), ANYONE, 401),
    "a removed member's token": Visitor(API, bearer(removed), ANYONE, 401),
    "a disabled user's token": Visitor(API, bearer(disabled), ANYONE, 401),
    "a read-only token": Visitor(API, bearer(access="ro"), READ),
    "a viewer's token": Visitor(API, bearer(viewer), READ),
    "another project's token": Visitor(API, bearer(projects=["ferry", "Kiln"]), MEMBER),
    "a token without personal": Visitor(
        API, bearer(username="admin", projects=["kiln", "ferry"]), MEMBER, target="personal"
    ),
    "a token made after a reset": Visitor(API, after_a_reset(bearer()), MEMBER, target="personal"),
    "another project's token, at home": Visitor(
        API,
        bearer(projects=["ferry"]),
        WRITE,
        names={"project": "ferry"},
        own_project=("default", "ferry"),
    ),
    "another namespace's token": Visitor(
        API, bearer(username="third", namespace="elsewhere"), WRITE, **THEIR_KILN
    ),
    "a teammate's token, in personal": Visitor(API, bearer(), WRITE, **THEIR_PERSONAL),
}
PEOPLE = {
    "an owner and superuser": Visitor(PAGES, browser(username="admin"), OWNER),
    "an editor": Visitor(CONSOLE, browser(), WRITE),
    "a viewer": Visitor(CONSOLE, browser(viewer), READ),
    "nobody": Visitor(PAGES, Client, ANYONE, SIGN_IN),
    "a token for a cookie": Visitor(PAGES, bearer(username="admin"), ANYONE, SIGN_IN),
    "an expired session": Visitor(PAGES, browser(expire, username="admin"), ANYONE, SIGN_IN),
    "a disabled superuser": Visitor(PAGES, browser(superuser, disabled), ANYONE, SIGN_IN),
    "a removed member": Visitor(under("/n/", CONSOLE), browser(removed), MEMBER, 404),
    "another namespace's owner": Visitor(CONSOLE, browser(username="third"), MEMBER, 404),
    "another namespace's owner, at home": Visitor(
        [
            each
            for each in in_one_project(under("/n/", CONSOLE))
            if each.elsewhere or each.method == "GET"
        ],
        browser(username="third"),
        OWNER,
        names={"namespace": "elsewhere"},
        **THEIR_KILN,
    ),
    "a teammate, in personal": Visitor(
        in_one_project(each for each in under("/n/{namespace}/p/", CONSOLE) if each.needs < OWNER),
        browser(superuser, member(role="owner")),
        OWNER,
        **THEIR_PERSONAL,
    ),
    "the user of a reset link": Visitor(
        under("/n/{namespace}/p/", CONSOLE),
        after_a_reset(browser()),
        MEMBER,
        403,
        target="personal",
    ),
    "the user of a reset link, made staff": Visitor(
        [probe for probe in CARD_ADMIN if "_pk}" in str(probe)],
        after_a_reset(browser(make_staff)),
        WRITE,
        own_project=("default", "kiln"),
        target="personal",
    ),
    "a form from another site": Visitor(
        [probe._replace(needs=OWNER, refusal=403) for probe in PAGES if probe.method == "POST"],
        browser(username="admin", enforce_csrf_checks=True),
        ANYONE,
    ),
    "an owner who is not staff": Visitor(ADMIN, browser(member(role="owner")), ANYONE, SIGN_IN),
    "staff without permissions": Visitor(ADMIN, browser(user(is_staff=True)), MEMBER),
    "staff who look after cards": Visitor(ADMIN, browser(make_staff), WRITE),
    "staff of another namespace": Visitor(
        ADMIN, browser(partial(make_staff, "third"), username="third"), WRITE, **THEIR_KILN
    ),
    "staff of another namespace, with every permission": Visitor(
        [
            probe._replace(elsewhere=302) if "/delete/" in probe.path else probe
            for probe in under(("/admin/accounts/", "/admin/autocomplete/"), ADMIN)
            if "_pk}" in str(probe) or probe.method == "GET"
        ],
        browser(partial(make_staff, "third", EVERY_APP), username="third"),
        OWNER,
        **THEIR_KILN,
    ),
    "staff with permissions on users and groups": Visitor(
        [
            probe._replace(needs=OWNER)
            for probe in under("/admin/auth/", ADMIN)
            if probe.method == "POST" and "action" not in probe.data
        ],
        browser(partial(make_staff, apps=EVERY_APP)),
        WRITE,
    ),
    "staff who were removed": Visitor(
        CARD_ADMIN, browser(make_staff, removed), WRITE, **THEIR_KILN
    ),
    "a superuser, in a teammate's personal": Visitor(
        [probe for probe in CARD_ADMIN if "_pk}" in str(probe)]
        + under("/admin/accounts/project/{project_pk}/delete/", ADMIN),
        browser(superuser),
        OWNER,
        **THEIR_PERSONAL,
    ),
}
