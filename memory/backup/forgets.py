"""Carries a database's forgets over a restore."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS

from accounts.access import server_grant
from accounts.models import Member, Namespace, Project, ProjectAlias
from memory.models import Card, Revision, State
from memory.services.change import erase_with_copies
from memory.services.transaction import writing


class _Place(NamedTuple):
    """A project, as it can be told in both databases whatever it has been renamed to."""

    namespace: UUID
    created_at: datetime
    owner: str | None


class _Tombstone(NamedTuple):
    place: _Place
    project_name: str
    key: str
    last: Revision
    created_at: datetime


class _Trace(NamedTuple):
    project: int
    place: _Place
    key: str
    created_at: datetime
    is_gone: bool
    last_action: str

    @property
    def birth(self) -> tuple[UUID, datetime]:
        """It outlasts a move, but cards that were saved together share it."""
        return self.place.namespace, self.created_at


class Forgets:
    """Make it before the rows are replaced, and apply it after."""

    def __init__(self, backup: str):
        projects = _projects(DEFAULT_DB_ALIAS)
        gone = Card.objects.filter(state=State.FORGOTTEN, current__action="forget")
        self._tombstones = [
            _Tombstone(
                _place_of(projects[card.store_id]),
                projects[card.store_id].name,
                card.key,
                card.current,
                card.created_at,
            )
            for card in gone.select_related("current")
        ]
        self._doomed: dict[int, list[str]] = defaultdict(list)  # by the backup's project
        if self._tombstones:
            for card in self._forgotten_since(backup):
                self._doomed[card.project].append(card.key)

    def apply(self) -> int:
        projects, count = _projects(DEFAULT_DB_ALIAS), 0
        for pk, keys in self._doomed.items():
            with writing(server_grant(projects[pk], via="restore")) as write:
                for card in write.load("key", keys):
                    if card.state != State.FORGOTTEN:
                        erase_with_copies(write, card)
                        count += 1
        by_project = defaultdict(list)
        for tombstone in self._tombstones:
            by_project[tombstone.place, tombstone.project_name].append(tombstone)
        restored = {_place_of(project): project for project in projects.values()}
        for (place, name), tombstones in by_project.items():
            if project := restored.get(place) or _project_named(place, name):
                _bury_missing(project, tombstones)
        return count

    def _forgotten_since(self, backup: str) -> Iterator[_Trace]:
        earlier = self._traces(backup)
        known = {(card.birth, card.key) for card in earlier}
        stayed, twins, renamed = {}, defaultdict(list), defaultdict(list)
        for card in self._traces(DEFAULT_DB_ALIAS):
            if card.last_action != "move" or not card.is_gone:
                stayed[card.place, card.key] = card
                twins[card.birth, card.key].append(card)
                if (card.birth, card.key) not in known:  # a move or a merge found its id taken
                    renamed[card.birth].append(card)
        for card in (card for card in earlier if not card.is_gone):
            # An imported copy looks like a card that has left its project, so a forget elsewhere
            # counts only if the card lives on nowhere.
            own = stayed.get((card.place, card.key))
            heirs = [own] if own else twins[card.birth, card.key] or renamed[card.birth]
            if heirs and all(heir.is_gone for heir in heirs):
                yield card

    def _traces(self, alias: str) -> list[_Trace]:
        """Of the cards that share an id or a time of creation with a forgotten one."""
        keys = {tombstone.key for tombstone in self._tombstones}
        times = {tombstone.created_at for tombstone in self._tombstones}
        places = {pk: _place_of(project) for pk, project in _projects(alias).items()}
        columns = "store", "key", "created_at", "state", "current__action"
        rows = Card.objects.using(alias).values_list(*columns)
        return [
            _Trace(project, places[project], key, created_at, state == State.FORGOTTEN, action)
            for project, key, created_at, state, action in rows.iterator()
            if key in keys or created_at in times
        ]


def _projects(alias: str) -> dict[int, Project]:
    return Project.objects.using(alias).select_related("namespace", "owner__user").in_bulk()


def _place_of(project: Project) -> _Place:
    owner = project.owner.user.get_username() if project.owner else None
    return _Place(project.namespace.uid, project.created_at, owner)


def _project_named(place: _Place, name: str) -> Project | None:
    """For one that was begun after the backup. None if its namespace or owner was too."""
    namespace = Namespace.objects.filter(uid=place.namespace).first()
    owner = Member.objects.filter(namespace=namespace, user__username=place.owner).first()
    if namespace is None or (place.owner and owner is None):
        return None
    if alias := ProjectAlias.objects.filter(namespace=namespace, name=name).first():
        return alias.project
    return Project.objects.get_or_create(namespace=namespace, name=name, owner=owner)[0]


def _bury_missing(project: Project, tombstones: list[_Tombstone]) -> None:
    """Cards that the backup never had, so that no import or client brings them back."""
    with writing(server_grant(project, via="restore")) as write:
        write.load("key", (tombstone.key for tombstone in tombstones))
        for tombstone in tombstones:
            if tombstone.key not in write.cards:
                write.adopt(tombstone.key, [tombstone.last], tombstone.created_at)
