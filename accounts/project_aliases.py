"""Resolves and records a project's former names, after a rename or a merge."""

from typing import Any

from django.db.models import BigIntegerField, CharField, QuerySet

from accounts.models import Project, ProjectAlias, Token
from infra.db.prepared import Parameter, prepared
from memsea.core.names import PERSONAL


def resolve_name(namespace_id: int, name: str) -> str:
    if name == PERSONAL:
        return name
    found = _target().rows(namespace=namespace_id, name=name)
    return found[0].project__name if found else name


def rename(project: Project, name: str) -> None:
    """Renames a project and keeps the old name as an alias. Its tokens go on covering it."""
    former, project.name = project.name, name
    project.save(update_fields=["name"])
    release(project)
    ProjectAlias.objects.create(namespace_id=project.namespace_id, name=former, project=project)
    for token in tokens_limited_to(project.namespace_id, former):
        token.projects = list(dict.fromkeys([*(token.projects or ()), name]))
        token.save(update_fields=["projects"])


def merge(source: Project, target: Project) -> None:
    """Deletes the emptied source. Its tokens do not gain the target, whose cards they never saw."""
    source.aliases.update(project=target)
    ProjectAlias.objects.create(namespace_id=source.namespace_id, name=source.name, project=target)
    source.delete()


def release(project: Project) -> None:
    """Deletes the alias that has this project's name, if there is one."""
    ProjectAlias.objects.filter(namespace=project.namespace_id, name=project.name).delete()


def tokens_limited_to(namespace_id: int, name: str) -> list[Token]:
    tokens = Token.objects.filter(agent__member__namespace=namespace_id, revoked_at=None)
    return [token for token in tokens if name in (token.projects or ())]


@prepared
def _target() -> QuerySet[ProjectAlias, Any]:
    aliases = ProjectAlias.objects.filter(
        namespace=Parameter("namespace", BigIntegerField()), name=Parameter("name", CharField())
    )
    return aliases.values_list("project__name")
