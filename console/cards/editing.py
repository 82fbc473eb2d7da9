"""Add, edit and revert a card."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from console.cards.history import changes_between
from console.pages import ProjectContext, parse_version, project_page
from memory.forms import CardEditFields, CardFields, warnings_for
from memory.models import Revision
from memory.queries.lookups import get_card
from memory.services.create import create_card
from memory.services.receipts import WriteResult
from memory.services.update import edit_card
from memsea.core.errors import Conflict, Forgotten, InvalidInput, NotFound
from memsea.core.names import new_card_id
from memsea.core.parsing import bounded_integer

REVERTED_FIELDS = set(Revision.CONTENT_FIELDS) - {"state", "superseded_by"}


@project_page
def new(request: Any, ctx: ProjectContext) -> HttpResponse:
    ctx.grant.require_write()
    form = CardFields(request.POST or None)
    if form.is_valid():
        try:
            once = request.POST.get("once") or None  # against a double click
            _show_outcome(request, create_card(ctx.grant, form.card_data(), idempotency_key=once))
            return redirect(ctx.url("cards"))
        except (InvalidInput, Conflict, Forgotten) as error:
            form.add_service_error(error)
    return render(request, "console/cards/form.html", {"form": form, "once": new_card_id()})


@project_page
def edit(request: Any, ctx: ProjectContext, key: str) -> HttpResponse:
    ctx.grant.require_write()
    try:
        card = get_card(ctx.grant, key)
    except Forgotten:
        if not request.POST:
            raise
        messages.warning(request, _("That card is gone. You can save your text as a new card."))
        return render(request, "console/cards/form.html", {"form": CardFields(request.POST)})

    # The URL names the version, or going back would pair a restored draft with a newer one.
    asked = bounded_integer(request.GET.get("version", ""))
    shown = card.revisions.filter(version=asked).first() if asked else None
    if not (shown or request.POST):
        return redirect(f"{request.path}?version={card.version}")
    initial = CardEditFields.initial_data(shown or card.current)
    form = CardEditFields(request.POST or None, initial=initial)
    context: dict[str, Any] = {"form": form, "key": key}
    if form.is_valid():
        try:
            _show_outcome(request, edit_card(ctx.grant, key, form.changes_to(card)))
            return redirect(ctx.url("card", key))
        except InvalidInput as error:
            form.add_service_error(error)
        except Conflict:
            card = get_card(ctx.grant, key)
            form.expect_latest_version(card)
            context["theirs"] = card.current
            context["their_changes"] = changes_between(form.shown_revision(card), card.current)
    return render(request, "console/cards/form.html", context)


@project_page
@require_POST
def revert(request: Any, ctx: ProjectContext, key: str) -> HttpResponse:
    """Saves an earlier version's content as a new version. The card's state stays."""
    version = parse_version(request.POST.get("version", ""))
    expected_version = parse_version(request.POST.get("expected_version", ""))
    earlier = get_card(ctx.grant, key).revisions.filter(version=version).first()
    if earlier is None:
        raise NotFound(_("That selection is not valid."))
    content = {name: getattr(earlier, name) for name in REVERTED_FIELDS}
    content["expected_version"] = expected_version
    try:
        _show_outcome(request, edit_card(ctx.grant, key, content))
    except Conflict:
        messages.warning(request, _("The card changed meanwhile, so it was not reverted."))
    return redirect(ctx.url("card", key))


def _show_outcome(request: Any, written: WriteResult) -> None:
    if written.outcome in ("created", "updated"):
        messages.success(request, _("Saved."))
    for notice in warnings_for(written):
        messages.warning(request, notice)
