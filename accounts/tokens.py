"""Issues, checks and revokes agents' tokens. Only a token's SHA-256 is ever stored."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import OperationalError
from django.db.models import CharField, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor
from accounts.models import Member, Token
from infra.db.prepared import Parameter, prepared
from infra.db.sqlite import busy_timeout
from memsea.core.errors import InvalidInput, Unauthorized
from memsea.core.names import PERSONAL

# Recording every use would put a durable write in front of every read.
LAST_USE_RESOLUTION = timedelta(minutes=1)


def sha256(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(token: Token) -> str:
    """Saves a new token and returns its secret, which cannot be read again."""
    secret = f"msea_{secrets.token_urlsafe(32)}"
    token.sha256 = sha256(secret)
    token.save()
    return secret


def issue_link(link: Any, lifetime: timedelta) -> str:
    """As `issue`, for the row of a single-use link."""
    secret = secrets.token_urlsafe(32)
    link.sha256, link.expires_at = sha256(secret), timezone.now() + lifetime
    link.save()
    return secret


def check_scope(token: Token) -> None:
    """Refuses a list of projects that promises more than the token would get."""
    if token.excludes_personal and PERSONAL in (token.projects or ()):
        raise InvalidInput(
            _(
                "This token cannot cover personal. Its member can create one that does, once their "
                "account page no longer says that the project is closed."
            )
        )


def revoke(tokens: QuerySet[Token]) -> int:
    return tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


def authenticate(secret: str, *, via: str = "") -> Actor:
    token = next(iter(_token_by_hash().rows(sha256=sha256(secret))), None)
    now = timezone.now()
    if token is None:
        raise Unauthorized("This server does not know the token.")
    if token.revoked_at:
        raise Unauthorized("The token was revoked.", code="token_revoked")
    if token.expires_at and token.expires_at <= now:
        raise Unauthorized("The token has expired.", code="token_expired")
    if not (token.agent__member__is_active and token.agent__member__user__is_active):
        raise Unauthorized("The token's member was removed.", code="token_revoked")

    if not token.last_used_at or now - token.last_used_at > LAST_USE_RESOLUTION:
        # Neither a full disk nor a long write may hold up a read.
        with suppress(OperationalError), busy_timeout(milliseconds=20):
            Token.objects.filter(pk=token.pk).update(last_used_at=now)
    role = token.agent__member__role
    return Actor(
        key=f"agent:{token.agent_id}",
        name=token.agent__name,
        namespace_id=token.agent__member__namespace_id,
        member_id=token.agent__member_id,
        can_write=token.access == Token.Access.READ_WRITE and role != Member.Role.VIEWER,
        is_owner=role == Member.Role.OWNER,
        projects=None if token.projects is None else tuple(token.projects),
        excludes_personal=token.excludes_personal,
        via=via,
    )


@prepared
def _token_by_hash() -> QuerySet[Token, Any]:
    scope = "access", "projects", "excludes_personal"
    times = "expires_at", "revoked_at", "last_used_at"
    agent = "agent_id", "agent__name", "agent__member_id"
    member = "namespace_id", "role", "is_active", "user__is_active"
    columns = "pk", *scope, *times, *agent, *(f"agent__member__{name}" for name in member)
    return Token.objects.filter(sha256=Parameter("sha256", CharField())).values_list(*columns)
