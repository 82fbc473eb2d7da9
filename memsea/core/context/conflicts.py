"""Orders cards that are in conflict, so that the newer one comes first."""

from collections.abc import Sequence

from memsea.core.cards import Card, Disagreement, DisputedCard


def disagreements_of(card: Card) -> Sequence[Disagreement]:
    return card.disagrees_with if isinstance(card, DisputedCard) else ()


def newer_first(cards: Sequence[Card]) -> list[int]:
    """Return the cards' indexes, with each moved up before any older card it conflicts with."""
    positions = {(card.project, card.id): position for position, card in enumerate(cards)}
    order: list[int] = []
    seen: set[int] = set()

    def place(position: int) -> None:
        if position not in seen:
            seen.add(position)
            card = cards[position]
            for other in disagreements_of(card):
                if other.is_newer:
                    place(positions.get((card.project, other.id), position))
            order.append(position)

    for position in range(len(cards)):
        place(position)
    return order
