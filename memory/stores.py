"""Finds the store behind a grant."""

from django.db.models import QuerySet

from accounts.access import Grant
from accounts.models import Project
from memory.models import Store


def stores_of(grant: Grant) -> QuerySet[Store]:
    fields = grant.project_fields()
    return Store.objects.filter(**{f"project__{name}": value for name, value in fields.items()})


def read_store(grant: Grant) -> Store:
    """A project that was never written to reads as an empty one with default settings."""
    return next(iter(stores_of(grant)), None) or Store(project_id=0, epoch="")


def cursors_of(stores: dict[str, Store]) -> dict[str, str]:
    """Where each project's feed ends, so that a client can tell whether its replica is behind."""
    return {project: store.cursor_at(store.last_change) for project, store in stores.items()}


def create_store(grant: Grant) -> None:
    """The store comes with its project: see `memory.apps`."""
    Project.objects.get_or_create(**grant.project_fields())
