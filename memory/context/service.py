"""Builds the block that goes with an agent's prompt."""

from contextlib import nullcontext
from itertools import islice
from typing import Any, NamedTuple

from django.utils import timezone

from accounts.access import Grant
from memory.context import sessions, usage
from memory.models import Store
from memory.queries import live_cards
from memory.search.service import SearchHit, find, stores_to_search
from memory.stores import cursors_of, read_store
from memsea.core.cards import Card
from memsea.core.context import conflicts, selection
from memsea.core.filters import CardFilter
from memsea.core.requests import parse_context

# More than the largest budget can hold.
MAX_PINNED = 2000
MAX_CORRECTIONS_FOLLOWED = 10


class Context(NamedTuple):
    selection: selection.Selection
    scores: dict[str, float]  # by stamp
    cursors: dict[str, str]


def build_context(grant: Grant, data: Any) -> Context:
    store = read_store(grant)
    request = parse_context(data, store.settings)
    source = StoredCards(stores_to_search(grant, store, request.also))
    continues = request.session and not request.reset
    with sessions.lock(grant, request.session) if request.session else nullcontext():
        sent = request.sent
        if sent is None and continues:
            sent = sessions.load_sent(grant, request.session)
        chosen = selection.select_cards(
            source, request, sent=sent, project=grant.project, zone=store.zone
        )
        if request.session and (sent is None or chosen.text):
            sessions.record_sent(grant, request.session, (sent or set()) | chosen.stamps())
    for entry in chosen.standing + chosen.relevant:
        usage.record(source.stores[entry.card.project].pk, entry.card.id)
    return Context(chosen, source.scores, cursors_of(source.stores))


class StoredCards:
    """The database and the index, as the source of cards for `selection.select_cards`."""

    def __init__(self, stores: dict[str, Store]):
        self.stores = stores
        self.scores: dict[str, float] = {}

    def pinned(self) -> list[Card]:
        return self._newest(pinned=True, limit=MAX_PINNED)

    def recent(self, limit: int) -> list[Card]:
        return self._newest(pinned=False, limit=limit)

    def matching(self, prompt: str, limit: int, min_score: float) -> list[Card]:
        found = self._ranked(prompt, limit, min_score)
        self.scores = {selection.stamp(each.card): each.score for each in found}
        return self._with_corrections([each.card for each in found])

    def _ranked(self, prompt: str, limit: int, min_score: float) -> list[SearchHit]:
        return find(self.stores, prompt, CardFilter(), limit=limit, min_score=min_score).found

    def _with_corrections(self, cards: list[Card]) -> list[Card]:
        """Add any newer card that disagrees with one of these, so that the model sees both."""
        present = {(card.project, card.id) for card in cards}
        # Cards that are added get their turn too, but a long series is not followed to its end.
        for card in islice(cards, len(cards) + MAX_CORRECTIONS_FOLLOWED):
            newer = (other.id for other in conflicts.disagreements_of(card) if other.is_newer)
            if missing := [key for key in newer if (card.project, key) not in present]:
                present.update((card.project, key) for key in missing)
                cards += live_cards.by_key(card.project, self.stores[card.project], missing)
        return [cards[position] for position in conflicts.newer_first(cards)]

    def _newest(self, *, pinned: bool, limit: int) -> list[Card]:
        now = timezone.now()
        cards = [
            card
            for project, store in self.stores.items()
            if store.last_change
            for card in live_cards.newest(project, store, now, pinned=pinned, limit=limit)
        ]
        return sorted(cards, key=lambda card: card.occurred_at, reverse=True)[:limit]
