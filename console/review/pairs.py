"""Prepares a pair of cards for the Review pages."""

from typing import NamedTuple

from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from console.cards.markup import side_by_side
from console.cards.rows import Row, card_row
from memory.models import Card, Proposal
from memory.services.review import can_undo

PAGE_PAIRS = 10


class DecidedPair(NamedTuple):
    proposal: Proposal
    # The kept card, or the newer one, comes first.
    rows: list[Row]
    can_undo: bool


def with_cards(proposals: QuerySet[Proposal]) -> QuerySet[Proposal]:
    """Prefetches both cards, so that sorting and skipping proposals reads no card text."""
    cards = Card.objects.select_related("current")
    return proposals.prefetch_related(Prefetch("first", cards), Prefetch("second", cards))


def compared(project: str, newer: Card, older: Card) -> list[Row]:
    """Newer first, with the words that differ marked."""
    titles = side_by_side(newer.current.title, older.current.title)
    texts = side_by_side(newer.current.text, older.current.text)
    return [
        card_row(card.as_data(project))._replace(title=title, text=text)
        for card, title, text in zip((newer, older), titles, texts, strict=True)
    ]


def decided(project: str, proposal: Proposal) -> DecidedPair:
    cards = sorted(proposal.newer_first, key=lambda card: card.pk == proposal.dropped_id)
    rows = [card_row(card.as_data(project)) for card in cards]
    return DecidedPair(proposal, rows, can_undo(proposal, timezone.now()))
