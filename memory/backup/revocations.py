"""Keeps revoked or reduced access that way when an older backup is restored."""

from collections.abc import Collection
from datetime import datetime

from django.contrib.admin.models import DELETION, LogEntry
from django.contrib.auth.models import Permission, User
from django.db.models import Max, Q

from accounts import members, tokens
from accounts.models import ClosedPersonal, Member, Namespace, Token

_ROLES_ASCENDING: list[str] = [Member.Role.VIEWER, Member.Role.EDITOR, Member.Role.OWNER]


class Revocations:
    """The present access. Create it before the rows are replaced; applying it only reduces."""

    def __init__(self) -> None:
        # A revocation that is made from now on waits, and then applies to the restored row.
        for locked in Member, User, Token:
            list(locked.objects.select_for_update().values_list("pk"))
        self._namespaces = list(Namespace.objects.values_list("uid", flat=True))
        deletions = LogEntry.objects.filter(action_flag=DELETION)  # only the admin deletes these
        self._last_deletion = deletions.aggregate(last=Max("action_time"))["last"]
        self._tokens = {token.sha256: token for token in Token.objects.all()}
        users = User.objects.select_related("closed_personal")
        self._users = {_user_key(user): user for user in users}
        self._permissions = {user_key: _permissions(user) for user_key, user in self._users.items()}
        self._members = {
            (member.namespace.uid, _user_key(member.user)): member
            for member in Member.objects.select_related("namespace", "user")
        }

    def apply(self) -> None:
        shared = list(Namespace.objects.filter(uid__in=self._namespaces))
        for user in User.objects.all() if shared else ():
            if later := self._users.get(_user_key(user)):
                _narrow_user(user, later)
                _narrow_permissions(user, self._permissions[_user_key(user)])
            elif self._was_deleted(user.date_joined):
                User.objects.filter(pk=user.pk).update(is_active=False)
        for namespace in shared:
            self._apply_in(namespace)

    def _apply_in(self, namespace: Namespace) -> None:
        for token in Token.objects.filter(agent__member__namespace=namespace):
            if later_token := self._tokens.get(token.sha256):
                _narrow_token(token, later_token)
            elif self._was_deleted(token.created_at):
                tokens.revoke(Token.objects.filter(pk=token.pk))
        for member in namespace.members.select_related("user"):
            if later := self._members.get((namespace.uid, _user_key(member.user))):
                member.is_active = member.is_active and later.is_active
                member.role = min(member.role, later.role, key=_ROLES_ASCENDING.index)
            elif self._was_deleted(member.created_at):
                member.is_active = False
            member.save()
        members.revoke_stale_access(namespace.pk)

    def _was_deleted(self, created_at: datetime) -> bool:
        """Whether a row that only the backup has was deleted, rather than added after this data."""
        return self._last_deletion is not None and created_at <= self._last_deletion


def _user_key(user: User) -> tuple[int, datetime]:
    return user.pk, user.date_joined


def _narrow_user(user: User, later: User) -> None:
    for flag in "is_active", "is_staff", "is_superuser":
        setattr(user, flag, getattr(user, flag) and getattr(later, flag))
    # The backup's password may have been changed because it leaked.
    if not user.last_login or (later.last_login and later.last_login >= user.last_login):
        user.password = later.password
    user.save()
    if ClosedPersonal.applies_to(later):
        ClosedPersonal.objects.get_or_create(user=user)


def _permissions(user: User) -> dict[tuple[str, str], int]:
    """A user's admin permissions, groups' too, by name: their keys differ between databases."""
    held = Permission.objects.filter(Q(user=user) | Q(group__user=user))
    rows = held.values_list("content_type__app_label", "codename", "pk")
    return {(app, name): pk for app, name, pk in rows}


def _narrow_permissions(user: User, later: Collection[tuple[str, str]]) -> None:
    restored = _permissions(user)
    if restored.keys() - later:
        user.groups.clear()
        user.user_permissions.set([pk for name, pk in restored.items() if name in later])


def _narrow_token(token: Token, later: Token) -> None:
    token.revoked_at = token.revoked_at or later.revoked_at
    token.expires_at = min(filter(None, [token.expires_at, later.expires_at]), default=None)
    token.excludes_personal |= later.excludes_personal
    if later.access == Token.Access.READ_ONLY:
        token.access = later.access
    if later.projects is not None:
        earlier = later.projects if token.projects is None else token.projects
        token.projects = [name for name in earlier if name in later.projects]
    token.save()
