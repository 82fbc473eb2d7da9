"""Keeps forgotten cards forgotten when an older backup is restored."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS

from accounts.access import server_grant
from accounts.models import Member, Namespace, Project, ProjectAlias
from memory.models import Card, State
from memory.services.transaction import writing
from memory.services.update import erase_with_copies


class _ProjectIdentity(NamedTuple):
    """Identifies a project in both databases, even if it has been renamed."""

    namespace: UUID
    created_at: datetime
    owner: str | None


class _CardRow(NamedTuple):
    project: int
    identity: _ProjectIdentity
    key: str
    created_at: datetime
    is_forgotten: bool
    last_action: str

    @property
    def origin(self) -> tuple[UUID, datetime]:
        """Identifies a card across moves, though cards that were saved together share it."""
        return self.identity.namespace, self.created_at


class Forgets:
    """The present database's forgets. Create it before the rows are replaced; apply it after."""

    def __init__(self, backup: str):
        self._projects = _projects(DEFAULT_DB_ALIAS)
        gone = Card.objects.filter(state=State.FORGOTTEN, current__action="forget")
        self._tombstones = list(gone.select_related("current"))
        self._to_forget: dict[int, list[str]] = defaultdict(list)  # by the backup's project
        if self._tombstones:
            for card in self._forgotten_since(backup):
                self._to_forget[card.project].append(card.key)

    def apply(self) -> int:
        projects, count = _projects(DEFAULT_DB_ALIAS), 0
        for pk, keys in self._to_forget.items():
            with writing(server_grant(projects[pk], via="restore")) as write:
                for card in write.load("key", keys):
                    if card.state != State.FORGOTTEN:
                        erase_with_copies(write, card)
                        count += 1
        by_project = defaultdict(list)
        for tombstone in self._tombstones:
            by_project[self._projects[tombstone.store_id]].append(tombstone)
        restored = {_identity_of(project): project for project in projects.values()}
        for present, tombstones in by_project.items():
            identity = _identity_of(present)
            if project := restored.get(identity) or _project_named(identity, present.name):
                _add_missing_tombstones(project, tombstones)
        return count

    def _forgotten_since(self, backup: str) -> Iterator[_CardRow]:
        earlier = self._similar_cards(backup)
        known = {(card.origin, card.key) for card in earlier}
        stayed, same_id, renamed = {}, defaultdict(list), defaultdict(list)
        for card in self._similar_cards(DEFAULT_DB_ALIAS):
            if card.last_action != "move" or not card.is_forgotten:
                stayed[card.identity, card.key] = card
                same_id[card.origin, card.key].append(card)
                if (card.origin, card.key) not in known:  # a move or a merge found its id taken
                    renamed[card.origin].append(card)
        for card in (card for card in earlier if not card.is_forgotten):
            # An imported copy looks like a card that has left its project, so a forget elsewhere
            # counts only if the card lives on nowhere.
            own = stayed.get((card.identity, card.key))
            matches = [own] if own else same_id[card.origin, card.key] or renamed[card.origin]
            if matches and all(match.is_forgotten for match in matches):
                yield card

    def _similar_cards(self, alias: str) -> list[_CardRow]:
        """The cards that share an id or a time of creation with a forgotten one."""
        keys = {tombstone.key for tombstone in self._tombstones}
        times = {tombstone.created_at for tombstone in self._tombstones}
        identities = {pk: _identity_of(project) for pk, project in _projects(alias).items()}
        columns = "store", "key", "created_at", "state", "current__action"
        rows = Card.objects.using(alias).values_list(*columns)
        return [
            _CardRow(pk, identities[pk], key, created_at, state == State.FORGOTTEN, action)
            for pk, key, created_at, state, action in rows.iterator()
            if key in keys or created_at in times
        ]


def _projects(alias: str) -> dict[int, Project]:
    return Project.objects.using(alias).select_related("namespace", "owner__user").in_bulk()


def _identity_of(project: Project) -> _ProjectIdentity:
    owner = project.owner.user.get_username() if project.owner else None
    return _ProjectIdentity(project.namespace.uid, project.created_at, owner)


def _project_named(identity: _ProjectIdentity, name: str) -> Project | None:
    """Find or create a project newer than the backup. None if its namespace or owner is too."""
    namespace = Namespace.objects.filter(uid=identity.namespace).first()
    owner = Member.objects.filter(namespace=namespace, user__username=identity.owner).first()
    if namespace is None or (identity.owner and owner is None):
        return None
    if alias := ProjectAlias.objects.filter(namespace=namespace, name=name).first():
        return alias.project
    return Project.objects.get_or_create(namespace=namespace, name=name, owner=owner)[0]


def _add_missing_tombstones(project: Project, tombstones: list[Card]) -> None:
    """Add tombstones of cards that the backup lacks, so that no import or client revives them."""
    with writing(server_grant(project, via="restore")) as write:
        write.load("key", (tombstone.key for tombstone in tombstones))
        for tombstone in tombstones:
            if tombstone.key not in write.cards:
                write.create_with_history(tombstone.key, [tombstone.current], tombstone.created_at)
