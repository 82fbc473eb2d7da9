"""Namespaces, their members, projects, agents and tokens, and single-use links."""

import uuid
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memsea.core.names import NAME_PATTERN, NAME_RULE, PERSONAL

validate_name = RegexValidator(rf"^{NAME_PATTERN}\Z", f"{NAME_RULE[0].upper()}{NAME_RULE[1:]}.")


class Namespace(models.Model):
    """A person or team. Nothing is shared between namespaces."""

    name = models.CharField(max_length=80, unique=True, validators=[validate_name])
    # Lets a client tell this namespace from one of the same name on another server.
    uid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Member(models.Model):
    class Role(models.TextChoices):
        VIEWER = "viewer", _("Viewer")
        EDITOR = "editor", _("Editor")
        OWNER = "owner", _("Owner")

    namespace = models.ForeignKey(Namespace, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role, default=Role.EDITOR)
    is_active = models.BooleanField(
        default=True, help_text="Untick to remove the member: their tokens stop working."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["namespace", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.namespace}"


class Project(models.Model):
    namespace = models.ForeignKey(Namespace, models.CASCADE, related_name="projects")
    name = models.CharField(max_length=80, validators=[validate_name])
    owner = models.ForeignKey(
        Member,
        models.CASCADE,
        null=True,
        editable=False,
        help_text="Set only on a member's personal project.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "namespace", "name", Coalesce("owner", 0), name="one_project_of_a_name"
            )
        ]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" + (f" ({self.owner.user})" if self.owner else "")

    def clean(self) -> None:
        if (self.name == PERSONAL) != (self.owner_id is not None):
            raise ValidationError({"name": f"'{PERSONAL}' is the name of a member's own project."})
        same_name = {"namespace_id": self.namespace_id, "name": self.name}
        namesakes = Project.objects.filter(owner=self.owner, **same_name).exclude(pk=self.pk)
        if namesakes.exists() or ProjectAlias.objects.filter(**same_name).exists():
            raise ValidationError({"name": "This namespace already has a project of that name."})


class ProjectAlias(models.Model):
    """A project's former name. Clients derive names from their workspace, and go on using it."""

    namespace = models.ForeignKey(Namespace, models.CASCADE, related_name="+")
    name = models.CharField(max_length=80)
    project = models.ForeignKey(Project, models.CASCADE, related_name="aliases")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["namespace", "name"], name="one_alias_of_a_name")
        ]

    def __str__(self) -> str:
        return self.name


class Agent(models.Model):
    member = models.ForeignKey(Member, models.CASCADE, related_name="agents")
    name = models.CharField(max_length=80, validators=[validate_name])
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["member", "name"], name="one_agent_of_a_name")
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.member})"

    def clean(self) -> None:
        # A form skips the constraint when `member` is read-only.
        namesakes = Agent.objects.filter(member=self.member_id, name=self.name)
        if namesakes.exclude(pk=self.pk).exists():
            raise ValidationError({"name": "This member already has an agent of that name."})


class Token(models.Model):
    class Access(models.TextChoices):
        READ_ONLY = "ro", _("Read only")
        READ_WRITE = "rw", _("Read and write")

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="tokens")
    sha256 = models.CharField(max_length=64, unique=True, editable=False)
    access = models.CharField(max_length=2, choices=Access, default=Access.READ_WRITE)
    # Names rather than keys, since a project exists only from its first write. Null means all.
    projects = models.JSONField(null=True, blank=True)
    # Set for good on a token that someone other than its member may hold.
    excludes_personal = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, editable=False)
    last_used_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        return f"Token {self.pk} of {self.agent.name}"

    @property
    def covers_personal(self) -> bool:
        return not self.excludes_personal and (self.projects is None or PERSONAL in self.projects)

    @property
    def state(self) -> str:
        has_expired = self.expires_at and self.expires_at <= timezone.now()
        return "revoked" if self.revoked_at else "expired" if has_expired else "active"


class LoginLink(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    sha256 = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Sign-in link of {self.user}"


class OwnerLink(models.Model):
    """A single-use link, which works only while its issuer is an owner."""

    issuer = models.ForeignKey(Member, models.CASCADE, related_name="+")
    sha256 = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        abstract = True


class Invitation(OwnerLink):
    role = models.CharField(max_length=10, choices=Member.Role)
    note = models.CharField(max_length=80, blank=True)

    def __str__(self) -> str:
        return f"Invitation from {self.issuer}"


class PasswordReset(OwnerLink):
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    # A digest of the stored password hash, so that any change of password ends the link.
    replaces = models.CharField(max_length=64)
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Password reset of {self.member}"


class ClosedPersonal(models.Model):
    """Marks a user whose personal projects are closed. See `accounts.personal`."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="closed_personal"
    )

    def __str__(self) -> str:
        return f"Closed personal projects of {self.user}"

    @staticmethod
    def applies_to(user: Any) -> bool:
        return hasattr(user, "closed_personal")
