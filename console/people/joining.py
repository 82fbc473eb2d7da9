"""The pages behind invitation and reset links. Only a POST spends a link."""

import functools
from collections.abc import Callable
from typing import Any

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from accounts.access import memberships_of
from accounts.forms import NewUserForm, ResetForm
from accounts.links import invitations, password_resets
from memsea.core.errors import Conflict, NotFound


def link_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @require_http_methods(["GET", "HEAD", "POST"])
    @functools.wraps(view)
    def wrapper(request: HttpRequest, secret: str) -> HttpResponse:
        try:
            return view(request, secret)
        except NotFound as error:
            context = {"reason": error.message}
            return render(request, "accounts/link_expired.html", context, status=403)

    return wrapper


@link_page
def join(request: Any, secret: str) -> HttpResponse:
    invitation = invitations.find(secret)
    namespace = invitation.issuer.namespace
    context: dict[str, Any] = {"invitation": invitation, "namespace": namespace.name}
    if request.user.is_authenticated:
        if request.method == "POST":
            invitations.accept(secret, request.user)
            return redirect("console:namespace", namespace.name)
        context["is_member"] = memberships_of(request.user).filter(namespace=namespace).exists()
    else:
        context["form"] = form = NewUserForm(request.POST or None)
        if form.is_valid():
            try:
                login(request, invitations.accept(secret, form.save(commit=False)).user)
                return redirect("console:namespace", namespace.name)
            except Conflict as error:
                form.add_error("username", error.message)
    return render(request, "console/people/join.html", context)


@link_page
def reset(request: HttpRequest, secret: str) -> HttpResponse:
    link = password_resets.find(secret)
    form = ResetForm(link.member.user, request.POST or None)
    if form.is_valid():
        password, token = form.cleaned_data["new_password1"], form.cleaned_data["earlier_token"]
        login(request, password_resets.redeem(secret, password, earlier_token=token))
        if token:
            return redirect("console:home")
        return redirect("console:account", link.member.namespace.name)
    return render(request, "console/people/reset.html", {"form": form, "reset": link})
