"""Single-use links that let whoever holds one join a namespace."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import members, tokens
from accounts.access import Actor, memberships_of, require_owner
from accounts.models import Invitation, Member
from infra.db.deadlocks import retry_on_deadlock
from memsea.core.errors import Conflict, NotFound

LIFETIME = timedelta(days=7)


@retry_on_deadlock
def issue(actor: Actor, *, role: str, note: str = "") -> str:
    """Creates an invitation and returns its secret, which cannot be read again."""
    with members.as_owner(actor):
        Invitation.objects.filter(expires_at__lte=timezone.now()).delete()
        invitation = Invitation(issuer_id=actor.member_id or 0, role=Member.Role(role), note=note)
        return tokens.issue_link(invitation, LIFETIME)


def pending(actor: Actor) -> QuerySet[Invitation]:
    require_owner(actor)
    return _usable().filter(issuer__namespace=actor.namespace_id).order_by("-pk")


@retry_on_deadlock
def revoke(actor: Actor, invitation_id: int) -> None:
    with members.as_owner(actor):
        pending(actor).filter(pk=invitation_id).delete()


def find(secret: str) -> Invitation:
    if invitation := _usable().filter(sha256=tokens.sha256(secret)).first():
        return invitation
    raise NotFound(_("This invitation was used, was revoked or has expired. Ask for a new one."))


def accept(secret: str, user: User) -> Member:
    """Uses up the invitation and adds the member. An unsaved `user` is saved only with it."""
    namespace_id = find(secret).issuer.namespace_id
    with members.namespace_lock(namespace_id):
        # Of two requests that race, the second finds nothing here.
        invitation = find(secret)
        if user.pk is None:
            try:
                user.save()
            except IntegrityError:
                raise Conflict(_("That user name is taken.")) from None
        elif member := memberships_of(user).filter(namespace=namespace_id).first():
            return member
        invitation.delete()
        return members.add_member(user, namespace_id, invitation.role)


def _usable() -> QuerySet[Invitation]:
    usable = Invitation.objects.filter(expires_at__gt=timezone.now(), issuer__in=members.owners())
    return usable.select_related("issuer__namespace", "issuer__user")
