"""The one place that answers "may this actor do that?"."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import Group, User
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from accounts.models import Agent, ClosedPersonal, Member, Namespace, Project, Token
from accounts.project_aliases import resolve_name
from memsea.core.errors import Forbidden
from memsea.core.names import PERSONAL, check_name

SERVER_NAME = "memsea"


@dataclass(frozen=True, kw_only=True)
class Actor:
    """An agent or a person, acting in one namespace."""

    key: str  # stable through renames and new tokens
    name: str
    namespace_id: int
    member_id: int | None
    can_write: bool
    is_owner: bool = False
    projects: tuple[str, ...] | None = None  # None for all
    excludes_personal: bool = False
    via: str = ""
    cursor: str = ""  # how far its replica has read the project's changes


@dataclass(frozen=True)
class Grant:
    """Proof that an actor may read a project, which need not exist yet."""

    actor: Actor
    project: str  # as the actor named it
    stored_as: str  # differs when that is a former name

    def require_write(self) -> None:
        if not self.actor.can_write:
            raise Forbidden("This token or member may only read.", code="read_only")

    def project_fields(self) -> dict[str, Any]:
        return {
            "namespace_id": self.actor.namespace_id,
            "name": self.stored_as,
            "owner_id": self.actor.member_id if self.project == PERSONAL else None,
        }


def actor_for(member: Member) -> Actor:
    """The actor for a person in the console."""
    return Actor(
        key=f"user:{member.user_id}",
        name=member.user.get_username(),
        namespace_id=member.namespace_id,
        member_id=member.pk,
        can_write=member.role != Member.Role.VIEWER,
        is_owner=member.role == Member.Role.OWNER,
        excludes_personal=ClosedPersonal.applies_to(member.user),
        via="console",
    )


def server_grant(project: Project, *, via: str) -> Grant:
    """A grant for what the server does by itself."""
    return _project_grant(project, SERVER_NAME, SERVER_NAME, can_write=True, via=via)


def memberships_of(user: User) -> QuerySet[Member]:
    members = Member.objects.filter(user=user, is_active=True)
    return members.select_related("namespace", "user__closed_personal").order_by("namespace__name")


def require_owner(actor: Actor) -> None:
    if not actor.is_owner:
        raise Forbidden(_("Only an owner of the namespace may do this."))


def authorize(actor: Actor, project: str) -> Grant:
    stored_as = resolve_name(actor.namespace_id, check_name(project, "project"))
    if actor.projects is not None and stored_as not in actor.projects:
        what = f"the project '{project}'"
        if project in actor.projects:
            what = f"the project that '{project}' was merged into"
        raise Forbidden(f"This token does not cover {what}.", details={"project": project})
    if project == PERSONAL and actor.excludes_personal:
        raise Forbidden(
            f"This token does not cover the project '{PERSONAL}', since a staff user gave it out, "
            "or a password reset had closed that project. Its member can create one that does. "
            "Their account page says whether they must first reopen the project.",
            details={"project": project, "excludes_personal": True},
        )
    return Grant(actor, project, stored_as)


def visible_projects(actor: Actor) -> QuerySet[Project]:
    projects = Project.objects.filter(
        Q(owner=None) | Q(owner=actor.member_id), namespace=actor.namespace_id
    )
    if actor.excludes_personal:
        projects = projects.filter(owner=None)
    return projects if actor.projects is None else projects.filter(name__in=actor.projects)


def admin_visible(user: User, rows: QuerySet) -> QuerySet:
    """Those of the rows that a staff user's permissions in the Django admin reach."""
    if user.is_superuser:
        return rows
    namespaces = memberships_of(user).values("namespace")
    reach = {
        Namespace: Q(pk__in=namespaces),
        Member: Q(namespace__in=namespaces),
        Project: Q(namespace__in=namespaces),
        Agent: Q(member__namespace__in=namespaces),
        Token: Q(agent__member__namespace__in=namespaces),
        User: Q(pk__in=Member.objects.filter(namespace__in=namespaces).values("user")),
        Group: Q(user=user),
    }
    return rows.filter(reach[rows.model])


def admin_visible_projects(user: User) -> QuerySet[Project]:
    """Projects whose cards the Django admin shows: never another person's personal one."""
    own = Q(owner__user=user, owner__user__closed_personal=None)
    return admin_visible(user, Project.objects.filter(Q(owner=None) | own))


def authorize_admin(user: User, project: Project) -> Grant:
    if not admin_visible_projects(user).filter(pk=project.pk).exists():
        raise Forbidden("You may not open this project.")
    writers = project.namespace.members.filter(user=user).exclude(role="viewer")
    can_write = user.is_superuser or writers.exists()
    return _project_grant(project, f"user:{user.pk}", str(user), can_write=can_write, via="admin")


def _project_grant(project: Project, key: str, name: str, **rest: Any) -> Grant:
    """A grant for a given project. In a personal one, the actor stands in for its owner."""
    namespace_id, member_id = project.namespace_id, project.owner_id
    actor = Actor(key=key, name=name, namespace_id=namespace_id, member_id=member_id, **rest)
    return Grant(actor, project.name, project.name)
