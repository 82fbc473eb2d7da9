"""Creates the users, members and agents that a command names, where they are missing."""

from collections.abc import Sequence
from datetime import datetime

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from accounts import tokens
from accounts.models import Agent, ClosedPersonal, Member, Namespace, Token
from accounts.project_aliases import resolve_name
from memsea.core.errors import InvalidInput
from memsea.core.names import check_name

DEFAULT_NAMESPACE = "default"


def first_admin() -> User:
    admins = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    if admin := admins.first():
        return admin
    if User.objects.filter(username="admin").exists():
        raise InvalidInput("There is no active admin. Run `memsea manage createsuperuser`.")
    # It has no password until someone sets one; a sign-in link is the way in.
    return User.objects.create_superuser("admin")


def active_user(username: str) -> User:
    if user := User.objects.filter(username=username, is_active=True).first():
        return user
    raise InvalidInput(f"There is no active user '{username}'.")


@transaction.atomic
def create_token(
    *,
    agent: str,
    namespace: str = DEFAULT_NAMESPACE,
    username: str | None = None,
    projects: Sequence[str] = (),
    access: str = Token.Access.READ_WRITE,
    expires_at: datetime | None = None,
) -> str:
    member = ensure_member(_ensure_user(username) if username else first_admin(), namespace)
    if not (member.is_active and member.user.is_active):
        raise InvalidInput.of_field("user", f"{member.user} was removed from {namespace}")
    return tokens.issue(new_token(member, agent, access, projects, expires_at))


def new_token(
    member: Member, agent: str, access: str, projects: Sequence[str], expires_at: datetime | None
) -> Token:
    """An unsaved token with a checked scope and no secret yet. It creates a missing agent."""
    token = Token(access=access, projects=project_scope(member, projects), expires_at=expires_at)
    token.excludes_personal = ClosedPersonal.applies_to(member.user)
    tokens.check_scope(token)
    token.agent, _ = Agent.objects.get_or_create(member=member, name=check_name(agent, "agent"))
    return token


def project_scope(
    member: Member, projects: Sequence[str], *, kept: Sequence[str] = ()
) -> list[str] | None:
    """A token's list of projects, with former names resolved unless they are in `kept`."""
    names = [
        name if name in kept else resolve_name(member.namespace_id, check_name(name, "project"))
        for name in projects
    ]
    return list(dict.fromkeys(names)) or None


def ensure_member(user: User, namespace: str) -> Member:
    space, is_new = Namespace.objects.get_or_create(name=check_name(namespace, "namespace"))
    role = Member.Role.OWNER if is_new or user.is_superuser else Member.Role.EDITOR
    return Member.objects.get_or_create(namespace=space, user=user, defaults={"role": role})[0]


def _ensure_user(username: str) -> User:
    if username == "admin" and not User.objects.filter(is_superuser=True).exists():
        return first_admin()
    if user := User.objects.filter(username=username).first():
        return user
    user = User(username=username)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise InvalidInput.of_field("user", " ".join(error.messages)) from None
    user.save()
    return user
