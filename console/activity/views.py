"""Views of the Activity page. What has to count every card loads afterwards, as two fragments."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST, require_safe

from console.activity import charts
from console.activity.counts import count_cards
from console.activity.feed import read_page
from console.pages import ProjectContext, htmx_redirect, project_page
from memory.labels import KIND_LABELS
from memory.models import Card, Job
from memory.queries.stats import project_stats
from memory.services.projects import retry_embedding
from memsea.core.errors import InvalidInput
from memsea.core.parsing import bounded_integer

LISTED_FAILURES = 5


@require_safe
@project_page
def activity(request: HttpRequest, ctx: ProjectContext) -> HttpResponse:
    asked = request.GET.get("before", "")
    before = bounded_integer(asked)
    if asked and before is None:
        raise InvalidInput(_("This link to older changes is not valid."))
    page = read_page(ctx.store, before)
    return render(request, "console/activity/page.html", {"page": page, "before": asked})


@require_safe
@project_page
def health(request: HttpRequest, ctx: ProjectContext) -> HttpResponse:
    stats = project_stats(ctx.grant)
    active = stats["cards"] + stats["expired"]
    failures = Card.objects.filter(store=ctx.store.pk, embed_retry_at__isnull=False)
    failed_runs = Job.objects.filter(store=ctx.store.pk, status=Job.Status.FAILED)
    context = {
        "stats": stats,
        "model_name": settings.MEMSEA_MODEL,
        "active": active,
        "embedded": active - stats["embedding_backlog"],
        "failures": failures.values_list("key", flat=True)[:LISTED_FAILURES],
        "failed_runs": failed_runs.order_by("-pk")[:LISTED_FAILURES],
    }
    return render(request, "console/activity/health.html", context)


@require_safe
@project_page
def charts_fragment(request: HttpRequest, ctx: ProjectContext) -> HttpResponse:
    counts = count_cards(ctx.store)
    context = {
        "timeline": charts.timeline(counts),
        "kinds": charts.bars(counts.kinds, KIND_LABELS),
        "authors": charts.bars(counts.authors, {}),
        "unlisted_authors": max(len(counts.authors) - charts.MAX_BARS, 0),
    }
    return render(request, "console/activity/charts.html", context)


@require_POST
@project_page
def retry(request: HttpRequest, ctx: ProjectContext) -> HttpResponse:
    count = retry_embedding(ctx.grant)
    queued = ngettext("%(count)d card is queued again.", "%(count)d cards are queued again.", count)
    messages.success(request, queued % {"count": count})
    return htmx_redirect(request, ctx.url("activity"))
