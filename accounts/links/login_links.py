"""Single-use links that sign a person in without a password."""

import time
from datetime import timedelta

from django.contrib.auth.models import User
from django.contrib.sessions.backends.base import SessionBase
from django.urls import reverse
from django.utils import timezone

from accounts.models import LoginLink
from accounts.tokens import issue_link, sha256

LIFETIME = timedelta(minutes=15)
_USED_AT = "login_link_used_at"


def create(user: User, server_url: str) -> str:
    LoginLink.objects.filter(expires_at__lte=timezone.now()).delete()
    secret = issue_link(LoginLink(user=user), LIFETIME)
    return server_url + reverse("login-link", args=[secret])


def redeem(secret: str) -> User | None:
    links = LoginLink.objects.filter(
        sha256=sha256(secret), expires_at__gt=timezone.now(), user__is_active=True
    )
    link = links.select_related("user").first()
    # Of two requests that race, only one deletes the row.
    return link.user if link and link.delete()[0] else None


def record_use(session: SessionBase) -> None:
    session[_USED_AT] = time.time()


def was_just_used(session: SessionBase) -> bool:
    """Whether this session came from a link so recently that it needs no old password."""
    return time.time() - session.get(_USED_AT, 0) < LIFETIME.total_seconds()
