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

from console.pages import ProjectContext, project_page
from console.review.pairs import PAGE_PAIRS, compared
from memory.consolidation import jobs
from memory.consolidation.report import Report
from memory.models import Job, State
from memory.queries.lookups import cards_in
from memsea.core.errors import NotFound

LISTED_RUNS = 10


@require_safe
@project_page
def runs(request: Any, ctx: ProjectContext, number: int | None = None) -> HttpResponse:
    """One run, by default the last, above a list of them. htmx polls it until it ends."""
    newest_first = Job.objects.filter(store=ctx.store.pk).order_by("-pk")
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
        context |= _dry_run_context(ctx, job, request.GET.get("page"))
    return render(request, "console/review/runs.html", context)


@require_POST
@project_page
def start(request: Any, ctx: ProjectContext) -> HttpResponse:
    job = jobs.start(ctx.grant, jobs.Consolidation(dry_run="dry_run" in request.POST))
    return redirect(ctx.url("review-run", job.pk))


def _dry_run_context(ctx: ProjectContext, job: Job, page_number: str | None) -> dict[str, Any]:
    """A page of a dry run's pairs. A report holds only ids, so cards show as they are now."""
    report = msgspec.convert(job.report, Report)
    page = Paginator(report.pairs, PAGE_PAIRS).get_page(page_number)
    named = cards_in(ctx.store).filter(key__in=[key for pair in page for key in pair.cards])
    cards = {card.key: card for card in named if card.state != State.FORGOTTEN}
    pairs = [
        (pair, compared(ctx.project, *(cards[key] for key in pair.cards)))
        for pair in page
        if cards.keys() >= set(pair.cards)
    ]
    is_partial = len(report.pairs) < report.merged + report.proposed
    return {"page": page, "pairs": pairs, "is_partial": is_partial}
