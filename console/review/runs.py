"""Starts consolidation, follows it, and shows what it did."""

from typing import Any

import msgspec
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from console.pages import ProjectPlace, project_page
from console.review.pairs import PAGE_PAIRS, compared
from memory.consolidation import jobs
from memory.consolidation.report import Report
from memory.models import Job, State
from memory.queries.lookups import cards_in
from memsea.core.errors import NotFound

LISTED_RUNS = 10


@require_safe
@project_page
def runs(request: Any, place: ProjectPlace, number: int | None = None) -> HttpResponse:
    """One run, by default the last, above a list of them. htmx polls it until it ends."""
    newest_first = Job.objects.filter(store=place.store.pk).order_by("-pk")
    job = (newest_first if number is None else newest_first.filter(pk=number)).first()
    if job is None:
        if number is not None:
            raise NotFound(_("There is no such run. Runs are kept for 30 days."))
        return render(request, "console/review/runs.html")
    context = {"job": job, "seconds": int((timezone.now() - job.created_at).total_seconds())}
    if request.htmx and job.status in (Job.Status.DONE, Job.Status.FAILED):
        return HttpResponseClientRefresh()
    if request.htmx:
        return render(request, "console/review/progress.html", context)
    context["jobs"] = newest_first[:LISTED_RUNS]
    if job.dry_run:
        context |= _foreseen(place, msgspec.convert(job.report, Report), request.GET.get("page"))
    return render(request, "console/review/runs.html", context)


@require_POST
@project_page
def start(request: Any, place: ProjectPlace) -> HttpResponse:
    job = jobs.start(place.grant, jobs.Consolidation(dry_run="dry_run" in request.POST))
    return redirect(place.url("review-run", job.pk))


def _foreseen(place: ProjectPlace, report: Report, page_number: str | None) -> dict[str, Any]:
    """A report holds only ids, so the cards are shown as they are now."""
    page = Paginator(report.pairs, PAGE_PAIRS).get_page(page_number)
    named = cards_in(place.store).filter(key__in=[key for pair in page for key in pair.cards])
    cards = {card.key: card for card in named if card.state != State.FORGOTTEN}
    pairs = [
        (pair, compared(place.project, *(cards[key] for key in pair.cards)))
        for pair in page
        if cards.keys() >= set(pair.cards)
    ]
    is_partial = len(report.pairs) < report.merged + report.proposed
    return {"page": page, "pairs": pairs, "is_partial": is_partial}
