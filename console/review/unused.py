"""Cards that are old and were never recalled."""

from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from console.cards.listing import page_context
from console.pages import ProjectContext, project_page
from memory.context import usage
from memory.models import Card
from memsea.core.parsing import bounded_integer

DEFAULT_DAYS = 90


@require_safe
@project_page
@vary_on_headers("HX-Request")
def unused(request: Any, ctx: ProjectContext) -> HttpResponse:
    days = bounded_integer(request.GET.get("days", ""), digits=5) or DEFAULT_DAYS
    cutoff = timezone.now() - timedelta(days=days)
    usage.save()
    never_recalled = Q(occurred_at__lt=cutoff, usage=None)
    # Starting there spares the index a walk over every younger card.
    start = Card(pk=0, occurred_at=cutoff)
    context = page_context(request, ctx, QueryDict("pinned=false"), never_recalled, start=start)
    context |= {"days": days, "kept": QueryDict(f"days={days}")}
    template = "cards/rows" if request.htmx else "review/unused"
    return render(request, f"console/{template}.html", context)
