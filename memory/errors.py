"""Refusals that reads and writes share."""

from memory.models import Card
from memsea.core.cards import forgotten_error
from memsea.core.errors import Forgotten, NotFound


def not_found(key: str, project: str) -> NotFound:
    return NotFound(f"There is no card '{key}' in '{project}'.", details={"id": key})


def forgotten(card: Card, project: str) -> Forgotten:
    tombstone = card.as_tombstone(project)
    return forgotten_error(card.key, moved=tombstone.moved, card=tombstone)
