"""The fields of a card that the index needs."""

from collections.abc import Sequence
from typing import NamedTuple


class IndexedCard(NamedTuple):
    """An active card. Times are epoch seconds; `thread` and `author` are empty when absent."""

    pk: int
    text: str
    title: str
    tags: Sequence[str]
    kind: str
    pinned: bool
    thread: str
    author: str
    occurred_at: float
    expires_at: float | None
