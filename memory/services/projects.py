"""Changes that concern a whole project."""

from collections.abc import Iterable
from typing import Any
from zoneinfo import available_timezones

import msgspec
from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from accounts.access import Actor, Grant, authorize
from infra.db.deadlocks import retry_on_deadlock
from memory import task_runner
from memory.models import AWAITS_VECTOR, Card, State, Store
from memory.services.transaction import writing
from memory.stores import create_store, read_store
from memsea.core.errors import InvalidInput
from memsea.core.parsing import as_object, parse
from memsea.core.requests import ProjectSettings


def create_project(actor: Actor, name: str) -> None:
    grant = authorize(actor, name)
    grant.require_write()
    if grant.stored_as != name:
        raise InvalidInput(_("Agents still reach another project by that name. Choose another."))
    create_store(grant)


def retry_embedding(grant: Grant) -> int:
    """Queue at once the cards that could not be embedded. Returns their number."""
    grant.require_write()
    failed = Card.objects.filter(store=read_store(grant).pk, embed_retry_at__isnull=False)
    count = failed.update(embed_retry_at=None)
    task_runner.request(task_runner.EMBED_PENDING)
    return count


def parse_settings(data: Any) -> ProjectSettings:
    settings = parse(data, ProjectSettings)
    if settings.time_zone and settings.time_zone not in available_timezones():
        raise InvalidInput.of_field("time_zone", "expected an IANA name, such as Asia/Shanghai")
    return settings


@retry_on_deadlock
def change_settings(grant: Grant, data: Any) -> ProjectSettings:
    """Update settings. Those that are left out stay as they are; null restores the default."""
    grant.require_write()
    parse_settings(data)
    with writing(grant, may_create_project=True) as write:
        settings = parse(write.store.overrides | as_object(data), ProjectSettings)
        Store.objects.filter(pk=write.store.pk).update(overrides=msgspec.to_builtins(settings))
    return settings


def reindex(stores: Iterable[Store]) -> int:
    """Have every process rebuild these indexes, and queue their cards for embedding.

    Old vectors keep serving until they are replaced. Returns the number of cards queued.
    """
    queued = 0
    for store in stores:
        with transaction.atomic():
            Store.objects.filter(pk=store.pk).update(index_generation=F("index_generation") + 1)
            queued += Card.objects.filter(store=store, state=State.ACTIVE).update(
                embedded_space=AWAITS_VECTOR, embed_retry_at=None
            )
    return queued
