"""The pairs that wait for a person, best first."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from console.pages import ProjectPlace, project_page, version_in
from console.review.pairs import PAGE_PAIRS, Decided, compared, decided, with_cards
from memory.labels import PAIR_LABELS
from memory.models import Card, Job, Proposal
from memory.queries.lookups import open_proposals
from memory.services import review
from memsea.core.errors import Conflict, InvalidInput, NotFound
from memsea.core.parsing import bounded_integer, parse

TYPES = ("conflict", "duplicate")


@require_safe
@project_page
def queue(request: Any, place: ProjectPlace) -> HttpResponse:
    """`at` is a position on the page, which the next pair takes once one is decided."""
    proposals = open_proposals(place.store)
    if key := request.GET.get("card"):
        card = Card.objects.filter(store=place.store.pk, key=key).values("pk")[:1]
        proposals = proposals.filter(Q(first=card) | Q(second=card))
    counts = dict(proposals.values_list("type").annotate(Count("pk")))
    chosen = request.GET.get("type") if request.GET.get("type") in TYPES else None
    shown = proposals.filter(type=chosen) if chosen else proposals
    paginator = Paginator(with_cards(shown).order_by("-score", "-pk"), PAGE_PAIRS)
    paginator.count = counts.get(chosen, 0) if chosen else sum(counts.values())
    page = paginator.get_page(request.GET.get("page"))
    context = {
        "page": page,
        "pairs": [(each, compared(place.project, *each.newer_first)) for each in page],
        "at": min(bounded_integer(request.GET.get("at", "")) or 1, len(page)),
        "types": [(name, PAIR_LABELS[name], counts.get(name, 0)) for name in TYPES],
        "chosen": chosen,
        "total": sum(counts.values()),
        "card_id": key,
        "last": _just_decided(place, request.GET),
        "job": Job.objects.filter(store=place.store.pk, dry_run=False).last(),
    }
    return render(request, "console/review/queue.html", context)


@require_POST
@project_page
def decide(request: Any, place: ProjectPlace, number: int) -> HttpResponse:
    """The query string is that of the queue to return to."""
    place.grant.require_write()
    versions = [version_in(request.POST.get(side, "")) for side in ("newer", "older")]
    asked = parse({"decision": request.POST.get("decision"), "versions": versions}, review.Decision)
    position = request.GET.copy()
    try:
        position["decided"] = review.decide(place.grant, number, asked).pk
    except (Conflict, NotFound) as error:
        messages.warning(request, error.message)
    except InvalidInput:
        too_many = _("Together they have too many tags or sources to merge. Keep one instead.")
        messages.warning(request, too_many)
    return redirect(f"{place.url('review')}?{position.urlencode()}")


def _just_decided(place: ProjectPlace, parameters: QueryDict) -> Decided | None:
    if number := bounded_integer(parameters.get("decided", "")):
        proposals = Proposal.objects.filter(store=place.store.pk, status__in=Proposal.DECIDED)
        if proposal := with_cards(proposals).filter(pk=number).first():
            return decided(place.project, proposal)
    return None
