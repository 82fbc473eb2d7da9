"""Closes a user's personal projects after an owner's password reset, and reopens them on proof.

Whoever used the reset link may not be the user. So reopening also replaces the password, which
ends that person's sessions, and the tokens that were made meanwhile never gain `personal`.
"""

from contextlib import suppress

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from accounts import tokens
from accounts.access import authorize
from accounts.models import ClosedPersonal
from infra.db.deadlocks import retry_on_deadlock
from memsea.core.errors import Forbidden, Unauthorized
from memsea.core.names import PERSONAL

REOPENED = _(
    "Your personal project is open again, and other browsers are signed out. Revoke any token "
    "that you did not create."
)


@retry_on_deadlock
@transaction.atomic
def close(user: User, password: str) -> None:
    _set_password(user, password)
    ClosedPersonal.objects.get_or_create(user=user)


def is_valid_personal_token(user: User, secret: str) -> bool:
    """Whether this is a working token that reaches the user's personal project already."""
    with suppress(Unauthorized, Forbidden):
        grant = authorize(tokens.authenticate(secret), PERSONAL)
        return user.memberships.filter(pk=grant.actor.member_id or 0).exists()
    return False


@retry_on_deadlock
@transaction.atomic
def reopen(user: User, password: str | None) -> None:
    """Reopens the personal projects, and sets the password. None leaves the user without one."""
    _set_password(user, password)
    ClosedPersonal.objects.filter(user=user).delete()


def _set_password(user: User, password: str | None) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
