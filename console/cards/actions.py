"""Pin, archive, restore, move and forget, for one card or a selection."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext_lazy
from django.views.decorators.http import require_POST

from accounts.access import Grant, authorize
from console.cards.rows import card_row, card_rows
from console.pages import ProjectContext, htmx_redirect, parse_version, project_page, return_url
from memory.models import State
from memory.queries.lookups import cards_in, get_card
from memory.services.merging import copies_merged_into
from memory.services.relocate import move_card
from memory.services.transaction import writing
from memory.services.update import archive_card, edit_card, forget_card, restore_card
from memsea.core.errors import Conflict, Forgotten, InvalidInput, NotFound
from memsea.core.names import PERSONAL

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
def act(request: Any, ctx: ProjectContext) -> HttpResponse:
    ctx.grant.require_write()
    action, target = request.POST.get("action", ""), request.POST.get("target", "")
    selection = (value.partition("@") for value in request.POST.getlist("card"))
    seen = {key: parse_version(version) for key, _at, version in selection}
    changes_audience = action == "move" and PERSONAL in (ctx.project, target)
    if (action == "forget" or changes_audience) and "confirmed" not in request.POST:
        return _confirmation_page(request, ctx, list(seen), action)
    service, done = _service(ctx, action, target), 0
    for key, version in seen.items():
        with suppress(Conflict, Forgotten, NotFound):
            service(ctx.grant, key, expected_version=version)
            done += 1
    if request.htmx and len(seen) == 1 and done:
        rows = card_rows(ctx, [get_card(ctx.grant, *seen)])
        return render(request, "console/cards/rows.html", {"rows": rows})
    if done:
        messages.success(request, DONE[action] % done)
    if skipped := len(seen) - done:
        messages.warning(request, SKIPPED % skipped)
    return htmx_redirect(request, return_url(request, ctx))


@project_page
def forget(request: Any, ctx: ProjectContext) -> HttpResponse:
    ctx.grant.require_write()
    return _confirmation_page(request, ctx, request.GET.getlist("id"), "forget")


def _confirmation_page(request: Any, ctx: ProjectContext, keys: list[str], action: str) -> Any:
    """Asks for confirmation. The form names the versions shown, so nothing unseen is erased."""
    cards = cards_in(ctx.store).filter(key__in=keys).exclude(state=State.FORGOTTEN)
    chosen = list(cards.order_by("-occurred_at"))
    if not chosen:
        return htmx_redirect(request, ctx.url("cards"))
    with writing(ctx.grant, dry_run=True) as write:
        copies = {copy for card in chosen for copy in copies_merged_into(write, card)}
    context = {
        "rows": [card_row(card.as_data(ctx.project)) for card in chosen],
        "copies": len(copies.difference(chosen)),
        "back": return_url(request, ctx),
        "target": request.POST.get("target"),
    }
    return render(request, f"console/cards/{action}_question.html", context)


def _service(ctx: ProjectContext, action: str, target: str) -> Callable[..., object]:
    def set_pin(grant: Grant, key: str, *, expected_version: int) -> object:
        changes = {"expected_version": expected_version, "pinned": action == "pin"}
        return edit_card(grant, key, changes)

    if action == "move":
        return partial(move_card, target=authorize(ctx.actor, target))
    services: dict[str, Callable[..., object]] = {"pin": set_pin, "unpin": set_pin}
    services |= {"archive": archive_card, "restore": restore_card, "forget": forget_card}
    if action not in services:
        raise InvalidInput(_("That selection is not valid."))
    return services[action]
