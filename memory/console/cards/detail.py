"""One card, with its history and its neighbours."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from memory import queries, usage
from memory.console.cards.history import changes_between
from memory.console.cards.markup import markdown
from memory.console.cards.rows import row_of
from memory.console.pages import ProjectPlace, project_page
from memory.labels import ACTION_LABELS
from memory.models import Card, Usage
from memory.search.index import Filters
from memory.search.service import find

REVISIONS_A_PAGE = 15
NEIGHBOURS = 4


@project_page
def card(request: Any, place: ProjectPlace, key: str) -> HttpResponse:
    stored = queries.get_card(place.grant, key)
    data = stored.as_data(place.project)
    usage.save()
    filters = Filters(kinds=["message"] if data.kind == "message" else ())
    alike = find({place.project: place.store}, data.text, filters, limit=NEIGHBOURS + 1)
    context = {
        "row": row_of(data),
        "card": data,
        "body": markdown(data.text),
        "usage": Usage.objects.filter(card=stored).first(),
        "replaced": [row_of(old.as_data(place.project)) for old in queries.replaced_by(stored)],
        "in_time": [row_of(each.as_data(place.project)) for each in queries.timeline(stored, 2)],
        "in_meaning": [row_of(each.card) for each in alike.found if each.card.id != key][
            :NEIGHBOURS
        ],
    }
    return render(request, "console/cards/card.html", context | _history(stored, request.GET))


def _history(stored: Card, parameters: Any) -> dict[str, Any]:
    newest_first = stored.revisions.order_by("-version")
    page = Paginator(newest_first, REVISIONS_A_PAGE).get_page(parameters.get("history"))
    shown = list(page)
    before_those = newest_first.filter(version__lt=shown[-1].version).first()
    versions = [
        {
            "revision": revision,
            "action": ACTION_LABELS.get(revision.action),
            "changes": changes_between(earlier, revision),
        }
        for revision, earlier in zip(shown, [*shown[1:], before_those], strict=True)
    ]
    return {"versions": versions, "history_page": page}
