"""Pin, archive, restore, move and forget, for one card or a selection."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext_lazy
from django.views.decorators.http import require_POST

from accounts.access import Grant, authorize
from console.cards.rows import row_of, rows_of
from console.pages import ProjectPlace, go, project_page, version_in, way_back
from memory.models import State
from memory.queries.lookups import cards_in, get_card
from memory.services.merging import copies_merged_into
from memory.services.relocate import move_card
from memory.services.transaction import writing
from memory.services.update import archive_card, edit_card, forget_card, restore_card
from memsea.core.errors import Conflict, Forgotten, InvalidInput, NotFound
from memsea.core.names import PERSONAL

Seen = dict[str, int]  # the version of each card that the person saw

DONE = {
    "pin": ngettext_lazy("Pinned %d card.", "Pinned %d cards."),
    "unpin": ngettext_lazy("Unpinned %d card.", "Unpinned %d cards."),
    "archive": ngettext_lazy("Archived %d card.", "Archived %d cards."),
    "restore": ngettext_lazy("Restored %d card.", "Restored %d cards."),
    "move": ngettext_lazy("Moved %d card.", "Moved %d cards."),
    "forget": ngettext_lazy("Forgot %d card.", "Forgot %d cards."),
}
SKIPPED = ngettext_lazy(
    "Left %d card alone: it was superseded, or changed meanwhile.",
    "Left %d cards alone: they were superseded, or changed meanwhile.",
)


@project_page
@require_POST
def act(request: Any, place: ProjectPlace) -> HttpResponse:
    place.grant.require_write()
    action, seen = request.POST.get("action", ""), _selection(request)
    target = request.POST.get("target", "")
    changes_audience = action == "move" and PERSONAL in (place.project, target)
    if (action == "forget" or changes_audience) and "confirmed" not in request.POST:
        return _ask_first(request, place, list(seen), f"console/cards/{action}_question.html")
    service, done = _service(request, place, action), 0
    for key, version in seen.items():
        try:
            service(place.grant, key, expected_version=version)
            done += 1
        except (Conflict, Forgotten, NotFound):
            continue
    if request.htmx and len(seen) == 1 and done:
        rows = rows_of(place, [get_card(place.grant, *seen)])
        return render(request, "console/cards/rows.html", {"rows": rows})
    if done:
        messages.success(request, DONE[action] % done)
    if skipped := len(seen) - done:
        messages.warning(request, SKIPPED % skipped)
    return go(request, way_back(request, place))


@project_page
def forget(request: Any, place: ProjectPlace) -> HttpResponse:
    place.grant.require_write()
    return _ask_first(
        request, place, request.GET.getlist("id"), "console/cards/forget_question.html"
    )


def _ask_first(request: Any, place: ProjectPlace, keys: list[str], template: str) -> HttpResponse:
    """The form names the versions shown here, so that nothing unseen is erased."""
    cards = cards_in(place.store).filter(key__in=keys).exclude(state=State.FORGOTTEN)
    chosen = list(cards.order_by("-occurred_at"))
    if not chosen:
        return go(request, place.url("cards"))
    with writing(place.grant, dry_run=True) as write:
        copies = {copy for card in chosen for copy in copies_merged_into(write, card)}
    context = {
        "rows": [row_of(card.as_data(place.project)) for card in chosen],
        "copies": len(copies.difference(chosen)),
        "back": way_back(request, place),
        "target": request.POST.get("target"),
    }
    return render(request, template, context)


def _selection(request: Any) -> Seen:
    pairs = [value.partition("@")[::2] for value in request.POST.getlist("card")]
    return {key: version_in(text) for key, text in pairs}


def _service(request: Any, place: ProjectPlace, action: str) -> Callable[..., object]:
    def set_pin(grant: Grant, key: str, *, expected_version: int) -> object:
        return edit_card(
            grant, key, {"expected_version": expected_version, "pinned": action == "pin"}
        )

    if action == "move":
        return partial(move_card, target=authorize(place.actor, request.POST.get("target", "")))
    services: dict[str, Callable[..., object]] = {"pin": set_pin, "unpin": set_pin}
    services |= {"archive": archive_card, "restore": restore_card, "forget": forget_card}
    if action not in services:
        raise InvalidInput(_("That selection is not valid."))
    return services[action]
