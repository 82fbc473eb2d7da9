"""What every console page has in common: who is looking, where, and the frame around it."""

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
MOST_COUNTED = 999


@dataclass
class Place:
    """A member in one of their namespaces. Templates have it as `place`."""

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
class ProjectPlace(Place):
    grant: Grant
    store: Store

    @property
    def project(self) -> str:
        return self.grant.project

    @functools.cached_property
    def open_pairs(self) -> int:
        return open_proposals(self.store)[: MOST_COUNTED + 1].count()

    def url(self, name: str, *more: Any) -> str:
        return super().url(name, self.project, *more)


def namespace_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Calls `view(request, place, …)` for members, and shows a refusal as a page."""

    @functools.wraps(view)
    def wrapper(request: Any, namespace: str, **arguments: Any) -> HttpResponse:
        try:
            request.place = _place_in(request.user, namespace)
            return view(request, request.place, **arguments)
        except MemseaError as error:
            return render(request, "console/refusal.html", {"error": error}, status=error.status)

    return signed_in(wrapper)


def project_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """As `namespace_page`, with a `ProjectPlace`, and times shown in the project's zone."""

    @namespace_page
    @functools.wraps(view)
    def wrapper(request: Any, place: Place, project: str, **arguments: Any) -> HttpResponse:
        grant = authorize(place.actor, project)
        if grant.stored_as != project:
            former, present = (place.url("cards", name) for name in (project, grant.stored_as))
            same_page = present + request.get_full_path().removeprefix(former)
            return redirect(same_page, preserve_request=True)
        store = read_store(grant)
        request.place = ProjectPlace(place.member, place.memberships, place.actor, grant, store)
        with timezone.override(store.zone):
            return view(request, request.place, **arguments)

    return wrapper


def signed_in(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Also keeps htmx from swapping the sign-in page into part of another."""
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


def go(request: Any, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def way_back(request: Any, place: ProjectPlace) -> str:
    url = request.POST.get("back") or (request.htmx and request.htmx.current_url_abs_path) or ""
    is_own = url.startswith("/") and url_has_allowed_host_and_scheme(url, allowed_hosts=None)
    return url if is_own else place.url("cards")


def version_in(field: str) -> int:
    """The version of a card that a form says it showed."""
    if version := bounded_integer(field, digits=9):
        return version
    raise InvalidInput(_("That selection is not valid."))


def frame(request: HttpRequest) -> dict[str, Any]:
    theme = request.COOKIES.get(THEME_COOKIE)
    return {
        "place": getattr(request, "place", None),
        "theme": theme if theme in ("light", "dark") else "",
    }


def _place_in(user: User, namespace: str) -> Place:
    # The reopening of `personal` changes the password, and must not admit a request under way.
    memberships = list(memberships_of(user).filter(user__password=user.password))
    for member in memberships:
        if member.namespace.name == namespace:
            return Place(member, memberships, actor_for(member))
    raise NotFound(_("You are not a member of a namespace of that name."))
