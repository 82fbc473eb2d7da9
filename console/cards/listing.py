"""The cards page: browse, filter and search."""

from typing import Any

from django.db.models import Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import replace_url

from console.cards.rows import card_row, card_rows
from console.cards.samples import unedited_samples
from console.pages import ProjectContext, project_page
from memory.embedding import semantic
from memory.labels import KIND_LABELS, STATE_LABELS
from memory.models import Card, State
from memory.queries.filters import cards_containing, filter_cards, newest_cards
from memory.search.service import search
from memsea.core.requests import parse_search
from memsea.setup.connect.clients import CLIENTS

PAGE_CARDS = 40
MAX_RESULTS = 20
SUBSTRING_SEARCH_CARDS = 3000
MAX_QUERY_CHARS = 1000
# A hybrid search always has nearest neighbours. Below this, one needs a matching word to be shown.
MIN_SCORE = 0.01
FILTERS = ("kind", "tag", "author", "thread", "pinned", "state")


@project_page
@vary_on_headers("HX-Request")
def cards(request: Any, ctx: ProjectContext) -> HttpResponse:
    filters = {name: request.GET[name] for name in FILTERS if request.GET.get(name)}
    query = request.GET.get("q", "").replace("\x00", "").strip()[:MAX_QUERY_CHARS]
    kept = QueryDict(mutable=True)
    kept.update(filters | ({"q": query} if query else {}))

    parameters = QueryDict(mutable=True)
    is_expired = filters.get("state") == "expired"
    parameters.update(filters | ({"state": "active", "expired": "true"} if is_expired else {}))
    context: dict[str, Any] = {"query": query, "filters": filters, "kept": kept}
    if query:
        context |= _search_results(ctx, query, filters, parameters)
        context["semantic"] = semantic.status()
    else:
        context |= page_context(request, ctx, parameters, start=None)

    if request.htmx and "after" in request.GET:
        return render(request, "console/cards/rows.html", context)
    if request.htmx:
        response = render(request, "console/cards/results.html", context)
        return replace_url(response, f"{request.path}?{kept.urlencode()}".removesuffix("?"))
    any_card = Card.objects.filter(store=ctx.store.pk).exclude(state=State.FORGOTTEN)
    if not context["rows"] and not any_card.exists():
        return render(request, "console/cards/first_run.html", _first_run_context(ctx))
    context |= {"kinds": KIND_LABELS, "states": STATE_LABELS}
    context["has_samples"] = unedited_samples(ctx.store).exists()
    return render(request, "console/cards/list.html", context)


def _search_results(
    ctx: ProjectContext, query: str, filters: dict[str, str], parameters: QueryDict
) -> dict[str, Any]:
    ranked, state = [], filters.get("state", "active")
    if state in ("active", "any"):
        request: dict[str, Any] = {name: filters[name] for name in filters if name != "state"}
        request |= {"query": query, "limit": MAX_RESULTS, "explain": True}
        request |= {"pinned": filters["pinned"][0] in "tT1"} if "pinned" in filters else {}
        answer = search(ctx.grant, parse_search(request))
        ranked = [card_row(card, query, score, why) for card, score, why in answer.found]
        ranked = [row for row in ranked if row.has_match or (row.score or 0) >= MIN_SCORE]
    if state == "active" and any(row.has_match for row in ranked):
        return {"rows": ranked}
    # The index knows neither half-typed words, nor ids, nor cards that are out of recall.
    named = filter_cards(ctx.store, parameters).filter(key=query)
    containing, is_partial = cards_containing(
        ctx.store, parameters, query, limit=MAX_RESULTS, among=SUBSTRING_SEARCH_CARDS
    )
    literal = {row.card.id: row for row in card_rows(ctx, [*named, *containing], query)}
    return {
        "rows": [*literal.values(), *(row for row in ranked if row.card.id not in literal)],
        "searched_only": SUBSTRING_SEARCH_CARDS if is_partial and not named else None,
    }


def page_context(
    request: Any, ctx: ProjectContext, parameters: QueryDict, *conditions: Q, start: Card | None
) -> dict[str, Any]:
    """The cards after the one that the URL names, or else after `start`."""
    if key := request.GET.get("after"):
        start = Card.objects.filter(store=ctx.store.pk, key=key).first() or start
    page = newest_cards(ctx.store, parameters, *conditions, limit=PAGE_CARDS + 1, after=start)
    return {
        "rows": card_rows(ctx, page[:PAGE_CARDS]),
        "after": page[PAGE_CARDS - 1].key if len(page) > PAGE_CARDS else "",
    }


def _first_run_context(ctx: ProjectContext) -> dict[str, Any]:
    return {
        "clients": list(CLIENTS),
        "add": f'memsea add --project {ctx.project} "We deploy on Tuesdays"',
        "workspace": f'project = "{ctx.project}"',
    }
