"""Prepares a card for a list: its excerpt, highlights and reasons for its rank."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from console.cards.markup import highlighted
from console.pages import ProjectContext
from memory import models
from memory.labels import STATE_LABELS
from memory.queries.lookups import open_proposals
from memsea.core.cards import TEXT_LIMITS, Card
from memsea.core.context.conflicts import disagreements_of
from memsea.core.text.terms import match_positions

TEXT_CHARS = 320
_BOLD_OR_CODE = re.compile(r"`([^`\n]{1,200})`|(?<!\S)\*\*([^\s*][^*\n]{0,200})\*\*")
# The ranker's features are many and named for its authors. Each belongs to the first that matches.
REASONS = [
    (re.compile("period|recap"), _("Date in the query")),
    (re.compile("recency|restated|arrival"), _("Freshness")),
    (re.compile("thread|around|before|answers_|echoes"), _("Its thread")),
    (re.compile("leaders"), _("Links to the best results")),
    (re.compile("similarity|crowding"), _("Meaning")),
    (re.compile("phrase|identifier"), _("Exact phrase or identifier")),
    (re.compile("coverage|term|bm25|match|density|subject|sentence"), _("Shared words")),
    (re.compile(""), _("The card's form")),
]


class Row(NamedTuple):
    card: Card
    title: str
    text: str
    status: str  # its state, or "expired"
    has_match: bool
    is_disputed: bool
    score: float | None
    reasons: list[tuple[str, float]]

    @property
    def status_label(self) -> Any:
        return STATE_LABELS[self.status]


def card_row(card: Card, query: str = "", score: float | None = None, why: Any = None) -> Row:
    """Prepares one card. `why` is the ranker's explanation of its score."""
    text = _BOLD_OR_CODE.sub(lambda marked: marked[1] or marked[2], card.text)
    title_spans, text_spans = _spans(card.title, query), _spans(text, query)
    has_expired = card.state == "active" and card.expires_at and card.expires_at <= timezone.now()
    return Row(
        card,
        highlighted(card.title, title_spans, TEXT_LIMITS["title"]),
        highlighted(text, text_spans, TEXT_CHARS),
        "expired" if has_expired else card.state,
        bool(title_spans or text_spans),
        bool(disagreements_of(card)),
        score,
        _reasons(why["features"]) if why else [],
    )


def card_rows(ctx: ProjectContext, cards: Sequence[models.Card], query: str = "") -> list[Row]:
    """Rows for cards that did not come from a search, with their conflicts looked up."""
    of_cards = Q(first__in=cards) | Q(second__in=cards)
    conflicts = open_proposals(ctx.store).filter(of_cards, type="conflict")
    disputed = {pk for pair in conflicts.values_list("first", "second") for pk in pair}
    return [
        card_row(card.as_data(ctx.project), query)._replace(is_disputed=card.pk in disputed)
        for card in cards
    ]


def _spans(text: str, query: str) -> list[tuple[int, int]]:
    """Whole terms, or else the letters as typed, for a word that is not finished yet."""
    if not query or not text:
        return []
    typed = (found.span() for found in re.finditer(re.escape(query), text, re.IGNORECASE))
    return match_positions(text, query) or list(typed)


def _reasons(features: dict[str, dict[str, float]]) -> list[tuple[str, float]]:
    totals: dict[str, float] = {}
    for name, feature in features.items():
        label = str(next(label for pattern, label in REASONS if pattern.search(name)))
        totals[label] = totals.get(label, 0) + feature["contribution"]
    significant = ((label, total) for label, total in totals.items() if abs(total) >= 0.05)
    return sorted(significant, key=lambda reason: -reason[1])
