"""Carries a database's forgets over a restore."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS

from accounts.access import server_grant
from accounts.models import Member, Namespace, Project, ProjectAlias
from memory.models import Card, Revision, State
from memory.services.change import erase_with_copies
from memory.services.transaction import writing

KEYS_PER_QUERY = 500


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


class Forgets:
    """Make it before the rows are replaced, and apply it after."""

    def __init__(self, backup: str):
        projects = _projects(DEFAULT_DB_ALIAS)
        self._places = {pk: _place_of(project) for pk, project in projects.items()}
        gone = Card.objects.filter(state=State.FORGOTTEN, current__action="forget")
        self._tombstones = [
            _Tombstone(
                self._places[card.store_id],
                projects[card.store_id].name,
                card.key,
                card.current,
                card.created_at,
            )
            for card in gone.select_related("current")
        ]
        self._doomed: dict[int, list[str]] = defaultdict(list)  # by the backup's project
        places = {pk: _place_of(project) for pk, project in _projects(backup).items()}
        keys = list({tombstone.key for tombstone in self._tombstones})
        for start in range(0, len(keys), KEYS_PER_QUERY):
            self._find_doomed(backup, places, keys[start : start + KEYS_PER_QUERY])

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

    def _find_doomed(self, backup: str, places: dict[int, _Place], keys: list[str]) -> None:
        namesakes = defaultdict(list)
        present = Card.objects.filter(store__in=list(self._places), key__in=keys)
        for card in present.select_related("current"):
            namesakes[self._places[card.store_id].namespace, card.key].append(card)
        earlier = Card.objects.using(backup).filter(store__in=list(places), key__in=keys)
        for card in earlier.exclude(state=State.FORGOTTEN):
            place = places[card.store_id]
            if self._was_forgotten(card, place, namesakes[place.namespace, card.key]):
                self._doomed[card.store_id].append(card.key)

    def _was_forgotten(self, card: Card, place: _Place, namesakes: list[Card]) -> bool:
        for other in namesakes:
            if self._places[other.store_id] == place and other.current.action != "move":
                return other.state == State.FORGOTTEN
        # It has left its project, by a move or a merge. An imported copy looks the same, so a
        # forget elsewhere counts only if the card lives on nowhere.
        twins = [other for other in namesakes if other.created_at == card.created_at]
        return all(twin.state == State.FORGOTTEN for twin in twins) and any(
            twin.current.action == "forget" for twin in twins
        )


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
