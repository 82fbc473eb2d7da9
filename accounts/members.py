"""Changes who is in a namespace, and in what role."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts import tokens
from accounts.access import Actor, require_owner
from accounts.models import Invitation, Member, Namespace, PasswordReset, Token
from infra.db.deadlocks import retry_on_deadlock
from memsea.core.errors import Conflict, Forbidden, NotFound


def of_namespace(namespace_id: int) -> QuerySet[Member]:
    members = Member.objects.filter(namespace=namespace_id, is_active=True)
    return members.select_related("user", "namespace").order_by("user__username")


def owners() -> QuerySet[Member]:
    return Member.objects.filter(role=Member.Role.OWNER, is_active=True, user__is_active=True)


def find(actor: Actor, member_id: int) -> Member:
    if member := of_namespace(actor.namespace_id).filter(pk=member_id).first():
        return member
    raise NotFound(_("There is no such member."))


@retry_on_deadlock
def change_role(actor: Actor, member_id: int, role: str) -> Member:
    with as_owner(actor):
        member = find(actor, member_id)
        member.role = Member.Role(role)
        return _save(member)


@retry_on_deadlock
def remove(actor: Actor, member_id: int) -> Member:
    """Deactivates a member. Their agents and personal project stay, in case they return."""
    with as_owner(actor):
        member = find(actor, member_id)
        member.is_active = False
        return _save(member)


def add_member(user: User, namespace_id: int, role: str) -> Member:
    """Creates or reactivates a membership. Call it inside `namespace_lock`."""
    revoke_stale_access(namespace_id)
    member, _is_new = Member.objects.update_or_create(
        user=user, namespace_id=namespace_id, defaults={"role": role, "is_active": True}
    )
    return member


def revoke_stale_access(namespace_id: int) -> None:
    """Revokes the tokens and links of former members and owners, so a return revives nothing."""
    removed = Member.objects.filter(namespace=namespace_id, is_active=False)
    tokens.revoke(Token.objects.filter(agent__member__in=removed))
    PasswordReset.objects.filter(member__in=removed, used_at=None).delete()
    for links in Invitation.objects.all(), PasswordReset.objects.filter(used_at=None):
        links.filter(issuer__namespace=namespace_id).exclude(issuer__in=owners()).delete()


@contextmanager
def namespace_lock(namespace_id: int) -> Iterator[None]:
    with transaction.atomic():
        Namespace.objects.select_for_update().get(pk=namespace_id)
        yield


@contextmanager
def as_owner(actor: Actor) -> Iterator[None]:
    require_owner(actor)
    with namespace_lock(actor.namespace_id):
        # Two owners may be removing each other at this moment.
        if not owners().filter(pk=actor.member_id or 0).exists():
            raise Forbidden(_("You are no longer an owner of this namespace."))
        yield


def _save(member: Member) -> Member:
    member.save(update_fields=["role", "is_active"])
    if not owners().filter(namespace=member.namespace_id).exists():
        raise Conflict(_("A namespace needs an owner. Make someone else an owner first."))
    revoke_stale_access(member.namespace_id)
    return member
