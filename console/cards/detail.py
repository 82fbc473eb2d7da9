"""One card, with its history and its neighbours."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from console.cards.history import changes_between
from console.cards.markup import markdown
from console.cards.rows import Row, row_of
from console.pages import ProjectPlace, project_page
from memory.context import usage
from memory.labels import ACTION_LABELS
from memory.models import Card, State, Usage
from memory.queries import live_cards, lookups
from memory.queries.filters import timeline
from memory.search.service import find
from memory.services.merging import is_merged
from memsea.core.filters import CardFilter

REVISIONS_A_PAGE = 15
NEIGHBOURS = 4
PREDECESSORS = 100


@project_page
def card(request: Any, place: ProjectPlace, key: str) -> HttpResponse:
    stored = lookups.get_card(place.grant, key)
    in_recall = live_cards.by_pk({stored.pk: place.project}, timezone.now())
    data = in_recall.get(stored.pk) or stored.as_data(place.project)
    copies: list[Row] = []
    replaced: list[Row] = []
    for old in lookups.replaced_by(stored).order_by("-change")[:PREDECESSORS]:
        (copies if is_merged(old) else replaced).append(row_of(old.as_data(place.project)))
    usage.save()
    filters = CardFilter(kinds=["message"]) if data.kind == "message" else CardFilter()
    alike = find({place.project: place.store}, data.text, filters, limit=NEIGHBOURS + 1)
    context = {
        "row": row_of(data),
        "card": data,
        "changed_by": stored.current.changed_by,
        "body": markdown(data.text),
        "usage": Usage.objects.filter(card=stored).first(),
        "replaced": replaced,
        "copies": copies,
        "is_merged": stored.state == State.SUPERSEDED and is_merged(stored),
        "successor": _successor(place, stored),
        "in_time": [row_of(each.as_data(place.project)) for each in timeline(stored, 2)],
        "in_meaning": [row_of(each.card) for each in alike.found if each.card.id != key][
            :NEIGHBOURS
        ],
    }
    return render(request, "console/cards/card.html", context | _history(stored, request.GET))


def _successor(place: ProjectPlace, stored: Card) -> Row | None:
    """None also when it has been forgotten, or was not imported."""
    if key := stored.current.superseded_by:
        present = lookups.cards_in(place.store).exclude(state=State.FORGOTTEN)
        for successor in present.filter(key=key):
            return row_of(successor.as_data(place.project))
    return None


def _history(stored: Card, parameters: Any) -> dict[str, Any]:
    newest_first = stored.revisions.order_by("-version")
    page = Paginator(newest_first, REVISIONS_A_PAGE).get_page(parameters.get("history"))
    shown = list(page)
    before_those = newest_first.filter(version__lt=shown[-1].version).first()
    versions = [
        {
            "revision": revision,
            "action": ACTION_LABELS.get(revision.action, revision.action),
            "missing": revision.version - 1 - (earlier.version if earlier else 0),
            "changes": changes_between(earlier, revision),
        }
        for revision, earlier in zip(shown, [*shown[1:], before_those], strict=True)
    ]
    return {"versions": versions, "history_page": page}
