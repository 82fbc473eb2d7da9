"""Agents and their tokens."""

import shlex
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts import member_tokens, members
from console.pages import PageContext, namespace_page
from console.people.one_time_secrets import is_local, server_url
from console.people.token_forms import NewTokenForm, ScopeChangeForm
from infra.db.deadlocks import retry_on_deadlock
from memsea.setup.connect.clients import CLIENTS


@namespace_page
def listing(request: HttpRequest, ctx: PageContext) -> HttpResponse:
    form = NewTokenForm(ctx, request.POST or None)
    if form.is_valid():
        if not form.claim(request):
            return redirect(request.path)
        secret = member_tokens.create(ctx.member, **form.options())
        agent = form.cleaned_data["agent"]
        client = next((name for name in CLIENTS if name in agent.lower()), next(iter(CLIENTS)))
        shown = {"secret": secret, "agent": agent, "client": client}
        shown |= _login_context(request, client)
        return render(request, "console/people/new_token.html", shown)
    groups: dict[str, list] = {"own": [], "others": [], "ended": []}
    for token in member_tokens.visible(ctx.actor):
        whose = "own" if token.agent.member_id == ctx.member.pk else "others"
        groups[whose if token.state == "active" else "ended"].append(token)
    context = {"form": form, "agents": ctx.member.agents.order_by("name"), **groups}
    return render(request, "console/people/tokens.html", context)


@namespace_page
@retry_on_deadlock
def change_scope(request: HttpRequest, ctx: PageContext, pk: int) -> HttpResponse:
    if request.method != "POST":
        token = member_tokens.find_own(ctx.actor, pk)
        form = ScopeChangeForm(ctx, None, token)
    else:
        with members.namespace_lock(ctx.actor.namespace_id):
            token = member_tokens.find_own(ctx.actor, pk)
            form = ScopeChangeForm(ctx, request.POST, token)
            if form.is_valid():
                member_tokens.change_scope(ctx.actor, pk, **form.scope())
                done = _("The token of %(agent)s is changed.") % {"agent": token.agent.name}
                messages.success(request, done)
                return redirect(ctx.url("agents"))
    return render(request, "console/people/token.html", {"form": form, "token": token})


@namespace_page
@require_POST
def revoke(request: HttpRequest, ctx: PageContext, pk: int) -> HttpResponse:
    token = member_tokens.revoke(ctx.actor, pk)
    messages.success(request, _("The token of %(agent)s is revoked.") % {"agent": token.agent.name})
    return redirect(ctx.url("agents"))


def _login_context(request: HttpRequest, client: str) -> dict[str, Any]:
    """The `memsea login` command to show. It prompts for the token, which stays out of history."""
    url = server_url(request)
    is_unencrypted = url.startswith("http:") and not is_local(url)
    command = ["memsea", "login", url, *["--allow-http"] * is_unencrypted, "--client", client]
    return {"login_command": shlex.join(command), "is_unencrypted": is_unencrypted}
