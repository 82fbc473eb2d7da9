"""Reads, locks and creates the `Store` of a grant's project."""

from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import BigIntegerField, CharField, QuerySet

from accounts.access import Grant
from accounts.models import Project
from infra.db.prepared import Parameter, columns_of, prepared
from memory.models import Store


def read_store(grant: Grant) -> Store:
    """The project's store, or an unsaved empty one if the project was never written to."""
    return find_store(grant, locking=False) or Store(project_id=0, epoch="")


def cursors_of(stores: dict[str, Store]) -> dict[str, str]:
    """Where each project's feed ends, so that a client can tell whether its replica is behind."""
    return {project: store.cursor_at(store.last_change) for project, store in stores.items()}


def create_store(grant: Grant) -> None:
    """Create the project if it is missing. A signal in `memory.apps` adds its store."""
    Project.objects.get_or_create(**grant.project_fields())


def find_store(grant: Grant, *, locking: bool) -> Store | None:
    fields = grant.project_fields()
    rows = _store_by_project(fields["owner_id"] is not None, locking).rows(**fields)
    return Store.from_db(DEFAULT_DB_ALIAS, columns_of(Store), rows[0]) if rows else None


@prepared
def _store_by_project(is_personal: bool, locking: bool) -> QuerySet[Store, Any]:
    stores = Store.objects.filter(
        project__namespace=Parameter("namespace_id", BigIntegerField()),
        project__name=Parameter("name", CharField()),
        project__owner=Parameter("owner_id", BigIntegerField()) if is_personal else None,
    )
    if locking:
        stores = stores.select_for_update(of=("self",))
    return stores.values_list(*columns_of(Store))
