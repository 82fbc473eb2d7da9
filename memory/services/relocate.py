"""Renames and merges projects, and moves cards between them."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from accounts import aliases
from accounts.access import Grant, require_owner
from accounts.models import Project
from memory.models import Card, Receipt, Store, Vector
from memory.services.change import erase
from memory.services.transaction import Write, writing
from memory.stores import create_store, read_store
from memsea.core.errors import InvalidInput
from memsea.core.names import PERSONAL, check_name, new_card_id


def move_card(grant: Grant, key: str, *, target: Grant, expected_version: int) -> str:
    """The card goes with its history, and leaves a tombstone. Returns its id in the target."""
    target.require_write()
    create_store(target)
    with _writing_both(grant, target) as (source, destination):
        source.load("key", [key])
        card = source.expect(key, expected_version)
        new_key = new_card_id() if destination.load("key", [key]) else key
        destination.adopt(new_key, list(card.revisions.order_by("version")), card.created_at)
        erase(source, card, "move")
    return new_key


def rename_project(grant: Grant, name: str) -> None:
    require_owner(grant.actor)
    _refuse_personal(grant.project, check_name(name, "name"))
    with writing(grant) as write:
        if Project.objects.filter(namespace=grant.actor.namespace_id, name=name).exists():
            raise InvalidInput(_("There is already a project of that name. Merge them instead."))
        aliases.rename(write.store.project, name)


def merge_projects(grant: Grant, *, into: Grant) -> None:
    """Every card, tombstone and receipt goes over. The target keeps its settings and its ids."""
    require_owner(grant.actor)
    _refuse_personal(grant.project, into.project)
    with _writing_both(grant, into) as (emptied, filled):
        source, target = emptied.store, filled.store
        taken = Card.objects.filter(store=target).values("key")
        for card in Card.objects.filter(store=source, key__in=taken):
            card.key = new_card_id()
            card.save(update_fields=["key"])
        reused = Receipt.objects.filter(store=target).values("key")
        clashing = Receipt.objects.filter(store=source, key__in=reused)
        Receipt.objects.filter(pk__in=list(clashing.values_list("pk", flat=True))).delete()

        Receipt.objects.filter(store=source).update(store=target)
        # Numbered after the target's own, so that its indexes and replicas read them as new.
        Card.objects.filter(store=source).update(
            store=target, change=F("change") + target.last_change
        )
        Vector.objects.filter(store=source).update(
            store=target, sequence=F("sequence") + target.last_vector
        )
        Store.objects.filter(pk=target.pk).update(
            last_change=target.last_change + source.last_change,
            last_vector=target.last_vector + source.last_vector,
        )
        aliases.absorb(source.project, target.project)


@contextmanager
def _writing_both(first: Grant, second: Grant) -> Iterator[tuple[Write, Write]]:
    """Locks are taken in one order everywhere, so that two of these cannot deadlock."""
    if first.stored_as == second.stored_as:
        raise InvalidInput(_("Choose another project."))
    ordered = sorted([first, second], key=lambda grant: read_store(grant).pk)
    with transaction.atomic(), writing(ordered[0]) as lower, writing(ordered[1]) as higher:
        yield (lower, higher) if ordered[0] is first else (higher, lower)


def _refuse_personal(*names: str) -> None:
    if PERSONAL in names:
        raise InvalidInput(_("A personal project cannot be renamed or merged. Move its cards."))
