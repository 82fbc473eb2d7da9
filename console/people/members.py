"""The members of a namespace, and the links that its owners issue."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from accounts import members
from accounts.access import require_owner
from accounts.links import invitations, password_resets
from accounts.models import Member
from accounts.stale_forms import RefusesStale
from console.pages import Place, namespace_page
from console.people.one_time_secrets import OnceForm, link_context
from infra.db.deadlocks import retry_on_deadlock
from memsea.core.errors import Conflict


class RoleForm(forms.Form):
    role = forms.ChoiceField(
        label=gettext_lazy("Role"), choices=Member.Role.choices, initial=Member.Role.EDITOR
    )


class RoleChangeForm(RefusesStale, RoleForm):
    pass


class InvitationForm(OnceForm, RoleForm):
    note = forms.CharField(
        label=gettext_lazy("Who it is for (optional)"), max_length=80, required=False
    )


@namespace_page
def listing(request: HttpRequest, place: Place) -> HttpResponse:
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        if not form.claim(request):
            return redirect(request.path)
        role, note = form.cleaned_data["role"], form.cleaned_data["note"]
        secret = invitations.issue(place.actor, role=role, note=note)
        context = link_context(request, "join", secret) | {"role": Member.Role(role).label}
        return render(request, "console/people/new_invitation.html", context)
    context = {"members": members.of_namespace(place.actor.namespace_id), "form": form}
    if place.actor.is_owner:
        context["invitations"] = invitations.pending(place.actor)
        context["resets"] = password_resets.pending(place.actor)
    return render(request, "console/people/members.html", context)


@namespace_page
def detail(request: HttpRequest, place: Place, pk: int) -> HttpResponse:
    """A POST asks for a reset link."""
    require_owner(place.actor)
    member = members.find(place.actor, pk)
    context: dict[str, Any] = {"member": member, "name": member.user.get_username()}
    form = OnceForm(request.POST or None)
    if form.is_valid():
        if not form.claim(request):
            return redirect(request.path)
        context |= link_context(request, "reset", password_resets.issue(place.actor, pk))
        return render(request, "console/people/new_reset.html", context)
    context |= {
        "role_form": RoleChangeForm(initial={"role": member.role}),
        "reset_form": form,
        "obstacle": password_resets.obstacle(member, issuer_id=place.actor.member_id),
    }
    return render(request, "console/people/member.html", context)


@namespace_page
@require_POST
@retry_on_deadlock
def change_role(request: HttpRequest, place: Place, pk: int) -> HttpResponse:
    try:
        with members.as_owner(place.actor):
            form = RoleChangeForm(
                request.POST, initial={"role": members.find(place.actor, pk).role}
            )
            if not form.is_valid():
                problem, *_more = next(iter(form.errors.values()))
                return _back_to_member(request, place, pk, str(problem))
            member = members.change_role(place.actor, pk, form.cleaned_data["role"])
    except Conflict as error:
        return _back_to_member(request, place, pk, error.message)
    messages.success(request, _("The role of %(name)s is saved.") % {"name": member.user})
    return redirect(place.url("members"))


@namespace_page
@require_POST
def remove(request: HttpRequest, place: Place, pk: int) -> HttpResponse:
    try:
        member = members.remove(place.actor, pk)
    except Conflict as error:
        return _back_to_member(request, place, pk, error.message)
    messages.success(request, _("%(name)s is removed.") % {"name": member.user})
    return redirect("console:home" if member == place.member else place.url("members"))


@namespace_page
@require_POST
def revoke_link(request: HttpRequest, place: Place, pk: int, service: Any) -> HttpResponse:
    service.revoke(place.actor, pk)
    messages.success(request, _("The link no longer works."))
    return redirect(place.url("members"))


def _back_to_member(request: HttpRequest, place: Place, pk: int, problem: str) -> HttpResponse:
    messages.error(request, problem)
    return redirect(place.url("member", pk))
