"""Redirects from the root, and from a namespace, to a project's cards."""

from typing import Any

from django.db.models import F, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from accounts.access import memberships_of, visible_projects
from console.pages import PageContext, namespace_page, sign_in_required
from memory.models import Card
from memsea.core.errors import Forbidden
from memsea.core.names import PERSONAL


@sign_in_required
def home(request: Any) -> HttpResponse:
    if member := memberships_of(request.user).first():
        return redirect("console:namespace", member.namespace.name)
    error = Forbidden(_("You are in no namespace yet. Ask an owner of one for an invitation."))
    return render(request, "console/error.html", {"error": error}, status=error.status)


@namespace_page
def namespace(request: HttpRequest, ctx: PageContext) -> HttpResponse:
    """Goes to the project that was written to last."""
    latest = Card.objects.filter(store=OuterRef("pk")).order_by("-change").values("updated_at")
    projects = visible_projects(ctx.actor).annotate(written_at=Subquery(latest[:1]))
    project = projects.order_by(F("written_at").desc(nulls_last=True)).first()
    if project is None and ctx.actor.excludes_personal:
        return redirect(ctx.url("account"))
    return redirect(ctx.url("cards", project.name if project else PERSONAL))
