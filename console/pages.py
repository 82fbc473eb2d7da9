"""The decorators that authorise a console page, its `PageContext`, and helpers for views."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from accounts.access import Actor, Grant, actor_for, authorize, memberships_of, visible_projects
from accounts.models import Member
from memory.models import Store
from memory.queries.lookups import open_proposals
from memory.stores import read_store
from memsea.core.errors import InvalidInput, MemseaError, NotFound
from memsea.core.names import PERSONAL
from memsea.core.parsing import bounded_integer

THEME_COOKIE = "memsea_theme"
# Every page counts for its tabs, which must cost little however large the project.
MAX_TAB_COUNT = 999


@dataclass
class PageContext:
    """The signed-in member and their namespace. Views and templates have it as `ctx`."""

    member: Member
    memberships: list[Member]
    actor: Actor

    @property
    def namespace(self) -> str:
        return self.member.namespace.name

    @functools.cached_property
    def project_names(self) -> list[str]:
        shared = visible_projects(self.actor).exclude(name=PERSONAL).order_by("name")
        return [PERSONAL, *shared.values_list("name", flat=True)]

    def url(self, name: str, *more: Any) -> str:
        return reverse(f"console:{name}", args=[self.namespace, *more])


@dataclass
class ProjectContext(PageContext):
    grant: Grant
    store: Store

    @property
    def project(self) -> str:
        return self.grant.project

    @functools.cached_property
    def open_pairs(self) -> int:
        return open_proposals(self.store)[: MAX_TAB_COUNT + 1].count()

    def url(self, name: str, *more: Any) -> str:
        return super().url(name, self.project, *more)


def namespace_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Calls `view(request, ctx, …)` for members, and renders a `MemseaError`."""

    @functools.wraps(view)
    def wrapper(request: Any, namespace: str, **arguments: Any) -> HttpResponse:
        try:
            request.ctx = _page_context(request.user, namespace)
            return view(request, request.ctx, **arguments)
        except MemseaError as error:
            return render(request, "console/error.html", {"error": error}, status=error.status)

    return sign_in_required(wrapper)


def project_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """As `namespace_page`, with a `ProjectContext`, and times shown in the project's zone."""

    @namespace_page
    @functools.wraps(view)
    def wrapper(request: Any, ctx: PageContext, project: str, **arguments: Any) -> HttpResponse:
        grant = authorize(ctx.actor, project)
        if grant.stored_as != project:
            former, present = (ctx.url("cards", name) for name in (project, grant.stored_as))
            same_page = present + request.get_full_path().removeprefix(former)
            return redirect(same_page, preserve_request=True)
        store = read_store(grant)
        request.ctx = ProjectContext(ctx.member, ctx.memberships, ctx.actor, grant, store)
        with timezone.override(store.zone):
            return view(request, request.ctx, **arguments)

    return wrapper


def sign_in_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Like `login_required`, but it also handles htmx and a POST after the session has ended."""
    guarded = login_required(view)

    @functools.wraps(view)
    def wrapper(request: Any, **arguments: Any) -> HttpResponse:
        if request.htmx and not request.user.is_authenticated:
            return HttpResponseClientRedirect(reverse("console:sign-in"))
        if request.method == "POST" and not request.user.is_authenticated:
            messages.warning(request, _("You were signed out, so nothing was saved."))
            # The page that held the form, since a POST cannot be resumed.
            form_page = urlsplit(request.headers.get("Referer", ""))._replace(scheme="", netloc="")
            return redirect_to_login(form_page.geturl() or "/")
        return guarded(request, **arguments)

    return wrapper


def htmx_redirect(request: Any, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def return_url(request: Any, ctx: ProjectContext) -> str:
    url = request.POST.get("back") or (request.htmx and request.htmx.current_url_abs_path) or ""
    is_own = url.startswith("/") and url_has_allowed_host_and_scheme(url, allowed_hosts=None)
    return url if is_own else ctx.url("cards")


def parse_version(field: str) -> int:
    """The version of a card that a form says it showed."""
    if version := bounded_integer(field, digits=9):
        return version
    raise InvalidInput(_("That selection is not valid."))


def page_variables(request: HttpRequest) -> dict[str, Any]:
    theme = request.COOKIES.get(THEME_COOKIE)
    return {
        "ctx": getattr(request, "ctx", None),
        "theme": theme if theme in ("light", "dark") else "",
    }


def _page_context(user: User, namespace: str) -> PageContext:
    # The reopening of `personal` changes the password, and must not admit a request under way.
    memberships = list(memberships_of(user).filter(user__password=user.password))
    for member in memberships:
        if member.namespace.name == namespace:
            return PageContext(member, memberships, actor_for(member))
    raise NotFound(_("You are not a member of a namespace of that name."))
