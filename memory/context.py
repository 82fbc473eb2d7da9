"""Builds the block that goes with an agent's prompt."""

from typing import Any, NamedTuple

from django.utils import timezone

from accounts.access import Grant
from memory import recall_rows, sessions, usage
from memory.models import Store
from memory.search.index import Filters
from memory.search.service import find, with_also
from memory.stores import cursors_of, read_store
from memsea.core import injection
from memsea.core.cards import Card
from memsea.core.requests import parse_context

# More than the largest budget can hold.
MAX_PINNED = 2000


class Context(NamedTuple):
    injection: injection.Injection
    scores: dict[str, float]  # by stamp
    cursors: dict[str, str]


def build_context(grant: Grant, data: Any, *, for_model: bool = True) -> Context:
    store = read_store(grant)
    request = parse_context(data, store.settings)
    source = _StoredCards(with_also(grant, store, request.also))
    continues = request.session and not request.reset
    sent = sessions.recall_sent(grant, request.session) if continues else None
    chosen = injection.choose(source, request, sent=sent, project=grant.project, zone=store.zone)
    if request.session and (sent is None or chosen.text):
        sessions.record_sent(grant, request.session, (sent or set()) | chosen.stamps())
    for entry in chosen.standing + chosen.relevant if for_model else ():
        usage.note(source.stores[entry.card.project].pk, entry.card.id)
    return Context(chosen, source.scores, cursors_of(source.stores))


class _StoredCards:
    def __init__(self, stores: dict[str, Store]):
        self.stores = stores
        self.scores: dict[str, float] = {}

    def pinned(self) -> list[Card]:
        return self._newest(pinned=True, limit=MAX_PINNED)

    def recent(self, limit: int) -> list[Card]:
        return self._newest(pinned=False, limit=limit)

    def matching(self, prompt: str, limit: int, min_score: float) -> list[Card]:
        found = find(self.stores, prompt, Filters(), limit=limit, min_score=min_score).found
        self.scores = {injection.stamp(each.card): each.score for each in found}
        return [each.card for each in found]

    def _newest(self, *, pinned: bool, limit: int) -> list[Card]:
        now = timezone.now()
        cards = [
            card
            for project, store in self.stores.items()
            if store.last_change
            for card in recall_rows.newest(project, store, now, pinned=pinned, limit=limit)
        ]
        return sorted(cards, key=lambda card: card.occurred_at, reverse=True)[:limit]
