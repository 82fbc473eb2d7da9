"""Views of the Memory Sea: the page, the map's JSON, and the cards that match a search."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from console.pages import ProjectContext, project_page
from console.sea.cache import current_map
from memory.embedding import semantic
from memory.labels import KIND_LABELS
from memory.search.service import search
from memsea.core.cards import Card
from memsea.core.requests import parse_search
from memsea.core.text.terms import content_terms, terms

MAX_MATCHES = 100
# Search always has a best hundred. A card lights up for its score, or for having the words.
MIN_SCORE = 0.05
MIN_TERM_SHARE = 0.65


@require_safe
@project_page
def sea(request: HttpRequest, ctx: ProjectContext) -> HttpResponse:
    context = {"kinds": KIND_LABELS, "model_state": semantic.status().state}
    return render(request, "console/sea/page.html", context)


@require_safe
@gzip_page
@project_page
def chart(request: HttpRequest, ctx: ProjectContext) -> HttpResponse:
    if content := current_map(ctx.store, semantic.status().model):
        return HttpResponse(content, content_type="application/json")
    return HttpResponse(status=202)


@require_safe
@project_page
def matches(request: HttpRequest, ctx: ProjectContext) -> HttpResponse:
    asked = parse_search({"query": request.GET.get("q", ""), "limit": MAX_MATCHES})
    wanted = set(content_terms(asked.query))
    found = search(ctx.grant, asked).found
    lit = [hit.card for hit in found if hit.score >= MIN_SCORE or _has_terms(hit.card, wanted)]
    return JsonResponse({"keys": [card.id for card in lit]})


def _has_terms(card: Card, wanted: set[str]) -> bool:
    shared = wanted.intersection(terms(" ".join([card.title, *card.tags, card.text])))
    return len(shared) >= max(len(wanted) * MIN_TERM_SHARE, 1)
