"""Views of the Files page."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST, require_safe

from console.files.folders import linked_folders
from console.files.uploads import LIMITS, UploadForm, import_upload
from console.pages import ProjectContext, project_page
from memsea.core.errors import NotFound, TooLarge
from memsea.folder import service
from memsea.importers.entries import ImportIssue
from memsea.importers.reporting import group_by_reason, has_failed

LISTED_REASONS = 100
LISTED_ORIGINS = 20


@require_safe
@project_page
def files(request: HttpRequest, ctx: ProjectContext) -> HttpResponse:
    return _page(request, ctx, UploadForm())


@csrf_exempt  # until the sender is known, since checking the token reads the whole body
@project_page
def upload(request: HttpRequest, ctx: ProjectContext) -> HttpResponse:
    if request.method != "POST":
        return redirect(ctx.url("files"))
    ctx.grant.require_write()
    try:
        form = UploadForm(request.POST, request.FILES)
    except TooManyFilesSent:
        raise TooLarge(_("These are too many files. Put them in a zip.")) from None
    return _import(request, ctx, form)


@csrf_protect
def _import(request: HttpRequest, ctx: ProjectContext, form: UploadForm) -> HttpResponse:
    if not form.is_valid():
        return _page(request, ctx, form)
    dry_run = "dry_run" in request.POST
    try:
        summary = import_upload(ctx.grant, form.cleaned_data, dry_run=dry_run)
    except TooLarge as error:
        form.add_service_error(error)
        return _page(request, ctx, form)
    outcome = {
        "summary": summary,
        "dry_run": dry_run,
        "has_failed": has_failed(summary),
        "problems": _grouped(summary.problems),
        "notes": _grouped(summary.notes),
    }
    return _page(request, ctx, form, outcome)


@require_POST
@project_page
def rescan(request: HttpRequest, ctx: ProjectContext) -> HttpResponse:
    ctx.grant.require_write()
    named = (link for link in linked_folders(ctx) if link.folder == request.POST.get("folder"))
    if (link := next(named, None)) is None:
        raise NotFound(_("That folder is not linked to this project."))
    messages.info(request, service.rescan(link))
    return redirect(ctx.url("files"))


def _page(
    request: HttpRequest, ctx: ProjectContext, form: UploadForm, outcome: Any = None
) -> HttpResponse:
    context = {"form": form, "limits": LIMITS, "links": linked_folders(ctx), "outcome": outcome}
    return render(request, "console/files/page.html", context)


def _grouped(remarks: list[ImportIssue]) -> dict[str, Any]:
    groups = list(group_by_reason(remarks).items())[:LISTED_REASONS]
    listed = [(reason, origins[:LISTED_ORIGINS]) for reason, origins in groups]
    return {"listed": listed, "more": len(remarks) - sum(len(group[1]) for group in listed)}
