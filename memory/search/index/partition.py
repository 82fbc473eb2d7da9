"""Cards that are ranked together, held column by column.

A card is a row. Replacing one adds a row and retires the old, and retired rows are dropped once
they are many. Row numbers therefore depend on history, and nothing in a ranking may depend on them.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from memory.search.arrays import NO_ROW, Column, at_least_nth_largest
from memory.search.index.cards import IndexedCard
from memory.search.index.keywords import KeywordStore
from memory.search.index.term_codes import code_texts
from memory.search.index.traits import card_traits
from memory.search.index.vectors import VectorStore
from memsea.core.filters import DEFAULT_KINDS, CardFilter
from memsea.core.text.statements import statement_key

NO_THREAD = 0
_RETIRED = -1


class Shelf:
    def __init__(self) -> None:
        self.size = 0
        self.keywords = KeywordStore()
        self.vectors: VectorStore | None = None
        self.pks = Column(np.int64)
        self.occurred_at = Column(np.float64)
        self.threads = Column(np.int64)
        self.traits = Column(np.uint8)
        self.wordings = Column(np.int64)
        self.statements = Column(np.int64)
        self._expires_at = Column(np.float64)
        self._kinds = Column(np.int64)
        self._authors = Column(np.int64)
        self._pinned = Column(np.bool_)
        self._previous = Column(np.int32)
        self._next = Column(np.int32)
        self._row_columns = (
            *(self.pks, self.occurred_at, self.threads, self.traits, self.wordings),
            *(self._expires_at, self._kinds, self._authors, self._pinned),
            *(self.statements, self._previous, self._next),
        )
        self._tags = Column(np.int64)
        self._tagged_rows = Column(np.int32)
        self._unlinked_threads: set[int] = set()
        self._highest_pk = _RETIRED

    @property
    def nbytes(self) -> int:
        columns = *self._row_columns, self._tags, self._tagged_rows
        vector_bytes = self.vectors.nbytes if self.vectors else 0
        return sum(column.nbytes for column in columns) + self.keywords.nbytes + vector_bytes

    def find(self, pks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that hold any of these distinct keys, and the position of each one's key."""
        held = self.pks.values
        if pks.min() > self._highest_pk:
            held = held[:0]
        rows = ((held >= max(pks.min(), 0)) & (held <= pks.max())).nonzero()[0]
        rows = rows[np.isin(held[rows], pks)]
        order = pks.argsort()
        return rows, order[pks.searchsorted(held[rows], sorter=order)]

    def append(self, cards: Sequence[IndexedCard]) -> np.ndarray:
        rows = np.arange(len(self.pks), len(self.pks) + len(cards))
        threads = [_label(card.thread) for card in cards]
        codes, lengths = code_texts("\n".join((c.title, c.text, *c.tags)) for c in cards)
        self.keywords.append(codes, lengths)
        if self.vectors:
            self.vectors.add_rows(len(cards))
        self.pks.extend([card.pk for card in cards])
        self.occurred_at.extend([card.occurred_at for card in cards])
        self.threads.extend(threads)
        self.traits.extend(card_traits([card.text for card in cards], codes, lengths))
        self.wordings.extend([_digest(f"{card.title}\0{card.text}") for card in cards])
        self.statements.extend([_statement(card) for card in cards])
        self._expires_at.extend([math.inf if c.expires_at is None else c.expires_at for c in cards])
        self._kinds.extend([_label(card.kind) for card in cards])
        self._authors.extend([_label(card.author) for card in cards])
        self._pinned.extend([card.pinned for card in cards])
        self._previous.extend(np.full(len(cards), NO_ROW))
        self._next.extend(np.full(len(cards), NO_ROW))
        self._tags.extend([_label(tag) for card in cards for tag in card.tags])
        self._tagged_rows.extend(rows.repeat([len(card.tags) for card in cards]))
        self._unlinked_threads.update(threads)
        self._highest_pk = max(self._highest_pk, *(card.pk for card in cards))
        self.size += len(cards)
        return rows

    def retire(self, rows: np.ndarray) -> None:
        """Remove the rows' cards. This may renumber every row."""
        if not len(rows):
            return
        self.keywords.remove(rows)
        if self.vectors:
            self.vectors.remove(rows)
        self._unlinked_threads.update(self.threads.values[rows].tolist())
        self.threads.values[rows] = NO_THREAD
        self.pks.values[rows] = _RETIRED
        self._expires_at.values[rows] = -math.inf
        self.size -= len(rows)
        if self.size * 3 < len(self.pks) * 2:
            self._compact()

    def allowed(self, filters: CardFilter, now: float) -> np.ndarray:
        """`CardFilter.matches` for each row, given a search's filter: see `search_filter`."""
        allowed = self._expires_at.values > now
        if not DEFAULT_KINDS.issubset(filters.kinds):  # messages have their own partition
            allowed &= np.isin(self._kinds.values, [_label(kind) for kind in filters.kinds])
        for tag in filters.tags:
            tagged = np.zeros_like(allowed)
            tagged[self._tagged_rows.values[self._tags.values == _label(tag)]] = True
            allowed &= tagged
        if filters.pinned is not None:
            allowed &= self._pinned.values == filters.pinned
        if filters.thread is not None:
            allowed &= self.threads.values == _label(filters.thread)
        if filters.author is not None:
            allowed &= self._authors.values == _label(filters.author)
        if filters.since is not None:
            allowed &= self.occurred_at.values >= filters.since.timestamp()
        if filters.until is not None:
            allowed &= self.occurred_at.values <= filters.until.timestamp()
        return allowed

    def best(self, rows: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
        """The `count` rows of highest score, in order. Of equals, the newer is first."""
        leading = at_least_nth_largest(scores, count)
        rows, scores = rows[leading], scores[leading]
        order = np.lexsort((self.pks.values[rows], self.occurred_at.values[rows], scores))
        return rows[order[::-1][:count]]

    def neighbours(self, rows: np.ndarray, allowed: np.ndarray, reach: int) -> np.ndarray:
        """The rows from `reach` before each row to `reach` after it in its thread.

        The result has `2 * reach + 1` lines, with NO_ROW where there is no allowed card.
        """
        window = np.full((2 * reach + 1, len(rows)), NO_ROW)
        window[reach] = rows
        if not self.threads.values[rows].any():
            return window
        self._link_threads()
        for links, direction in (self._previous.values, -1), (self._next.values, 1):
            reached = rows
            for distance in range(1, reach + 1):
                reached = np.where(reached == NO_ROW, NO_ROW, links[reached])
                window[reach + direction * distance] = reached
        window[~allowed[window]] = NO_ROW
        return window

    def _link_threads(self) -> None:
        self._unlinked_threads.discard(NO_THREAD)
        if not self._unlinked_threads:
            return
        threads = self.threads.values
        rows = np.isin(threads, list(self._unlinked_threads)).nonzero()[0]
        keys = self.pks.values[rows], self.occurred_at.values[rows], threads[rows]
        rows = rows[np.lexsort(keys)]
        joined = threads[rows[1:]] == threads[rows[:-1]]
        earlier, later = rows[:-1][joined], rows[1:][joined]
        self._previous.values[rows] = self._next.values[rows] = NO_ROW
        self._previous.values[later] = earlier
        self._next.values[earlier] = later
        self._unlinked_threads.clear()

    def _compact(self) -> None:
        live = self.pks.values != _RETIRED
        rows = live.nonzero()[0]
        self.keywords = self.keywords.only(rows)
        if self.vectors:
            self.vectors.keep(rows)
        for column in self._row_columns:
            column.keep(rows)
        live_tags = live[self._tagged_rows.values]
        self._tags.keep(live_tags)
        self._tagged_rows.keep(live_tags)
        self._tagged_rows.values[:] = (live.cumsum() - 1)[self._tagged_rows.values]
        self._unlinked_threads = set(self.threads.values.tolist())


def _statement(card: IndexedCard) -> int:
    return hash((card.title and statement_key(card.title), statement_key(card.text)))


@lru_cache(maxsize=4_096)
def _label(name: str) -> int:
    return _digest(name) if name else NO_THREAD


def _digest(text: str) -> int:
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
