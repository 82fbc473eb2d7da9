"""Chooses the cards that go with a prompt, wherever they are stored."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple, Protocol

from memsea.core import block
from memsea.core.cards import Card
from memsea.core.clipping import MAX_PROMPT_CHARS, clip
from memsea.core.names import version_stamp
from memsea.core.requests import ContextRequest
from memsea.core.statements import without_repeats
from memsea.core.terms import is_small_talk

# More are read than are sent, since some may repeat others.
CANDIDATES = 30
RECENT_SURPLUS = 3


class CardSource(Protocol):
    def pinned(self) -> Sequence[Card]:
        """Newest first."""

    def recent(self, limit: int) -> Sequence[Card]:
        """Newest first, without pinned cards."""

    def matching(self, prompt: str, limit: int, min_score: float) -> Sequence[Card]:
        """Best first."""


class Injection(NamedTuple):
    standing: list[block.Entry]
    relevant: list[block.Entry]
    pinned_overflow: list[Card]  # cut short or left out
    text: str

    def stamps(self) -> set[str]:
        return {stamp(entry.card) for entry in self.standing + self.relevant}


def stamp(card: Card) -> str:
    return version_stamp(card.project, card.id, card.version)


def choose(
    source: CardSource,
    request: ContextRequest,
    *,
    sent: set[str] | None,
    project: str,
    zone: tzinfo,
) -> Injection:
    """`sent` holds the stamps that the session has had, and is None on its first call."""
    taken = set(sent or ())
    prompt = clip(request.prompt.strip(), MAX_PROMPT_CHARS)

    def take(cards: Sequence[Card], room: int) -> list[block.Entry]:
        new = [card for card in cards if stamp(card) not in taken]
        entries = block.fit(new, room, project=project, zone=zone, prompt=prompt)
        taken.update(stamp(entry.card) for entry in entries)
        return entries

    standing_room = block.room_in(request.standing_chars, block.STANDING_HEADING)
    pins = source.pinned() if request.standing_chars else []
    standing = take(pins, standing_room)

    relevant: list[block.Entry] = []
    if request.relevant_chars and request.relevant_cards and prompt and not is_small_talk(prompt):
        known_pins = taken.intersection(map(stamp, pins))
        limit = max(request.relevant_cards + min(len(known_pins), 50), CANDIDATES)
        matches = source.matching(prompt, limit, request.min_score)
        shown_pins = [card for card in matches if stamp(card) in known_pins]
        others = [card for card in matches if stamp(card) not in known_pins]
        # Cards already sent keep their places, or a repeated prompt would draw ever weaker ones.
        best = adding_to(shown_pins, others)[: request.relevant_cards]
        relevant = take(best, block.room_in(request.relevant_chars, block.RELEVANT_HEADING))

    cut_short = {stamp(entry.card) for entry in standing if entry.excerpted}
    overflow = [card for card in pins if stamp(card) not in taken or stamp(card) in cut_short]
    # Last, so that a card that is both recent and relevant is shown as relevant.
    if sent is None and request.standing_chars and request.standing_recent:
        room = standing_room - block.size_of(standing)
        shown = [entry.card for entry in relevant]
        standing += take(_recent(source, request.standing_recent, shown), room)
    return Injection(standing, relevant, overflow, block.render(standing, relevant))


def adding_to(shown: Sequence[Card], cards: Sequence[Card]) -> list[Card]:
    """The cards that say something which neither a shown one nor an earlier one does."""
    kept = without_repeats([f"{card.title}\n{card.text}" for card in [*shown, *cards]])
    return [cards[position - len(shown)] for position in kept if position >= len(shown)]


def _recent(source: CardSource, count: int, shown: Sequence[Card]) -> list[Card]:
    for limit in count, count * RECENT_SURPLUS:
        recent = source.recent(limit)
        distinct = adding_to([card for card in shown if card not in recent], recent)
        if len(distinct) == len(recent):
            break
    return distinct[:count]
