"""Lists merges and decisions, newest first, and undoes one."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from console.pages import ProjectContext, project_page, return_url
from console.review.pairs import decided, with_cards
from infra.db.paging import after_cursor
from memory.models import Proposal
from memory.services import review
from memsea.core.errors import Conflict, NotFound
from memsea.core.parsing import bounded_integer

PAGE_DECISIONS = 25


@require_safe
@project_page
def log(request: Any, ctx: ProjectContext) -> HttpResponse:
    rows = Proposal.objects.filter(store=ctx.store.pk).order_by("-updated_at", "-pk")
    after = bounded_integer(request.GET.get("after", ""))
    if last := rows.filter(pk=after).first() if after else None:
        rows = after_cursor(rows, "updated_at", last.updated_at, last.pk, descending=True)
    # One status at a time, which the index gives in order.
    newest = [
        pk
        for status in Proposal.DECIDED
        for pk in rows.filter(status=status).values_list("pk", flat=True)[: PAGE_DECISIONS + 1]
    ]
    in_order = Proposal.objects.filter(pk__in=newest).order_by("-updated_at", "-pk")
    page = list(with_cards(in_order)[:PAGE_DECISIONS])
    context = {
        "entries": [decided(ctx.project, proposal) for proposal in page],
        "after": page[-1].pk if len(newest) > PAGE_DECISIONS else None,
        "is_later_page": last is not None,
    }
    return render(request, "console/review/log.html", context)


@require_POST
@project_page
def undo(request: Any, ctx: ProjectContext, number: int) -> HttpResponse:
    try:
        proposal = review.undo(ctx.grant, number, request.POST.get("decision", ""))
    except (Conflict, NotFound) as error:
        messages.warning(request, error.message)
    else:
        is_open = proposal.status == Proposal.Status.OPEN
        reopened, restored = _("Undone. The pair waits for review."), _("Undone. The card is back.")
        messages.success(request, reopened if is_open else restored)
    return redirect(return_url(request, ctx))
