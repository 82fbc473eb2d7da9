"""Chooses the cards that go with a prompt, wherever they are stored."""

from collections.abc import Callable, Sequence
from datetime import tzinfo
from typing import NamedTuple, Protocol

from memsea.core.cards import Card
from memsea.core.context import block, size_limit
from memsea.core.context.conflicts import disagreements_of, newer_first
from memsea.core.names import version_stamp
from memsea.core.requests import ContextRequest
from memsea.core.text.clipping import MAX_PROMPT_CHARS, clip, utf16_length
from memsea.core.text.statements import loose_key
from memsea.core.text.terms import is_small_talk

# More are read than are sent, since some may repeat others.
CANDIDATES = 30
MAX_CANDIDATES = 400


class CardSource(Protocol):
    def pinned(self) -> Sequence[Card]:
        """Newest first."""

    def recent(self, limit: int) -> Sequence[Card]:
        """Newest first, without pinned cards."""

    def matching(self, prompt: str, limit: int, min_score: float) -> Sequence[Card]:
        """Best first."""


class Selection(NamedTuple):
    standing: list[block.Entry]
    relevant: list[block.Entry]
    pinned_overflow: list[Card]  # cut short or left out
    text: str

    def stamps(self) -> set[str]:
        return {stamp(entry.card) for entry in self.standing + self.relevant}


def stamp(card: Card) -> str:
    return version_stamp(card.project, card.id, card.version)


def select_cards(
    source: CardSource,
    request: ContextRequest,
    *,
    sent: set[str] | None,
    project: str,
    zone: tzinfo,
) -> Selection:
    """Select and render the pinned, relevant and recent cards for a prompt.

    `sent` holds the stamps of the cards that the session has had, and is None on its first call.
    """
    taken = set(sent or ())
    prompt = clip(request.prompt.strip(), MAX_PROMPT_CHARS)

    def take(cards: Sequence[Card], room: int) -> list[block.Entry]:
        new = [card for card in cards if stamp(card) not in taken]
        entries = block.fit(new, room, project=project, zone=zone, prompt=prompt)
        taken.update(stamp(entry.card) for entry in entries)
        return entries

    standing_room = block.available_chars(request.standing_chars, block.STANDING_HEADING)
    pins = without_duplicates([], source.pinned()) if request.standing_chars else []
    standing = take(pins, standing_room)
    known_pins = [card for card in pins if stamp(card) in taken]

    relevant: list[block.Entry] = []
    if request.relevant_chars and request.relevant_cards and prompt and not is_small_talk(prompt):
        matches = _fetch_distinct(
            lambda limit: source.matching(prompt, limit, request.min_score),
            limit=max(request.relevant_cards + min(len(known_pins), 50), CANDIDATES),
            count=request.relevant_cards,
            shown=known_pins,
        )
        # Cards already sent keep their places, or a repeated prompt would draw ever weaker ones.
        best = [matches[position] for position in newer_first(matches)[: request.relevant_cards]]
        relevant = take(best, block.available_chars(request.relevant_chars, block.RELEVANT_HEADING))

    # Last, so that a card that is both recent and relevant is shown as relevant.
    if sent is None and request.standing_chars and request.standing_recent:
        room = standing_room - block.size_of(standing)
        count = request.standing_recent
        recent = _fetch_distinct(source.recent, limit=count, count=count, shown=known_pins)[:count]
        standing += take(without_duplicates([entry.card for entry in relevant], recent), room)

    def shorten(entry: block.Entry, room: int) -> block.Entry:
        fitted = block.fit([entry.card], room, project=project, zone=zone, prompt=prompt)
        return fitted[0] if fitted else entry

    limits = (request.max_bytes, size_limit.utf8_bytes), (request.max_chars, utf16_length)
    for limit, measure in limits:
        if limit:
            standing, relevant = size_limit.trim(standing, relevant, limit, measure, shorten)
    whole = {stamp(entry.card) for entry in standing if not entry.excerpted}
    whole.update(sent or (), (stamp(entry.card) for entry in relevant))
    overflow = [card for card in pins if stamp(card) not in whole]
    standing = [standing[position] for position in newer_first([each.card for each in standing])]
    return Selection(standing, relevant, overflow, block.render(standing, relevant))


def without_duplicates(shown: Sequence[Card], cards: Sequence[Card]) -> list[Card]:
    """Drop the cards that repeat each other or a card in `shown`.

    Of several duplicates the newest is kept, in the position of the first. Otherwise a fact that
    changed and changed back would look outdated.
    """
    newest: dict[tuple[str, str], Card] = {}
    for card in cards:
        if card.occurred_at > newest.setdefault(key := _key(card), card).occurred_at:
            newest[key] = card
    for card in shown if newest else ():
        repeat = newest.get(key := _key(card))
        if repeat and not (disagreements_of(repeat) and repeat.occurred_at > card.occurred_at):
            del newest[key]
    return list(newest.values())


def _key(card: Card) -> tuple[str, str]:
    return card.title and loose_key(card.title), loose_key(card.text)


def _fetch_distinct(
    fetch: Callable[[int], Sequence[Card]], *, limit: int, count: int, shown: Sequence[Card]
) -> list[Card]:
    """Fetch cards without duplicates, raising the limit while fewer than `count` are left."""
    while True:
        cards = fetch(limit)
        distinct = without_duplicates(shown, cards)
        if len(distinct) >= count or len(cards) < limit or limit >= MAX_CANDIDATES:
            return distinct
        limit = min(limit * 4, MAX_CANDIDATES)
