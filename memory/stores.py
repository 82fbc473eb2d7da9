"""Finds the store behind a grant."""

from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import BigIntegerField, CharField, QuerySet

from accounts.access import Grant
from accounts.models import Project
from accounts.prepared import Slot, prepared
from memory.models import Store


def stores_of(grant: Grant) -> QuerySet[Store]:
    fields = grant.project_fields()
    return Store.objects.filter(**{f"project__{name}": value for name, value in fields.items()})


def read_store(grant: Grant) -> Store:
    """A project that was never written to reads as an empty one with default settings."""
    fields = grant.project_fields()
    for row in _store_by_project(fields["owner_id"] is not None).rows(**fields):
        return Store.from_db(DEFAULT_DB_ALIAS, row._fields, row)
    return Store(project_id=0, epoch="")


def cursors_of(stores: dict[str, Store]) -> dict[str, str]:
    """Where each project's feed ends, so that a client can tell whether its replica is behind."""
    return {project: store.cursor_at(store.last_change) for project, store in stores.items()}


def create_store(grant: Grant) -> None:
    """The store comes with its project: see `memory.apps`."""
    Project.objects.get_or_create(**grant.project_fields())


@prepared
def _store_by_project(is_personal: bool) -> QuerySet[Store, Any]:
    stores = Store.objects.filter(
        project__namespace=Slot("namespace_id", BigIntegerField()),
        project__name=Slot("name", CharField()),
        project__owner=Slot("owner_id", BigIntegerField()) if is_personal else None,
    )
    return stores.values_list(*(field.attname for field in Store._meta.concrete_fields))
