"""Agents and their tokens."""

import shlex
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts import member_tokens, members
from console.pages import Place, namespace_page
from console.people.one_time_secrets import is_local, server_url
from console.people.token_forms import NewTokenForm, ScopeChangeForm
from infra.db.deadlocks import retry_on_deadlock
from memsea.setup.connect.clients import CLIENTS


@namespace_page
def listing(request: HttpRequest, place: Place) -> HttpResponse:
    form = NewTokenForm(place, request.POST or None)
    if form.is_valid():
        if not form.claim(request):
            return redirect(request.path)
        secret = member_tokens.create(place.member, **form.options())
        agent = form.cleaned_data["agent"]
        client = next((name for name in CLIENTS if name in agent.lower()), next(iter(CLIENTS)))
        shown = {"secret": secret, "agent": agent, "client": client}
        shown |= _login_advice(request, client)
        return render(request, "console/people/new_token.html", shown)
    groups: dict[str, list] = {"own": [], "others": [], "ended": []}
    for token in member_tokens.visible(place.actor):
        whose = "own" if token.agent.member_id == place.member.pk else "others"
        groups[whose if token.state == "active" else "ended"].append(token)
    context = {"form": form, "agents": place.member.agents.order_by("name"), **groups}
    return render(request, "console/people/tokens.html", context)


@namespace_page
@retry_on_deadlock
def change_scope(request: HttpRequest, place: Place, pk: int) -> HttpResponse:
    if request.method != "POST":
        token = member_tokens.find_own(place.actor, pk)
        form = ScopeChangeForm(place, None, token)
    else:
        with members.locked(place.actor.namespace_id):
            token = member_tokens.find_own(place.actor, pk)
            form = ScopeChangeForm(place, request.POST, token)
            if form.is_valid():
                member_tokens.change_scope(place.actor, pk, **form.scope())
                done = _("The token of %(agent)s is changed.") % {"agent": token.agent.name}
                messages.success(request, done)
                return redirect(place.url("agents"))
    return render(request, "console/people/token.html", {"form": form, "token": token})


@namespace_page
@require_POST
def revoke(request: HttpRequest, place: Place, pk: int) -> HttpResponse:
    token = member_tokens.revoke(place.actor, pk)
    messages.success(request, _("The token of %(agent)s is revoked.") % {"agent": token.agent.name})
    return redirect(place.url("agents"))


def _login_advice(request: HttpRequest, client: str) -> dict[str, Any]:
    """The command asks for the token, which keeps it out of the shell's history."""
    url = server_url(request)
    is_unencrypted = url.startswith("http:") and not is_local(url)
    command = ["memsea", "login", url, *["--allow-http"] * is_unencrypted, "--client", client]
    return {"login_command": shlex.join(command), "is_unencrypted": is_unencrypted}
