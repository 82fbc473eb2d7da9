"""Ids that a caller was given for a queued card, which the server then found to be a duplicate.

They are files of their own, so that every agent on this machine can resolve them.
"""

from contextlib import suppress
from pathlib import Path

from memsea.client.account import fingerprint
from memsea.client.store import database
from memsea.home import write_private


def record(project: str, given_id: str, card_id: str) -> None:
    with suppress(OSError):  # a home that cannot be written queues nothing
        write_private(_path(project, given_id), card_id)


def resolve(project: str, card_id: str) -> str:
    try:
        return _path(project, card_id).read_text(encoding="utf-8")
    except OSError:
        return card_id


def _path(project: str, card_id: str) -> Path:
    return database.folder() / f"alias-{fingerprint(project, ascii(card_id))}"
