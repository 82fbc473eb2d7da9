"""Single-use links that sign a person in without a password."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from accounts.models import LoginLink
from accounts.tokens import sha256

LIFETIME = timedelta(minutes=15)


def create(user: User, server_url: str) -> str:
    now = timezone.now()
    LoginLink.objects.filter(expires_at__lte=now).delete()
    secret = secrets.token_urlsafe(32)
    LoginLink.objects.create(user=user, sha256=sha256(secret), expires_at=now + LIFETIME)
    return server_url + reverse("login-link", args=[secret])


def redeem(secret: str) -> User | None:
    links = LoginLink.objects.filter(
        sha256=sha256(secret), expires_at__gt=timezone.now(), user__is_active=True
    )
    link = links.select_related("user").first()
    # Of two requests that race, only one deletes the row.
    return link.user if link and link.delete()[0] else None
