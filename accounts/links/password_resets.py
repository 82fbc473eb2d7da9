"""Single-use links that set a member's password.

Whoever holds one becomes that user everywhere, so an owner gets one only for a user who has
nothing outside the owner's namespace. That is checked again when the link is used. The user's
personal project is closed unless the holder also proves to be them.
"""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import members, personal, tokens
from accounts.access import Actor, require_owner
from accounts.models import Member, PasswordReset
from accounts.throttling import login_throttle
from infra.db.deadlocks import retry_on_deadlock
from memsea.core.errors import Forbidden, NotFound

LIFETIME = timedelta(hours=24)


def denial_reason(member: Member, *, issuer_id: int | None) -> str:
    """Why that owner may not reset this member's password, or nothing."""
    user = member.user
    if member.pk == issuer_id:
        return _("Change your own password on your account page.")
    if not (member.is_active and user.is_active):
        return _("This account is disabled.")
    # A past membership counts too: it keeps a personal project, and can be restored.
    if user.is_staff or user.is_superuser or user.memberships.exclude(pk=member.pk).exists():
        return _(
            "This account reaches beyond this namespace, so only someone who runs the server "
            "can reset its password."
        )
    return ""


@retry_on_deadlock
def issue(actor: Actor, member_id: int) -> str:
    """Replaces any earlier link, and returns the new secret, which cannot be read again."""
    with members.as_owner(actor):
        member = members.find(actor, member_id)
        if reason := denial_reason(member, issuer_id=actor.member_id):
            raise Forbidden(reason)
        PasswordReset.objects.filter(member=member, used_at=None).delete()
        reset = PasswordReset(
            issuer_id=actor.member_id or 0, member=member, replaces=_fingerprint(member.user)
        )
        return tokens.issue_link(reset, LIFETIME)


def pending(actor: Actor) -> list[PasswordReset]:
    require_owner(actor)
    return _usable(PasswordReset.objects.filter(member__namespace=actor.namespace_id))


@retry_on_deadlock
def revoke(actor: Actor, reset_id: int) -> None:
    with members.as_owner(actor):
        unused = PasswordReset.objects.filter(member__namespace=actor.namespace_id, used_at=None)
        unused.filter(pk=reset_id).delete()


def find(secret: str) -> PasswordReset:
    if usable := _usable(PasswordReset.objects.filter(sha256=tokens.sha256(secret))):
        return usable[0]
    raise NotFound(_("This reset link was used, was revoked or has expired. Ask for a new one."))


@retry_on_deadlock
def redeem(secret: str, password: str, *, earlier_token: str = "") -> User:
    """Uses up the link and sets the password, which also ends the user's browser sessions."""
    with members.namespace_lock(find(secret).member.namespace_id):
        # Of two requests that race, the second finds nothing here.
        reset = find(secret)
        reset.used_at = timezone.now()
        reset.save(update_fields=["used_at"])
        user = reset.member.user
        if personal.is_valid_personal_token(user, earlier_token):
            personal.reopen(user, password)
        else:
            personal.close(user, password)
    login_throttle.reset_attempts(user.get_username())
    return user


def history(user: User) -> QuerySet[PasswordReset]:
    """The user's past resets, so that one that they did not ask for cannot go unnoticed."""
    used = PasswordReset.objects.filter(member__user=user).exclude(used_at=None)
    return used.select_related("issuer__user").order_by("-used_at")


def _usable(resets: QuerySet[PasswordReset]) -> list[PasswordReset]:
    resets = resets.filter(used_at=None, expires_at__gt=timezone.now(), issuer__in=members.owners())
    return [
        reset
        for reset in resets.select_related("member__user", "issuer__user").order_by("-pk")
        if reset.replaces == _fingerprint(reset.member.user)
        and not denial_reason(reset.member, issuer_id=reset.issuer_id)
    ]


def _fingerprint(user: User) -> str:
    return tokens.sha256(user.password)
