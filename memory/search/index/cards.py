"""What the index is told about a card, and how a search narrows the cards down."""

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


class Filters(NamedTuple):
    """No `kinds` means every kind but `message`. A card must have all the `tags`."""

    kinds: Sequence[str] = ()
    tags: Sequence[str] = ()
    pinned: bool | None = None
    thread: str | None = None
    author: str | None = None
    since: float | None = None
    until: float | None = None
