"""The members of a namespace, and the links that its owners issue."""

from functools import partial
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
from accounts.forms import StaleCheckForm
from accounts.links import invitations, password_resets
from accounts.models import Member
from console.pages import PageContext, namespace_page
from console.people.one_time_secrets import SubmitOnceForm, link_context
from infra.db.deadlocks import retry_on_deadlock
from memsea.core.errors import Conflict


class RoleForm(forms.Form):
    role = forms.ChoiceField(
        label=gettext_lazy("Role"), choices=Member.Role.choices, initial=Member.Role.EDITOR
    )


class RoleChangeForm(StaleCheckForm, RoleForm):
    pass


class InvitationForm(SubmitOnceForm, RoleForm):
    note = forms.CharField(
        label=gettext_lazy("Who it is for (optional)"), max_length=80, required=False
    )


@namespace_page
def listing(request: HttpRequest, ctx: PageContext) -> HttpResponse:
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        if not form.claim(request):
            return redirect(request.path)
        role, note = form.cleaned_data["role"], form.cleaned_data["note"]
        secret = invitations.issue(ctx.actor, role=role, note=note)
        context = link_context(request, "join", secret) | {"role": Member.Role(role).label}
        return render(request, "console/people/new_invitation.html", context)
    context = {"members": members.of_namespace(ctx.actor.namespace_id), "form": form}
    if ctx.actor.is_owner:
        context["invitations"] = invitations.pending(ctx.actor)
        context["resets"] = password_resets.pending(ctx.actor)
    return render(request, "console/people/members.html", context)


@namespace_page
def detail(request: HttpRequest, ctx: PageContext, pk: int) -> HttpResponse:
    """One member's page. A POST issues a reset link."""
    require_owner(ctx.actor)
    member = members.find(ctx.actor, pk)
    context: dict[str, Any] = {"member": member, "name": member.user.get_username()}
    form = SubmitOnceForm(request.POST or None)
    if form.is_valid():
        if not form.claim(request):
            return redirect(request.path)
        context |= link_context(request, "reset", password_resets.issue(ctx.actor, pk))
        return render(request, "console/people/new_reset.html", context)
    context |= {
        "role_form": RoleChangeForm(initial={"role": member.role}),
        "reset_form": form,
        "denial_reason": password_resets.denial_reason(member, issuer_id=ctx.actor.member_id),
    }
    return render(request, "console/people/member.html", context)


@namespace_page
@require_POST
@retry_on_deadlock
def change_role(request: HttpRequest, ctx: PageContext, pk: int) -> HttpResponse:
    try:
        with members.as_owner(ctx.actor):
            form = RoleChangeForm(request.POST, initial={"role": members.find(ctx.actor, pk).role})
            if not form.is_valid():
                problem, *_more = next(iter(form.errors.values()))
                return _back_to_member(request, ctx, pk, str(problem))
            member = members.change_role(ctx.actor, pk, form.cleaned_data["role"])
    except Conflict as error:
        return _back_to_member(request, ctx, pk, error.message)
    messages.success(request, _("The role of %(name)s is saved.") % {"name": member.user})
    return redirect(ctx.url("members"))


@namespace_page
@require_POST
def remove(request: HttpRequest, ctx: PageContext, pk: int) -> HttpResponse:
    try:
        member = members.remove(ctx.actor, pk)
    except Conflict as error:
        return _back_to_member(request, ctx, pk, error.message)
    messages.success(request, _("%(name)s is removed.") % {"name": member.user})
    return redirect("console:home" if member == ctx.member else ctx.url("members"))


@namespace_page
@require_POST
def _revoke_link(request: HttpRequest, ctx: PageContext, pk: int, service: Any) -> HttpResponse:
    service.revoke(ctx.actor, pk)
    messages.success(request, _("The link no longer works."))
    return redirect(ctx.url("members"))


revoke_invitation = partial(_revoke_link, service=invitations)
revoke_reset = partial(_revoke_link, service=password_resets)


def _back_to_member(request: HttpRequest, ctx: PageContext, pk: int, problem: str) -> HttpResponse:
    messages.error(request, problem)
    return redirect(ctx.url("member", pk))
