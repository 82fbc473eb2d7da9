"""Renames and merges projects, and moves cards between them."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from accounts import project_aliases
from accounts.access import Grant, require_owner
from accounts.models import Project
from infra.db.deadlocks import retry_on_deadlock
from memory.models import Card, Facet, Proposal, Receipt, State, Store, Vector
from memory.queries.lookups import cards_in
from memory.services.merging import copies_merged_into
from memory.services.transaction import Write, writing
from memory.services.update import erase
from memory.stores import create_store, read_store
from memsea.core.errors import InvalidInput
from memsea.core.names import PERSONAL, check_name, new_card_id


@retry_on_deadlock
def move_card(grant: Grant, key: str, *, target: Grant, expected_version: int) -> str:
    """Move a card with its history, leaving a tombstone. Returns its id in the target."""
    target.require_write()
    create_store(target)
    with _writing_both(grant, target) as (source, destination):
        source.load("key", [key])
        card = source.expect(key, expected_version)
        new_keys: dict[str | None, str] = {}
        # Copies merged into it go too, so that a forget there still reaches them.
        for each in [card, *copies_merged_into(source, card)]:
            is_taken = destination.load("key", [each.key])
            new_key = new_keys[each.key] = new_card_id() if is_taken else each.key
            history = list(each.revisions.order_by("version"))
            moved = destination.create_with_history(new_key, history, each.created_at)
            successor = moved.current.superseded_by
            destination.record(moved, "move", superseded_by=new_keys.get(successor, successor))
            erase(source, each, "move")
    return new_keys[key]


@retry_on_deadlock
def rename_project(grant: Grant, name: str) -> None:
    require_owner(grant.actor)
    _refuse_personal(grant.project, check_name(name, "name"))
    namespace_id = grant.actor.namespace_id
    with writing(grant) as write:
        if Project.objects.filter(namespace=namespace_id, name=name).exists():
            raise InvalidInput(_("There is already a project of that name. Merge them instead."))
        if project_aliases.resolve_name(namespace_id, name) not in (name, grant.stored_as):
            message = _("Agents still reach another project by that name. Choose another.")
            raise InvalidInput(message)
        waiting = project_aliases.tokens_limited_to(namespace_id, name)
        if any(grant.stored_as not in (token.projects or ()) for token in waiting):
            message = _("A token lists that name, and would gain these cards. Change it first.")
            raise InvalidInput(message)
        project_aliases.rename(write.store.project, name)


@retry_on_deadlock
def merge_projects(grant: Grant, *, into: Grant) -> None:
    """Move every card, tombstone and receipt to the target, which keeps its settings."""
    require_owner(grant.actor)
    _refuse_personal(grant.project, into.project)
    with _writing_both(grant, into) as (emptied, filled):
        source, target = emptied.store, filled.store
        _resolve_id_clashes(source, target)
        reused = Receipt.objects.filter(store=target).values("key")
        clashing = Receipt.objects.filter(store=source, key__in=reused)
        Receipt.objects.filter(pk__in=list(clashing.values_list("pk", flat=True))).delete()

        Receipt.objects.filter(store=source).update(store=target)
        # Numbered after the target's own, so that its indexes and replicas read them as new.
        Card.objects.filter(store=source).update(
            store=target, change=F("change") + target.last_change
        )
        for model in Facet, Proposal:
            model.objects.filter(store=source).update(store=target)
        Vector.objects.filter(store=source).update(
            store=target, sequence=F("sequence") + target.last_vector
        )
        Store.objects.filter(pk=target.pk).update(
            last_change=target.last_change + source.last_change,
            last_vector=target.last_vector + source.last_vector,
        )
        project_aliases.merge(source.project, target.project)


def _resolve_id_clashes(source: Store, target: Store) -> None:
    """Give redundant tombstones new ids, and refuse other clashes: agents remember ids."""
    ours, theirs = (cards_in(store) for store in (source, target))
    same_id = {card.key: card for card in theirs.filter(key__in=ours.values("key"))}
    clashes = []
    for card in ours.filter(key__in=theirs.values("key")):
        gone = [each for each in (card, same_id[card.key]) if each.state == State.FORGOTTEN]
        is_one_card = card.created_at == same_id[card.key].created_at
        if len(gone) == 2 or (gone and gone[0].current.action == "move" and is_one_card):
            Card.objects.filter(pk=gone[0].pk).update(key=new_card_id())
        else:
            clashes.append(card.key)
    if clashes:
        message = _("Both projects have used these ids: %(ids)s. Move the cards instead.")
        raise InvalidInput(message % {"ids": ", ".join(sorted(clashes)[:10])})


@contextmanager
def _writing_both(first: Grant, second: Grant) -> Iterator[tuple[Write, Write]]:
    """Open a write to each of two projects, in a fixed order so that they cannot deadlock."""
    if first.stored_as == second.stored_as:
        raise InvalidInput(_("Choose another project."))
    ordered = sorted([first, second], key=lambda grant: read_store(grant).pk)
    with transaction.atomic(), writing(ordered[0]) as lower, writing(ordered[1]) as higher:
        yield (lower, higher) if ordered[0] is first else (higher, lower)


def _refuse_personal(*names: str) -> None:
    if PERSONAL in names:
        raise InvalidInput(_("A personal project cannot be renamed or merged. Move its cards."))
