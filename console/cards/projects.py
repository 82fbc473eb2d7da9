"""Create, rename and merge projects."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from accounts.access import authorize
from accounts.models import ProjectAlias
from accounts.project_aliases import tokens_limited_to
from console.pages import PageContext, ProjectContext, namespace_page, project_page
from memory.forms import ServiceErrorForm
from memory.queries.stats import project_stats
from memory.services.projects import create_project
from memory.services.relocate import merge_projects, rename_project
from memsea.core.errors import InvalidInput
from memsea.core.names import NAME_PATTERN, PERSONAL

NAME_HELP = _("Letters, digits, dots, hyphens and underscores.")


class NameForm(ServiceErrorForm):
    name = forms.RegexField(
        rf"^{NAME_PATTERN}\Z",
        label=_("Name"),
        strip=True,
        help_text=NAME_HELP,
        error_messages={"invalid": _("Use up to 80 of these, starting with a letter or digit.")},
    )


class MergeForm(ServiceErrorForm):
    target = forms.ChoiceField(label=_("Merge into"))

    def __init__(self, data: Any, targets: list[str]):
        super().__init__(data)
        self.fields["target"].choices = [(name, name) for name in targets]  # type: ignore[attr-defined]


@namespace_page
def new(request: Any, ctx: PageContext) -> HttpResponse:
    form = NameForm(request.POST or None)
    if form.is_valid():
        try:
            create_project(ctx.actor, form.cleaned_data["name"])
            return _redirect_to_cards(ctx, form.cleaned_data["name"])
        except InvalidInput as error:
            form.add_service_error(error)
    return render(request, "console/cards/new_project.html", {"form": form})


@project_page
def manage(request: Any, ctx: ProjectContext) -> HttpResponse:
    targets = [name for name in ctx.project_names if name not in (PERSONAL, ctx.project)]
    renaming = NameForm(request.POST if "name" in request.POST else None)
    merging = MergeForm(request.POST if "target" in request.POST else None, targets)
    try:
        if renaming.is_valid():
            rename_project(ctx.grant, renaming.cleaned_data["name"])
            messages.success(request, _("Renamed. Agents that use the old name still reach it."))
            return _redirect_to_cards(ctx, renaming.cleaned_data["name"])
        if merging.is_valid():
            merge_projects(ctx.grant, into=authorize(ctx.actor, merging.cleaned_data["target"]))
            messages.success(request, _("Merged. Agents that use the old name now reach this one."))
            return _redirect_to_cards(ctx, merging.cleaned_data["target"])
    except InvalidInput as error:
        (renaming if renaming.is_bound else merging).add_service_error(error)
    context = {
        "renaming": renaming,
        "merging": merging if targets else None,
        "stats": project_stats(ctx.grant),
        "former_names": ProjectAlias.objects.filter(project=ctx.store.pk).order_by("name"),
        "limited_tokens": len(tokens_limited_to(ctx.actor.namespace_id, ctx.project)),
    }
    return render(request, "console/cards/manage.html", context)


def _redirect_to_cards(ctx: PageContext, project: str) -> HttpResponse:
    return redirect(reverse("console:cards", args=[ctx.namespace, project]))
