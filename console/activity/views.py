"""The feed comes with the page. What has to count every card follows in two fragments."""

from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST, require_safe

from console.activity import charts
from console.activity.counts import tally
from console.activity.feed import read_page
from console.pages import ProjectPlace, go, project_page
from memory.labels import KIND_LABELS
from memory.models import Card, Job
from memory.queries.stats import project_stats
from memory.services.projects import retry_embedding
from memsea.core.errors import InvalidInput
from memsea.core.parsing import bounded_integer

LISTED_FAILURES = 5


@require_safe
@project_page
def activity(request: HttpRequest, place: ProjectPlace) -> HttpResponse:
    asked = request.GET.get("before", "")
    before = bounded_integer(asked)
    if asked and before is None:
        raise InvalidInput(_("This link to older changes is not valid."))
    page = read_page(place.store, before)
    return render(request, "console/activity/page.html", {"page": page, "before": asked})


@require_safe
@project_page
def health(request: HttpRequest, place: ProjectPlace) -> HttpResponse:
    stats = project_stats(place.grant)
    active = stats["cards"] + stats["expired"]
    failed_runs = Job.objects.filter(store=place.store.pk, status=Job.Status.FAILED)
    context = {
        "stats": stats,
        "model_name": settings.MEMSEA_MODEL,
        "active": active,
        "embedded": active - stats["embedding_backlog"],
        "failures": _failures(place).values_list("key", flat=True)[:LISTED_FAILURES],
        "failed_runs": failed_runs.order_by("-pk")[:LISTED_FAILURES],
    }
    return render(request, "console/activity/health.html", context)


@require_safe
@project_page
def figures(request: HttpRequest, place: ProjectPlace) -> HttpResponse:
    counts = tally(place.store)
    context = {
        "timeline": charts.timeline(counts),
        "kinds": charts.bars(counts.kinds, KIND_LABELS),
        "authors": charts.bars(counts.authors, {}),
        "unlisted_authors": max(len(counts.authors) - charts.MOST_BARS, 0),
    }
    return render(request, "console/activity/charts.html", context)


@require_POST
@project_page
def retry(request: HttpRequest, place: ProjectPlace) -> HttpResponse:
    count = retry_embedding(place.grant)
    queued = ngettext("%(count)d card is queued again.", "%(count)d cards are queued again.", count)
    messages.success(request, queued % {"count": count})
    return go(request, place.url("activity"))


def _failures(place: ProjectPlace) -> QuerySet[Card]:
    return Card.objects.filter(store=place.store.pk, embed_retry_at__isnull=False)
